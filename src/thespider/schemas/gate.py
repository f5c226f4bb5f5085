"""The gate's answer."""

from typing import Literal

from typing_extensions import TypedDict

from thespider.schemas.campaigns import Campaign
from thespider.schemas.enums import Severity, Status

Result = Literal["outstanding", "findings", "degraded", "passed"]


class FindingSummary(TypedDict):
    """A finding as it may leave the instance: masked, bounded, and with no code."""

    id: int
    fingerprint: str
    title: str
    severity: Severity
    status: Status
    path: str | None  # in the campaign's snapshot, which need not be on the finding's home branch
    line: int | None
    cwes: list[str]
    models: list[str]
    likelihood: float
    web_url: str


class Gate(TypedDict):
    """While the campaign is outstanding, no finding is counted or listed."""

    campaign: Campaign
    result: Result
    new: int | None
    findings: list[FindingSummary]  # the new ones, most severe first; at most 1,000
    failures: dict[str, int]  # failure kind -> slices
