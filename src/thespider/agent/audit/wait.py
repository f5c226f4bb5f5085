"""Waiting for a campaign to end, and reading its verdict."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import msgspec

from thespider.agent.time_limit import StopReason, TimeLimit
from thespider.client.api import Api
from thespider.client.errors import Failure, Unreachable
from thespider.schemas.enums import SEVERITIES

if TYPE_CHECKING:
    from thespider.client.endpoints.findings import FindingFilters
    from thespider.schemas.campaigns import Campaign
    from thespider.schemas.findings import FindingPage, FindingRecord

T = TypeVar("T")

VERDICT_ROWS = 20
LONGEST_HOLD = 25  # seconds for which the server may hold a poll; proxies drop idle requests at 30 or 60
LONGEST_OUTAGE = 600
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 5


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """How a campaign stands against the severities in `fail_on`."""

    campaign: "Campaign"
    reason: StopReason
    fail_on: Sequence[str]
    page: "FindingPage | None"  # the actionable findings of those severities; None if they were not asked for
    graver_counts: dict[str, int]  # the actionable findings of the graver severities that `fail_on` leaves out
    pause: str | None  # the long pauses of models that ended the work
    polls: int
    waited_seconds: int

    @property
    def findings(self) -> "list[FindingRecord]":
        return self.page["findings"] if self.page else []

    @property
    def matched(self) -> int | None:
        return self.page["summary"]["total"] if self.page else None


def has_ended(campaign: "Campaign") -> bool:
    """Whether the server has closed the campaign. One with no slice left may still be running."""
    has_work = campaign["pending"] or campaign["running"] or campaign.get("retryable")
    return not has_work and campaign["status"] != "running"


def graver_than_listed(fail_on: Sequence[str]) -> list[str]:
    """List the severities that `fail_on` leaves out although it has a milder one."""
    mildest = max((rank for rank, severity in enumerate(SEVERITIES) if severity in fail_on), default=0)
    return [severity for severity in SEVERITIES[:mildest] if severity not in fail_on]


class CampaignWaiter:
    """Polls one campaign, and rides out a restart of the server. `campaign` is as it was last seen."""

    def __init__(
        self,
        api: Api,
        project_id: int,
        campaign: "Campaign",
        on_message: Callable[[str], None],
        time_limit: TimeLimit | None = None,
    ) -> None:
        self.campaign = campaign
        self.time_limit = time_limit or TimeLimit()
        self._api = api
        self._project_id = project_id
        self._on_message = on_message
        self._polls = 1

    def refresh(self, *, timeout: float) -> None:
        """Read the campaign once, with no second try."""
        self.campaign = self._api.campaigns.get(self._project_id, self.campaign["id"], timeout=timeout)

    def poll(self, hold: float = 0) -> "Campaign":
        """Read the campaign again, after `hold` seconds or as soon as it ends."""
        until = min(time.monotonic() + hold, self.time_limit.deadline)
        while True:
            self.campaign = self._with_retries(lambda: self._long_poll(until))
            if has_ended(self.campaign) or time.monotonic() + 0.01 >= until:
                self._polls += 1
                return self.campaign

    def wait(self, interval: float = 15, on_poll: Callable[["Campaign"], object] | None = None) -> StopReason:
        """Poll until the campaign ends, the time is up or a signal comes."""
        import random

        try:
            while not has_ended(self.campaign):
                if not self.time_limit.remaining():
                    return "timeout"
                self.poll(max(interval, 0.1) * random.uniform(1, 1.2))
                if on_poll:
                    on_poll(self.campaign)
        except TimeoutError:
            return "timeout"
        except KeyboardInterrupt:
            return "interrupted"
        return "terminal"

    def verdict(self, reason: StopReason, fail_on: Sequence[str], *, pause: str | None = None) -> Verdict:
        """Return the verdict on the campaign as last seen. Only one that has ended is asked for its findings."""
        page = None
        graver_counts = {}
        if reason == "terminal" and fail_on:
            try:
                matching = self._list_actionable(fail_on)
                graver_counts = {severity: self._count(severity) for severity in graver_than_listed(fail_on)}
                page = matching
            except TimeoutError:
                reason = "timeout"
            except KeyboardInterrupt:
                reason = "interrupted"
        return Verdict(
            campaign=self.campaign,
            reason=reason,
            fail_on=fail_on,
            page=page,
            graver_counts=graver_counts,
            pause=pause,
            polls=self._polls,
            waited_seconds=int(self.time_limit.elapsed()),
        )

    def _long_poll(self, until: float) -> "Campaign":
        asked_at = time.monotonic()
        seconds = round(min(max(until - asked_at, 0), LONGEST_HOLD), 3)
        campaign_id = self.campaign["id"]
        campaign = self._api.campaigns.get(self._project_id, campaign_id, wait=seconds or None, timeout=seconds + 30)
        if not has_ended(campaign):  # a server that is stopping answers early
            time.sleep(max(asked_at + seconds - time.monotonic(), 0))
        return campaign

    def _count(self, severity: str) -> int:
        return self._list_actionable([severity])["summary"]["total"]

    def _list_actionable(self, severities: Sequence[str]) -> "FindingPage":
        filters: FindingFilters = {
            "campaignId": self.campaign["id"],
            "profile": self.campaign["profile"],  # under any other it has sighted nothing, which would read as clean
            "status": "actionable",
            "severity": ",".join(severities),
        }
        return self._with_retries(lambda: self._api.findings.list(self._project_id, filters, limit=VERDICT_ROWS))

    def _with_retries(self, request: Callable[[], T]) -> T:
        """Repeat a request until the server is back. Raises TimeoutError if the time runs out first."""
        give_up_at = time.monotonic() + LONGEST_OUTAGE
        delay = FIRST_RETRY_SECONDS
        while True:
            try:
                return request()
            except Failure as failure:
                is_outage = isinstance(failure, Unreachable) or failure.http_status == 500
                if not is_outage or time.monotonic() > give_up_at:
                    raise
                if not self.time_limit.remaining():
                    raise TimeoutError from failure
                if delay == FIRST_RETRY_SECONDS:
                    self._on_message(f"warning: {failure.message}; trying again")
                time.sleep(min(delay, self.time_limit.remaining()))
                delay = min(delay * 2, LONGEST_RETRY_SECONDS)
