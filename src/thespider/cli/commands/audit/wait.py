"""`thespider wait`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from thespider.agent.audit.wait import CampaignWaiter
from thespider.agent.time_limit import TimeLimit
from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import ID, SECONDS, fail_on_option
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.verdict import print_verdict_warnings, progress_line, verdict_document, verdict_exit
from thespider.client.errors import Exit, Failure
from thespider.schemas.enums import Profile

GRACE_SECONDS = 2  # for the last poll and the verdict


class _Overdue(BaseException):
    """The alarm has rung. It is no Exception, so that no library takes it for a failed request."""


@click.command("wait")
@click.option("--campaign", "campaign_id", type=ID, required=True, help="The campaign to wait for.")
@click.option("--timeout", type=SECONDS, default=1800, show_default=True, metavar="SECS", help="0 means no timeout.")
@click.option("--interval", type=SECONDS, default=15, show_default=True, metavar="SECS", help="Between polls.")
@fail_on_option
@profile_option
@with_context("wait")
def command(
    context: CommandContext,
    campaign_id: int,
    timeout: float,
    interval: float,
    fail_on: tuple[str, ...],
    profile: Profile | None,
) -> None:
    """Wait for a campaign to end, then exit with its verdict.

    Exits 0 clean, 1 findings, 3 timeout, 4 a slice failed, 7 interrupted.

    \b
    Examples:
      thespider wait --campaign 81
      thespider wait --campaign 81 --fail-on critical --timeout 600 --json
    """
    time_limit = TimeLimit(timeout)
    waiter = None
    try:
        with _alarm_after(timeout + GRACE_SECONDS if timeout else 0):
            context.open_project()
            campaign = context.api.campaigns.get(context.project_id, campaign_id)
            waiter = CampaignWaiter(context.api, context.project_id, campaign, print_stderr, time_limit)
            context.resolve_profile(profile, campaign["profile"])
            if profile not in (None, campaign["profile"]):
                click.echo(f"warning: the verdict is on the campaign's own profile, {campaign['profile']}", err=True)
            click.echo(progress_line(campaign), err=True)
            reason = waiter.wait(interval, lambda campaign: click.echo(progress_line(campaign), err=True))
            verdict = waiter.verdict(reason, fail_on)
    except _Overdue:
        if waiter is None:
            context.fail(Failure(f"the server did not answer within {timeout:g} s", "timeout"), Exit.TIMEOUT)
        verdict = waiter.verdict("timeout", fail_on)
    except KeyboardInterrupt:
        if waiter is None:
            raise
        verdict = waiter.verdict("interrupted", fail_on)

    print_verdict_warnings(verdict)
    if not context.as_json:
        from thespider.cli.output.findings_table import find_paths_root, print_findings

        print_findings(verdict.findings, find_paths_root(context.checkout.root))
    exit_code, message = verdict_exit(verdict)
    clean = f"no actionable findings at {','.join(fail_on)}" if fail_on else f"campaign {campaign_id} has ended"
    click.echo(message or clean, err=True)
    context.finish(verdict_document(verdict), exit_code, message)


@contextmanager
def _alarm_after(seconds: float) -> Iterator[None]:
    """Raise _Overdue after so long, or with 0 never. A socket's timeout starts again with each byte of a slow reply."""

    def ring(number: int, frame: object) -> None:
        raise _Overdue

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
