"""Keeping apart what a person has split, even on one line, where the matcher takes all reports for duplicates."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz.fuzz import token_sort_ratio

from thespider.matching import Finding, Group, ReportSummary


def keep_splits_apart(findings: Sequence[Finding], batch: Sequence[ReportSummary], groups: list[Group]) -> list[Group]:
    """Move each report to the pinned finding on its line whose reports it resembles most."""
    rivals_by_id = _find_rivals(findings)
    groups_by_id = {group.finding_id: group for group in groups if group.finding_id in rivals_by_id}
    for group in list(groups_by_id.values()):
        for index in list(group.reports):
            if batch[index].credential:  # its hash says more than its wording
                continue
            closest_id = _choose_closest(batch[index], rivals_by_id[group.finding_id], group.finding_id)
            if closest_id == group.finding_id:
                continue
            if closest_id not in groups_by_id:
                groups_by_id[closest_id] = Group(finding_id=closest_id)
                groups.append(groups_by_id[closest_id])
            groups_by_id[closest_id].reports[index] = "same line, and closest in wording"
            del group.reports[index]
    return [group for group in groups if group.reports or group.absorbed]


def _find_rivals(findings: Sequence[Finding]) -> dict[int | None, list[Finding]]:
    """Return, for each pinned finding that shares its line with another, all the pinned findings on that line."""
    findings_by_line = defaultdict(list)
    for finding in findings:
        if finding.pinned and finding.place and finding.place.line:
            findings_by_line[finding.place.path, finding.place.line].append(finding)
    rivals_by_id: dict[int | None, list[Finding]] = {}
    for rivals in findings_by_line.values():
        if len(rivals) > 1:
            for finding in rivals:
                rivals_by_id[finding.id] = rivals
    return rivals_by_id


def _choose_closest(summary: ReportSummary, rivals: list[Finding], matched_id: int | None) -> int:
    """Return the id of the rival that the report resembles most. The matcher's choice wins a tie."""
    weakness = _get_weakness(summary)
    candidates = []
    for rival in rivals:
        if rival.id == matched_id or any(_get_weakness(report) == weakness for report in rival.reports):
            candidates.append(rival)
    closest = max(candidates, key=lambda rival: (_score_similarity(summary, rival), rival.id == matched_id, rival.id))
    return closest.id


def _get_weakness(summary: ReportSummary) -> str | None:
    return summary.cwes[0] if summary.cwes else summary.rule


def _score_similarity(summary: ReportSummary, finding: Finding) -> tuple[float, bool]:
    """Return how alike the closest of the finding's reports is worded, and whether it has the same reviewer."""
    wording = f"{summary.title} {summary.text}"
    scores = []
    for report in finding.reports:
        similarity = token_sort_ratio(wording, f"{report.title} {report.text}")
        scores.append((similarity, summary.reviewer == report.reviewer))
    return max(scores)
