"""`thespider wait`."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import ID, SECONDS
from thespider.cli.verdict import Watch, fail_on_option, progress_line
from thespider.client.errors import Exit, Failure
from thespider.schemas.enums import Profile

GRACE_SECONDS = 2  # for the last poll and the verdict


class _Overdue(BaseException):
    """No Exception, so that no library takes it for a failed request."""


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
    started, watch = time.monotonic(), None
    try:
        with _time_limit(timeout and timeout + GRACE_SECONDS):
            context.open_project()
            campaign = context.api.campaigns.get(context.project_id, campaign_id)
            watch = Watch(context, campaign, timeout, started=started)
            context.resolve_profile(profile, campaign["profile"])
            if profile not in (None, campaign["profile"]):
                click.echo(f"warning: the verdict is on the campaign's own profile, {campaign['profile']}", err=True)
            click.echo(progress_line(campaign), err=True)
            reason = watch.wait(interval, lambda campaign: click.echo(progress_line(campaign), err=True))
            verdict = watch.verdict(reason, fail_on)
    except _Overdue:
        if watch is None:
            context.fail(Failure(f"the server did not answer within {timeout:g} s", "timeout"), Exit.TIMEOUT)
        verdict = watch.verdict("timeout", fail_on)
    except KeyboardInterrupt:
        if watch is None:
            raise
        verdict = watch.verdict("interrupted", fail_on)
    if not context.as_json:
        from thespider.cli.output.findings_table import find_paths_root, print_findings

        print_findings(watch.matches, find_paths_root(context.checkout.root))
    ending = f"no actionable findings at {','.join(fail_on)}" if fail_on else f"campaign {campaign_id} has ended"
    click.echo(verdict.message or ending, err=True)
    context.finish(*verdict)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """A socket's timeout starts again with each byte, so only an alarm bounds a server that hangs."""

    def ring(number: int, frame: object) -> None:
        raise _Overdue

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
