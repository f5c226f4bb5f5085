"""The one title, severity and place that stand for a finding's reports."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from thespider.matching.types import ReportSummary
from thespider.schemas.enums import SEVERITIES, Severity
from thespider.schemas.reports import Citation

_BEST_TITLE_LENGTH = 60  # long enough to be specific, short enough for a list


class Canonical(msgspec.Struct):
    title: str
    severity: Severity
    place: Citation | None


def canonical(reports: Sequence[ReportSummary]) -> Canonical:
    """Return what stands for these reports.

    The severity is the upper median, with one vote a reviewer. The place is the most cited in the newest campaign.
    """
    ranks = sorted(SEVERITIES.index(vote.severity) for vote in select_votes(reports))
    severity = SEVERITIES[ranks[(len(ranks) - 1) // 2]]
    typical = typical_report(reports)
    title = _choose_title(reports) if typical.scanner and len(reports) > 1 else typical.title
    place = typical.files[0] if typical.files else None
    return Canonical(title, severity, place)


def _choose_title(reports: Sequence[ReportSummary]) -> str:
    """Prefer a model's title, which says more than a rule's, even if only the rule reported in the newest campaign."""
    by_models = [
        report for report in reports if not report.by_rule and report.files and report.files[0].grounded is not False
    ]
    return typical_report(by_models or reports).title


def select_votes(reports: Sequence[ReportSummary]) -> list[ReportSummary]:
    """Return each reviewer's most severe report, from the newest campaign in which it made one."""
    if len(reports) == 1:
        return list(reports)
    ranked = sorted(reports, key=lambda report: (report.campaign_id, -SEVERITIES.index(report.severity)))
    last_by_reviewer = {report.reviewer: report for report in ranked}
    return list(last_by_reviewer.values())


def typical_report(reports: Sequence[ReportSummary]) -> ReportSummary:
    """Return the report that gives the finding its place."""
    if len(reports) == 1:
        return reports[0]
    line_counts = Counter(
        (report.campaign_id, report.files[0].path, report.files[0].line) for report in reports if report.files
    )
    cwe_counts = Counter(report.cwes[0] for report in reports if report.cwes)

    def rank(report: ReportSummary) -> tuple[object, ...]:
        if not report.files:
            return (False, report.campaign_id, report.title)
        place = report.files[0]
        return (
            True,
            report.campaign_id,
            place.grounded is not False,
            line_counts[report.campaign_id, place.path, place.line],
            cwe_counts[report.cwes[0]] if report.cwes else 0,
            not report.scanner,
            any(citation.step for citation in report.files),  # a traced flow says more than a bare pattern
            -SEVERITIES.index(report.severity) if report.by_rule else 0,  # the graver rule explains the severity
            -abs(len(report.title) - _BEST_TITLE_LENGTH),
            report.title,
        )

    return max(reports, key=rank)
