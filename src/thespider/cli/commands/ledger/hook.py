"""`thespider hook`."""

import secrets
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from thespider.agent.usage import settings
from thespider.agent.usage.delivery import deliver
from thespider.agent.usage.installation import (
    PROGRAM_NAMES,
    Installation,
    Sessions,
    load_installation,
    program_folder,
    script_path,
    write_script,
)
from thespider.agent.usage.spool import delivery_lock, open_spool
from thespider.agent.usage.transcripts import Program
from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.context import CommandContext, with_context
from thespider.cli.output.streams import print_stderr
from thespider.client import local
from thespider.client.errors import Exit, Failure
from thespider.client.logins import LOCAL
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.workspaces import OwnWorkspace

_SESSION_DESCRIPTIONS = {
    "workspace": "only sessions in a trusted checkout of one of that workspace's projects",
    "projects": "only sessions in a trusted checkout of one of the server's projects",
    "all": "every session on this machine, with its repository and branch",
}

programs_argument = click.argument(
    "programs", nargs=-1, type=click.Choice(list(PROGRAM_NAMES)), metavar="[claude] [codex]"
)


class MissingHook(Struct):
    program: Program
    installed: bool = False


class InstalledHook(Struct):
    program: Program
    installed: bool
    sessions: Sessions
    server: str
    place: str
    settings: str
    sent: int
    waiting: int
    last_sent_at: str | None
    problem: str | None


@click.group("hook")
def command() -> None:
    """Record the tokens and time of your Claude Code and Codex sessions in the ledger. No message is sent."""


@command.command()
@programs_argument
@click.option("--workspace", "workspace_slug", metavar="SLUG", help="The one to record in. By default yours.")
@click.option(
    "--sessions",
    type=click.Choice(list(_SESSION_DESCRIPTIONS)),
    help="Which to send: those in the workspace's projects (the default), in any project of the server, or all.",
)
@click.option("--project", metavar="SLUG", help="Send all sessions, and give this project those outside any.")
@with_ledger("hook.install")
def install(
    ledger: LedgerContext,
    programs: tuple[Program, ...],
    workspace_slug: str | None,
    sessions: Sessions | None,
    project: str | None,
) -> None:
    """Add the hook to the settings of the named coding agents, or of those that you have."""
    if project and sessions not in (None, "all"):
        raise click.UsageError("--project is for sessions outside any project, which only --sessions all sends")
    chosen = programs or [program for program in PROGRAM_NAMES if _is_on_this_machine(program)]
    if not chosen:
        raise click.UsageError("neither Claude Code nor Codex was found; name one")
    workspace = ledger.workspace(workspace_slug)
    if not workspace["role"]:
        raise Failure(f"you must be a member of {workspace['slug']} to record usage there", "forbidden")
    project_id = None if project is None else _require_joined_project(ledger, workspace, project)
    for program in chosen:  # refuse before anything has changed
        settings.edit_settings(program, settings.settings_path(program), hooked=True)
    local_server = local.last_known()
    is_local = ledger.server == LOCAL and local_server and local_server.url == ledger.api.url
    server = LOCAL if is_local else ledger.api.url
    write_script()
    for program in chosen:
        earlier = load_installation(program)
        path = settings.settings_path(program)
        installation = Installation(
            program=program,
            server=server,
            key=earlier.key if earlier else secrets.token_hex(16),
            token=None,
            settings=str(path),
            workspace_id=workspace["id"],
            project_id=project_id,
            place=f"{workspace['slug']}/{project}" if project else workspace["slug"],
            sessions=sessions or "workspace",
        )
        _register(ledger, installation)
        settings.save(path, settings.edit_settings(program, path, hooked=True))
        ledger.print_result(
            f"{PROGRAM_NAMES[program]} now reports its usage to {installation.place}, from its next start ({path})"
        )
    ledger.print_result(f"It sends {_SESSION_DESCRIPTIONS[installation.sessions]}; see --sessions.")
    ledger.finish(hooks=[_hook_status(program) for program in chosen])


def _is_on_this_machine(program: Program) -> bool:
    return program_folder(program).is_dir() or shutil.which(program) is not None


def _require_joined_project(ledger: LedgerContext, workspace: "OwnWorkspace", slug: str) -> str:
    """Return the id of a project in which the user may record usage."""
    project_id = ledger.project_id(workspace["id"], slug)
    if workspace["role"] == "member" and project_id not in ledger.api.workspaces.joined_project_ids(workspace["id"]):
        raise Failure(f"you are not a member of the project {slug}", "forbidden")
    return project_id


