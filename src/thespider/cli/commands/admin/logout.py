"""`thespider logout`."""

import click

from thespider.cli.context import CommandContext, with_context
from thespider.cli.options import parse_server
from thespider.cli.output.streams import print_stderr
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.client.logins import LOCAL, Login, environment_login


@click.command("logout")
@click.argument("server", required=False, callback=parse_server)
@with_context("logout")
def command(context: CommandContext, server: str | None) -> None:
    """Forget the login for a team's server.

    A token from a browser approval is revoked. One that you gave on stdin stays valid, since others may use it.
    """
    if server == LOCAL:
        raise click.UsageError("the local server has no logout; `thespider server stop` stops it")
    logins = {key: login for key, login in context.logins.read().items() if key != LOCAL}
    if server is None and len(logins) > 1:
        raise click.UsageError(f"name the server: {', '.join(logins)}")
    server = server or next(iter(logins), None)
    revoked = False
    if server and server in logins:
        revoked = _revoke(logins[server])
        context.logins.save(server, None)
        click.echo(f"Logged out of {server}{' and revoked the token' if revoked else ''}.", err=True)
    else:
        click.echo(f"Not logged in to {server or 'any team server'}.", err=True)
    if environment_login():
        click.echo("warning: THESPIDER_TOKEN is set, and stays in use until you unset it", err=True)
    context.finish({"server": server, "logged_out": server in logins, "revoked": revoked})


def _revoke(login: Login) -> bool:
    try:
        return Api(login.url, login.token).auth.log_out()["revoked"]
    except Failure as failure:
        if failure.http_status != 401:
            print_stderr(f"warning: the token is still valid: {failure.message}")
        return False
