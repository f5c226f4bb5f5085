"""`thespider hook`."""

import secrets
import shutil
import sys
from pathlib import Path

import click

from thespider.agent.usage import settings
from thespider.agent.usage.delivery import deliver
from thespider.agent.usage.installation import (
    NAMES,
    Installation,
    Sessions,
    load_installation,
    program_folder,
    script_path,
    write_script,
)
from thespider.agent.usage.spool import open_spool, turn_to_send
from thespider.agent.usage.transcripts import Program
from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.context import CommandContext, with_context
from thespider.cli.output.streams import print_stderr
from thespider.client import local
from thespider.client.errors import Exit, Failure
from thespider.client.logins import LOCAL
from thespider.client.transport import JsonObject
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

_SESSIONS = {
    "workspace": "only sessions in a trusted checkout of one of that workspace's projects",
    "projects": "only sessions in a trusted checkout of one of the server's projects",
    "all": "every session on this machine, with its repository and branch",
}

programs_argument = click.argument("programs", nargs=-1, type=click.Choice(list(NAMES)), metavar="[claude] [codex]")


@click.group("hook")
def command() -> None:
    """Record the tokens and time of your Claude Code and Codex sessions in the ledger. No message is sent."""


@command.command()
@programs_argument
@click.option("--workspace", metavar="SLUG", help="The one to record in. By default yours.")
@click.option(
    "--sessions",
    type=click.Choice(list(_SESSIONS)),
    help="Which to send: those in the workspace's projects (the default), in any project of the server, or all.",
)
@click.option("--project", metavar="SLUG", help="Send all sessions, and give this project those outside any.")
@with_ledger("hook.install")
def install(
    books: LedgerContext,
    programs: tuple[Program, ...],
    workspace: str | None,
    sessions: Sessions | None,
    project: str | None,
) -> None:
    """Add the hook to the settings of the named coding agents, or of those that you have."""
    if project and sessions not in (None, "all"):
        raise click.UsageError("--project is for sessions outside any project, which only --sessions all sends")
    chosen = programs or [one for one in NAMES if program_folder(one).is_dir() or shutil.which(one)]
    if not chosen:
        raise click.UsageError("neither Claude Code nor Codex was found; name one")
    place = books.workspace(workspace)
    if not place["role"]:
        raise Failure(f"you must be a member of {place['slug']} to record usage there", "forbidden")
    project_id = None if project is None else books.project_id(place["id"], project)
    if (
        project_id
        and place["role"] == "member"
        and project_id not in books.api.workspaces.joined_project_ids(place["id"])
    ):
        raise Failure(f"you are not a member of the project {project}", "forbidden")
    for program in chosen:  # refuse before anything has changed
        settings.edited(program, settings.settings_path(program), hooked=True)
    known = local.last_known()
    server = LOCAL if books.server == LOCAL and known and known.url == books.api.url else books.api.url
    write_script()
    for program in chosen:
        earlier, path = load_installation(program), settings.settings_path(program)
        installation = Installation(
            program=program,
            server=server,
            key=earlier.key if earlier else secrets.token_hex(16),
            token=None,
            settings=str(path),
            workspace_id=place["id"],
            project_id=project_id,
            place="/".join(filter(None, (place["slug"], project))),
            sessions=sessions or "workspace",
        )
        _enrol(books, installation)
        settings.save(path, settings.edited(program, path, hooked=True))
        books.say(f"{NAMES[program]} now reports its usage to {installation.place}, from its next start ({path})")
    books.say(f"It sends {_SESSIONS[installation.sessions]}; see --sessions.")
    books.finish(hooks=[_state(program) for program in chosen])


def _enrol(books: LedgerContext, installation: Installation) -> None:
    with turn_to_send(installation):
        try:
            installation.renew_token(books.api)
        except Failure as failure:
            if failure.code != "agent_archived":
                raise
            installation.key = secrets.token_hex(16)
            installation.renew_token(books.api)
        installation.save()


@command.command()
@programs_argument
@with_context("hook.uninstall")
def uninstall(context: CommandContext, programs: tuple[Program, ...]) -> None:
    """Take the hook out of the settings and revoke its token. What was recorded stays."""
    for program in programs or NAMES:
        installation = load_installation(program)
        for path in {settings.settings_path(program), *([Path(installation.settings)] if installation else [])}:
            if settings.is_hooked(path):
                settings.save(path, settings.edited(program, path, hooked=False))
                print_stderr(f"Removed the hook from {path}")
        if installation and installation.token:
            with turn_to_send(installation):
                installation.token = None
                installation.save()
            try:
                context.connect(installation.server).agents.revoke_hook(installation.key)
            except Failure as failure:
                print_stderr(f"warning: the hook's token is forgotten, but not revoked: {failure.message}")
    context.finish({"hooks": [_state(program) for program in programs or NAMES]})


@command.command()
@with_context("hook.status")
def status(context: CommandContext) -> None:
    """Send what is waiting, and show each hook's state. Exits 6 if one has a problem."""
    for program in NAMES:
        _catch_up(context, program, None)
    hooks = [_state(program) for program in NAMES]
    if not context.as_json:
        click.echo("\n".join(printable(line) for hook in hooks for line in _lines(hook)))
    problems = "; ".join(hook["problem"] for hook in hooks if hook.get("problem"))
    context.finish({"hooks": hooks}, Exit.OPERATIONAL if problems else Exit.CLEAN, problems)


@command.command(hidden=True)
@click.argument("program", type=click.Choice(list(NAMES)))
@with_context("hook.capture")
def capture(context: CommandContext, program: Program) -> None:
    """What the hook's script runs in the background, with the agent's payload on stdin."""
    _catch_up(context, program, sys.stdin.buffer.read())


def _catch_up(context: CommandContext, program: Program, payload: bytes | None) -> None:
    installation = load_installation(program)
    if not (installation and installation.token):
        return
    from thespider.agent.usage.capture import capture, read_on

    with open_spool(installation) as spool:
        try:
            if payload is not None:
                capture(installation, spool, payload)
            read_on(installation, spool)
            deliver(installation, spool, context.logins)
        except Exception as error:  # nobody sees the background's output, so `status` has to tell
            spool.note("fault", f"{type(error).__name__}: {error}")
        else:
            if payload is not None:
                spool.note("fault", None)


def _state(program: Program) -> JsonObject:
    installation = load_installation(program)
    if not (installation and installation.token):
        return {"program": program, "installed": False}
    with open_spool(installation) as spool:
        state = spool.state()
    if fault := state.pop("fault", None):
        state["problem"] = f"the last capture failed: {fault}"
    if not (settings.is_hooked(Path(installation.settings)) and script_path().exists()):
        state["problem"] = f"{installation.settings} no longer calls the hook; run `thespider hook install`"
    where = {"server": installation.server, "place": installation.place, "settings": installation.settings}
    return {"program": program, "installed": True, "sessions": installation.sessions} | where | state


def _lines(hook: JsonObject) -> list[str]:
    name = NAMES[hook["program"]]
    if not hook["installed"]:
        return [f"{name}: not installed"]
    last = f", last at {hook['last_sent_at']}" if hook["last_sent_at"] else ""
    return [
        f"{name}: reports to {hook['place']} on {hook['server']}",
        f"  sends {_SESSIONS[hook['sessions']]}",
        f"  {counted(hook['sent'], 'response')} sent{last}; {hook['waiting']:,} waiting",
        *([f"  problem: {hook['problem']}"] if hook["problem"] else []),
    ]
