"""The one title, severity and place that stand for a finding's reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thespider.matching.types import ReportSummary
from thespider.schemas.enums import SEVERITIES, Severity
from thespider.schemas.reports import Citation


@dataclass(slots=True)
class Canonical:
    title: str
    severity: Severity
    place: Citation | None


def canonical(reports: Sequence[ReportSummary]) -> Canonical:
    """Severity is the upper median, one vote a reviewer. The place is the most cited in the newest campaign."""
    ratings = sorted(SEVERITIES.index(vote.severity) for vote in select_votes(reports))
    chosen = typical_report(reports)
    title = _title(reports) if chosen.scanner and len(reports) > 1 else chosen.title
    return Canonical(title, SEVERITIES[ratings[(len(ratings) - 1) // 2]], next(iter(chosen.files), None))


def _title(reports: Sequence[ReportSummary]) -> str:
    """A model's says more than a rule's, also after a campaign in which only the rule spoke."""
    written = [gist for gist in reports if not gist.by_rule and gist.files and gist.files[0].grounded is not False]
    return typical_report(written or reports).title


def select_votes(reports: Sequence[ReportSummary]) -> list[ReportSummary]:
    """Each reviewer's gravest report, from the newest campaign in which it made one."""
    if len(reports) == 1:
        return list(reports)
    ranked = sorted(reports, key=lambda gist: (gist.campaign_id, -SEVERITIES.index(gist.severity)))
    return list({gist.reviewer: gist for gist in ranked}.values())


def typical_report(reports: Sequence[ReportSummary]) -> ReportSummary:
    """The report that gives the finding its place."""
    if len(reports) == 1:
        return reports[0]
    lines = Counter((gist.campaign_id, gist.files[0].path, gist.files[0].line) for gist in reports if gist.files)
    cwes = Counter(cwe for gist in reports for cwe in gist.cwes[:1])

    def rank(gist: ReportSummary) -> tuple[object, ...]:
        if not gist.files:
            return (False, gist.campaign_id, gist.title)
        place = gist.files[0]
        return (
            True,
            gist.campaign_id,
            place.grounded is not False,
            lines[gist.campaign_id, place.path, place.line],
            cwes[gist.cwes[0]] if gist.cwes else 0,
            not gist.scanner,
            -abs(len(gist.title) - 60),  # long enough to be specific, short enough for a list
            gist.title,
        )

    return max(reports, key=rank)