def _register(ledger: LedgerContext, installation: Installation) -> None:
    """Get the hook a token and save it. If its agent was archived, the hook becomes a new agent."""
    with delivery_lock(installation):
        try:
            installation.renew_token(ledger.api)
        except Failure as failure:
            if failure.code != "agent_archived":
                raise
            installation.key = secrets.token_hex(16)
            installation.renew_token(ledger.api)
        installation.save()


@command.command()
@programs_argument
@with_context("hook.uninstall")
def uninstall(context: CommandContext, programs: tuple[Program, ...]) -> None:
    """Take the hook out of the settings and revoke its token. What was recorded stays."""
    for program in programs or PROGRAM_NAMES:
        installation = load_installation(program)
        paths = {settings.settings_path(program)}
        if installation:
            paths.add(Path(installation.settings))
        for path in paths:
            if settings.is_hooked(path):
                settings.save(path, settings.edit_settings(program, path, hooked=False))
                print_stderr(f"Removed the hook from {path}")
        if installation and installation.token:
            with delivery_lock(installation):
                installation.token = None
                installation.save()
            try:
                context.connect(installation.server).agents.revoke_hook(installation.key)
            except Failure as failure:
                print_stderr(f"warning: the hook's token is forgotten, but not revoked: {failure.message}")
    context.finish({"hooks": [_hook_status(program) for program in programs or PROGRAM_NAMES]})


@command.command()
@with_context("hook.status")
def status(context: CommandContext) -> None:
    """Send what is waiting, and show each hook's state. Exits 6 if one has a problem."""
    for program in PROGRAM_NAMES:
        _catch_up(context, program, None)
    hooks = [_hook_status(program) for program in PROGRAM_NAMES]
    if not context.as_json:
        for hook in hooks:
            click.echo("\n".join(map(printable, _describe(hook))))
    problems = "; ".join(hook.problem for hook in hooks if isinstance(hook, InstalledHook) and hook.problem)
    context.finish({"hooks": hooks}, Exit.OPERATIONAL if problems else Exit.CLEAN, problems)


@command.command(hidden=True)
@click.argument("program", type=click.Choice(list(PROGRAM_NAMES)))
@with_context("hook.capture")
def capture(context: CommandContext, program: Program) -> None:
    """What the hook's script runs in the background, with the agent's payload on stdin."""
    _catch_up(context, program, sys.stdin.buffer.read())


def _catch_up(context: CommandContext, program: Program, payload: bytes | None) -> None:
    """Spool and send what the program's sessions have used since the last time."""
    installation = load_installation(program)
    if not (installation and installation.token):
        return
    from thespider.agent.usage.capture import capture, spool_new_events

    with open_spool(installation) as spool:
        try:
            if payload is not None:
                capture(installation, spool, payload)
            spool_new_events(installation, spool)
            deliver(installation, spool, context.logins)
        except Exception as error:  # nobody sees the background's output, so `status` has to tell
            spool.set_fact("fault", f"{type(error).__name__}: {error}")
        else:
            if payload is not None:
                spool.set_fact("fault", None)


def _hook_status(program: Program) -> InstalledHook | MissingHook:
    installation = load_installation(program)
    if not (installation and installation.token):
        return MissingHook(program)
    with open_spool(installation) as spool:
        state = spool.state()
    problem = state.problem
    if state.fault:
        problem = f"the last capture failed: {state.fault}"
    if not (settings.is_hooked(Path(installation.settings)) and script_path().exists()):
        problem = f"{installation.settings} no longer calls the hook; run `thespider hook install`"
    return InstalledHook(
        program=program,
        installed=True,
        sessions=installation.sessions,
        server=installation.server,
        place=installation.place,
        settings=installation.settings,
        sent=state.sent,
        waiting=state.waiting,
        last_sent_at=state.last_sent_at,
        problem=problem,
    )


def _describe(hook: InstalledHook | MissingHook) -> list[str]:
    name = PROGRAM_NAMES[hook.program]
    if isinstance(hook, MissingHook):
        return [f"{name}: not installed"]
    last = f", last at {hook.last_sent_at}" if hook.last_sent_at else ""
    lines = [
        f"{name}: reports to {hook.place} on {hook.server}",
        f"  sends {_SESSION_DESCRIPTIONS[hook.sessions]}",
        f"  {counted(hook.sent, 'response')} sent{last}; {hook.waiting:,} waiting",
    ]
    if hook.problem:
        lines.append(f"  problem: {hook.problem}")
    return lines
