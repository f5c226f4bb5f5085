"""Waiting for a campaign, and the payload and exit code that `wait` and `run` end with."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from thespider.cli.context import CommandContext
from thespider.cli.options import severities_option
from thespider.cli.output.json_documents import SUMMARY_KEYS, list_record
from thespider.cli.output.streams import print_stderr
from thespider.client.errors import Exit, Failure, Unreachable
from thespider.schemas.counts import counted
from thespider.schemas.enums import SEVERITIES

if TYPE_CHECKING:
    from thespider.client.endpoints.findings import FindingFilters
    from thespider.schemas.campaigns import Campaign
    from thespider.schemas.findings import FindingPage, FindingRecord

T = TypeVar("T")
Reason = Literal["terminal", "timeout", "interrupted"]

VERDICT_ROWS = 20
LONGEST_HOLD = 25  # seconds for which the server may hold a poll; proxies drop idle requests at 30 or 60
LONGEST_OUTAGE = 600
_COUNTS = ("slice_count", "pending", "running", "completed", "failed", "retryable")
FAIL_ON_HELP = "Exit 1 for actionable findings of exactly these severities, or `off`."
DEFAULT_FAIL_ON = "critical,high"

fail_on_option = severities_option("--fail-on", default=DEFAULT_FAIL_ON, help=FAIL_ON_HELP)


class Verdict(NamedTuple):
    """The arguments of `Invocation.finish`."""

    payload: dict[str, Any]
    exit_code: Exit
    message: str


def has_ended(campaign: "Campaign") -> bool:
    """Whether the server has settled the campaign. One with no slice left may still be running."""
    has_work = campaign["pending"] or campaign["running"] or campaign.get("retryable")
    return not has_work and campaign["status"] != "running"


def graver_than_listed(fail_on: Sequence[str]) -> list[str]:
    """The severities that `--fail-on` leaves out although it lists a milder one."""
    mildest = max((rank for rank, severity in enumerate(SEVERITIES) if severity in fail_on), default=0)
    return [severity for severity in SEVERITIES[:mildest] if severity not in fail_on]


def warn_of_graver(fail_on: Sequence[str], counts: Mapping[str, int]) -> None:
    """Name the graver findings that `--fail-on` does not count. `counts` has the actionable ones by severity."""
    graver = graver_than_listed(fail_on)
    left_out = [counted(counts[severity], f"{severity} finding") for severity in graver if counts[severity]]
    if left_out:
        wider = ",".join(severity for severity in SEVERITIES if severity in (*graver, *fail_on))
        print_stderr(
            f"warning: --fail-on {','.join(fail_on)} leaves out {' and '.join(left_out)}; --fail-on {wider} does not"
        )


def progress_line(campaign: "Campaign") -> str:
    counts = {state: campaign.get(state) for state in ("running", "pending", "failed", "retryable")}
    done = f"campaign {campaign['id']}: {campaign['completed']}/{campaign['slice_count']} slices completed"
    return ", ".join([done, *(f"{count} {state}" for state, count in counts.items() if count)])


class Watch:
    """A campaign as it was last seen, and the polls and time spent on it.

    `timeout` counts from `started`, a reading of `time.monotonic` that is by default now. 0 is no timeout.
    """

    def __init__(
        self, context: CommandContext, campaign: "Campaign", timeout: float = 0, *, started: float = 0
    ) -> None:
        self.context = context
        self.campaign = campaign
        self.polls = 1
        self.matches: list[FindingRecord] = []  # the verdict's findings, as the server gave them
        self.pause: str | None = None  # the long pauses that ended the work
        self._started = started or time.monotonic()
        self._deadline = self._started + timeout if timeout else float("inf")

    def poll(self, hold: float = 0) -> "Campaign":
        """Look again, after `hold` seconds or as soon as the campaign ends."""
        until = min(time.monotonic() + hold, self._deadline)
        campaigns = self.context.api.campaigns
        project_id = self.context.project_id

        def ask() -> "Campaign":
            seconds = round(min(max(until - time.monotonic(), 0), LONGEST_HOLD), 3)
            asked = time.monotonic()
            campaign = campaigns.get(project_id, self.campaign["id"], wait=seconds or None, timeout=seconds + 30)
            if not has_ended(campaign):  # a server that is stopping answers early
                time.sleep(max(asked + seconds - time.monotonic(), 0))
            return campaign

        while True:
            self.campaign = self._patiently(ask)
            if has_ended(self.campaign) or time.monotonic() + 0.01 >= until:
                self.polls += 1
                return self.campaign

    def wait(self, interval: float = 15, on_poll: Callable[["Campaign"], object] | None = None) -> Reason:
        """Poll until the campaign ends, the time is up or a signal comes. It rides out a server restart."""
        import random

        try:
            while not has_ended(self.campaign):
                if time.monotonic() >= self._deadline:
                    return "timeout"
                self.poll(max(interval, 0.1) * random.uniform(1, 1.2))
                if on_poll:
                    on_poll(self.campaign)
        except TimeoutError:
            return "timeout"
        except KeyboardInterrupt:
            return "interrupted"
        return "terminal"

    def verdict(self, reason: Reason, fail_on: Sequence[str]) -> Verdict:
        """For the campaign as last seen. It warns on stderr of what the exit code leaves out, and prints no more."""
        page: FindingPage | None = None
        if reason == "terminal" and fail_on:
            try:
                page = self._patiently(lambda: self._query(fail_on))
                warn_of_graver(fail_on, {severity: self._count(severity) for severity in graver_than_listed(fail_on)})
            except TimeoutError:
                page, reason = None, "timeout"
            except KeyboardInterrupt:
                page, reason = None, "interrupted"
        self.matches = page["findings"] if page else []
        campaign, matched = self.campaign, page["summary"]["total"] if page else None
        failures = f"{campaign['failed']} of {counted(campaign['slice_count'], 'slice')} failed"
        if campaign["failed"]:
            print_stderr(f"warning: {failures}; `thespider campaigns show {campaign['id']}` says why")
        payload = {
            "campaign": {key: campaign.get(key) for key in ("id", "status", "profile")}
            | {key: campaign.get(key, 0) for key in _COUNTS},
            "degraded": campaign["failed"] > 0,
            "reason": reason,
            "waited_seconds": int(time.monotonic() - self._started),
            "polls": self.polls,
            "fail_on": list(fail_on),
            "verdict": {
                "status_filter": page and "actionable",
                "matched": matched,
                "truncated": None if matched is None else matched > VERDICT_ROWS,
                "findings": [list_record(finding) for finding in self.matches],
            },
            "summary": {key: page["summary"][key] if page else None for key in SUMMARY_KEYS},
        }
        if reason == "interrupted":
            return Verdict(payload, Exit.INTERRUPTED, f"interrupted while waiting for campaign {campaign['id']}")
        if reason == "timeout":
            cause = f"cannot go on: {self.pause}" if self.pause else "has not ended in time"
            return Verdict(payload, Exit.TIMEOUT, f"campaign {campaign['id']} {cause}")
        if matched:
            return Verdict(payload, Exit.FINDINGS, f"{counted(matched, 'actionable finding')} at {','.join(fail_on)}")
        return Verdict(payload, Exit.DEGRADED, failures) if campaign["failed"] else Verdict(payload, Exit.CLEAN, "")

    def _count(self, severity: str) -> int:
        return self._patiently(lambda: self._query([severity]))["summary"]["total"]

    def _query(self, fail_on: Sequence[str]) -> "FindingPage":
        profile = self.campaign["profile"]  # under any other it has sighted nothing, which would read as clean
        filters: FindingFilters = {
            "campaignId": self.campaign["id"],
            "profile": profile,
            "status": "actionable",
            "severity": ",".join(fail_on),
        }
        return self.context.api.findings.list(self.context.project_id, filters, limit=VERDICT_ROWS)

    def _patiently(self, request: Callable[[], T]) -> T:
        """Ask until the server is back. TimeoutError if the time runs out first."""
        began, pause = time.monotonic(), 0.0
        while True:
            try:
                return request()
            except Failure as failure:
                now = time.monotonic()
                if not (isinstance(failure, Unreachable) or failure.http_status == 500) or now > began + LONGEST_OUTAGE:
                    raise
                if now >= self._deadline:
                    raise TimeoutError from failure
                if not pause:
                    print_stderr(f"warning: {failure.message}; trying again")
                pause = min(pause * 2 or 0.25, 5)
                time.sleep(min(pause, self._deadline - now))
