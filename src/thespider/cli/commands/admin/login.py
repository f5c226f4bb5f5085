"""`thespider login`."""

import os
import socket
import stat
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, with_context
from thespider.cli.options import is_loopback, parse_server
from thespider.cli.output.browser import open_in_browser
from thespider.cli.output.streams import print_stderr
from thespider.client import pages
from thespider.client.api import Api
from thespider.client.errors import Failure, Unreachable, UsageFailure
from thespider.client.logins import LOCAL, Login, environment_login
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.accounts import Scope

_APPROVAL_SECONDS = 600
_MAX_TOKEN_BYTES = 4096


@click.command("login")
@click.argument("server", callback=parse_server)
@click.option("--with-token", is_flag=True, help="Ask for a token, or read it from stdin.")
@click.option("--browser", "by_browser", is_flag=True, help="Ask for approval in a browser, and leave stdin alone.")
@click.option("--admin", is_flag=True, help="Ask for the admin scope as well as read and write.")
@with_context("login")
def command(context: CommandContext, server: str, with_token: bool, by_browser: bool, admin: bool) -> None:
    """Log in to a team's server.

    You approve the login in a browser, on this machine or any other. A token that is piped in is used instead.

    \b
    Examples:
      thespider login https://thespider.example.com
      thespider login https://thespider.example.com < token.txt
    """
    if server == LOCAL:
        raise click.UsageError("the local server needs no login; `thespider run` sets it up")
    if with_token and by_browser:
        raise click.UsageError("choose one of --with-token and --browser")
    context.logins.read()  # an unreadable store should fail before anyone approves
    if server.startswith("http:") and not is_loopback(server):
        click.echo(f"warning: {server} is not HTTPS, so the token travels unencrypted", err=True)
    token = None if by_browser else _read_token(with_token)
    scopes: list[Scope] = ["read", "write", "admin"] if admin else ["read", "write"]
    token = token or _wait_for_approval(Api(server, None), scopes)
    login = Api(server, token).auth.current_login()
    context.logins.save(server, Login(server, token))
    print_stderr(f"Logged in to {server} as {login['email']}")
    overriding = environment_login()
    if overriding and overriding.url == server:
        click.echo("warning: THESPIDER_TOKEN is set, and is used instead until you unset it", err=True)
    context.finish({"server": server, "login": login})


def _read_token(required: bool) -> str | None:
    """Read a token from stdin. Unless one is required, a terminal or an empty pipe means that there is none."""
    if sys.stdin is None or sys.stdin.isatty():
        return str(click.prompt("Token", hide_input=True, err=True)).strip() if required else None
    piped = sys.stdin.buffer.read(_MAX_TOKEN_BYTES)
    if not (piped or required or stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)):
        return None
    token = piped.decode("utf-8-sig", "replace").strip()
    if len(token.split()) != 1 or not (token.isascii() and token.isprintable()):
        raise UsageFailure("stdin must hold one token and nothing else, as UTF-8 text", "invalid_token")
    return token


def _wait_for_approval(api: Api, scopes: "list[Scope]") -> str:
    """Have the user approve a login in a browser, and return its token."""
    request = api.auth.request_login(f"thespider on {socket.gethostname()}"[:100], scopes)
    page = api.url + pages.login_approval(request["code"])
    click.echo(f"Approve this login at {page}\nThe page must show the code {printable(request['code'])}", err=True)
    open_in_browser(page)
    deadline = time.monotonic() + _APPROVAL_SECONDS
    try:
        while time.monotonic() < deadline:
            time.sleep(1)
            with suppress(Unreachable):
                if token := api.auth.collect_login(request["secret"])["token"]:
                    return token
    except Failure as failure:
        if failure.http_status != 404:
            raise
    raise Failure("the login was denied, or not approved within ten minutes", "login_not_approved")
