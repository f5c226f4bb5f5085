"""`ci` from start to end."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from thespider.agent.git.branches import resolve_base
from thespider.agent.git.repository import Repository
from thespider.agent.project_setup import create_configured_project
from thespider.cli.base_config import checkout_at
from thespider.cli.commands.ci import forges
from thespider.cli.commands.ci.gate_query import Question
from thespider.cli.commands.ci.history import fetch_files, fetch_history
from thespider.cli.commands.ci.publishing import commands_stopped
from thespider.cli.context import CommandContext
from thespider.cli.output.gate import Outputs, conclude
from thespider.cli.verdict import Watch
from thespider.client.config import Checkout, find_checkout
from thespider.client.connect import connect
from thespider.client.errors import Exit, Failure, UsageFailure
from thespider.client.home import private_folder
from thespider.client.logins import LOCAL, Login, Logins, environment_login, server_key


def run_job(
    context: CommandContext, path: Path, base: str | None, run_flags: Sequence[str], outputs: Outputs
) -> NoReturn:
    with commands_stopped():
        try:
            repository, request = Repository.discover(path), forges.pull_request()
            base = base or (request.base if request else None)
            if repository and base:
                fetch_history(repository, request)
            if repository:
                fetch_files(repository, base)
            _choose_server(context, path, repository, base)
            ran = _run(context, [str(path), *(["--base", base] if base else []), *run_flags])
            question = Question(context, path, base, None)
            gate = question.about_campaign(ran["campaign"]["id"])
            while gate["result"] == "outstanding" and ran["exitCode"] != Exit.TIMEOUT:  # the daemons have it
                if Watch(context, gate["campaign"]).wait() == "interrupted":
                    raise KeyboardInterrupt
                gate = question.about_campaign(ran["campaign"]["id"])
        except Failure as failure:  # its message may name a file of the checkout
            context.fail(failure)
    instead = None
    if gate["result"] == "outstanding":
        instead = Exit.TIMEOUT, "Not fully reviewed: the time or a model's quota ran out"
    elif gate["result"] == "passed" and gate["campaign"]["dirty"]:
        instead = Exit.DEGRADED, "Not fully reviewed: the files in the job's folder differ from the commit"
    conclude(context, gate, outputs, instead=instead)


def _choose_server(context: CommandContext, path: Path, repository: Repository | None, base: str | None) -> None:
    tip = resolve_base(repository, base).tip if base else None
    checkout = checkout_at(repository, tip, path) if repository and tip else find_checkout(path)
    if environment_login() or not context.logins.is_default:
        if checkout is None:  # `run` would make a new project in every job
            raise UsageFailure(
                "no config names the project on the server; run `thespider init` and merge the file that it writes",
                "missing_project_config",
            )
    elif os.environ.get("THESPIDER_TOKEN"):
        raise UsageFailure("THESPIDER_TOKEN is set, but not THESPIDER_SERVER")
    elif checkout and (server := server_key(checkout.config.server)) not in context.logins.read().keys() - {LOCAL}:
        if server != LOCAL:
            click.echo(f"warning: no token for {server}, so the team's triage does not count here", err=True)
        context.logins = _stand_in(checkout)


def _stand_in(checkout: Checkout) -> Logins:
    """Logins that send the config's server to the local one, which gets the config's project."""
    api = connect(LOCAL, Logins(), create_local_account=True)
    create_configured_project(api, checkout)
    logins = Logins(private_folder("ci") / "auth.toml")
    logins.save(checkout.config.server, Login(api.url, api.transport.token or ""))
    return logins


def _run(context: CommandContext, arguments: list[str]) -> dict[str, Any]:
    """The document of `run --json`, which has a campaign."""
    auth = [] if context.logins.is_default else ["--auth", str(context.logins.path)]
    # -P keeps the checkout off Python's path.
    program = [sys.executable, "-P", "-m", "thespider", *auth, "run", "--trust", "--yes", "--json", "--fail-on=off"]
    with subprocess.Popen([*program, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            output, _ = process.communicate()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
    if process.returncode == Exit.INTERRUPTED:
        raise KeyboardInterrupt
    if process.returncode == Exit.BAD_ARGUMENTS:
        raise UsageFailure("`run` does not take these flags")
    if not output:
        raise Failure(f"`run` ended with status {process.returncode} and no result")
    ran: dict[str, Any] = json.loads(output)
    if "campaign" in ran:
        return ran
    if not (error := ran.get("error")):
        raise UsageFailure("with these flags, `run` starts no campaign")
    raise (UsageFailure if error["kind"] == "usage" else Failure)(error["message"], error["code"], error["httpStatus"])
