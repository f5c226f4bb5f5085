"""`findings triage`."""

import os
from collections.abc import Sequence

import click
from msgspec import Struct

from thespider.cli.commands.findings.show import finding_argument
from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import DURATION
from thespider.cli.output.json_documents import OutputRecord
from thespider.client.endpoints.findings import Decision
from thespider.client.errors import Failure, UsageFailure
from thespider.schemas.enums import STATUSES, Profile, Status
from thespider.schemas.text import printable


class ChangeRecord(OutputRecord):
    finding_id: int | None = None
    from_status: str | None = None
    to_status: str | None = None
    decider: str | None = None
    actor_user_id: int | None = None
    reason: str | None = None
    notes: str | None = None
    commits: Sequence[str] = ()


class LoggedWork(Struct):
    id: str
    duration_minutes: int


def _default_decider(click_context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    if value and value.strip():
        return value.strip()
    host = os.uname().nodename
    return f"thespider-agent@{host}" if host else "thespider-agent"


decider_option = click.option(
    "--decider",
    metavar="NAME",
    callback=_default_decider,
    help="Whom the history names.  [default: thespider-agent@HOST]",
)


@click.command()
@finding_argument
@click.option("--status", type=click.Choice(STATUSES), required=True, metavar="STATUS", help=f"{', '.join(STATUSES)}.")
@click.option("--reason", help="Why. Required for false_positive.")
@click.option("--note", help="A note for the history.")
@click.option("--commit", "commits", multiple=True, metavar="SHA", help="A commit that fixed it. Repeatable.")
@click.option("--pr-url", metavar="URL", help="The pull request of the fix.")
@click.option("--ticket-url", metavar="URL", help="The ticket that tracks it.")
@click.option("--spent", "minutes", type=DURATION, help="Log this work in the ledger: 30m, 1.5h.")
@decider_option
@profile_option
@with_context("findings.triage")
def triage(
    context: CommandContext,
    finding_id: int,
    status: Status,
    reason: str | None,
    note: str | None,
    commits: tuple[str, ...],
    pr_url: str | None,
    ticket_url: str | None,
    minutes: int | None,
    decider: str,
    profile: Profile | None,
) -> None:
    """Set one finding's status. Also named set-status.

    \b
    Examples:
      thespider findings triage 501 --status fixed --commit 9f2c1ab --spent 30m
      thespider findings triage 502 --status false_positive --reason "a test fixture"
      thespider findings triage 503 --status accepted --note "until the next release"
    """
    if status == "false_positive" and not (reason or "").strip():
        raise UsageFailure("--status false_positive needs a --reason", "reason_required_for_false_positive")
    if commits and status != "fixed":
        raise UsageFailure("--commit goes only with --status fixed", "commit_requires_fixed_status")
    context.open_project()
    context.resolve_profile(profile)
    decision: Decision = {
        "status": status,
        "reason": reason,
        "notes": note,
        "commits": commits,
        "decider": decider,
        "pr_url": pr_url,
        "ticket_url": ticket_url,
    }
    change = context.api.findings.triage(context.project_id, finding_id, decision)["change"]
    work = _log_work(context, finding_id, status, minutes, note or reason) if minutes else None
    if not context.as_json:
        logged = f"; logged {minutes} min" if work else ""
        click.echo(printable(f"Finding {finding_id}: {change['from_status']} -> {change['to_status']}{logged}"))
    context.finish({"change": ChangeRecord.from_reply(change), "work_entry": work})


def _log_work(context: CommandContext, finding_id: int, status: Status, minutes: int, note: str | None) -> LoggedWork:
    try:
        entry = context.api.findings.log_work(context.project_id, finding_id, minutes, note)
    except Failure as failure:
        message = f"finding {finding_id} is now {status}, but the time was not logged: {failure.message}"
        raise Failure(message, failure.code, failure.http_status) from failure
    return LoggedWork(entry["id"], minutes)
