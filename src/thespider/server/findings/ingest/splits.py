"""Keeping apart what a person has split, even on one line, where the matcher takes all reports for twins."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz.fuzz import token_sort_ratio

from thespider.matching import Finding, Group, ReportSummary


def honour_splits(findings: Sequence[Finding], batch: Sequence[ReportSummary], groups: list[Group]) -> list[Group]:
    """Of the pinned findings on a line, a report joins the one whose reports it resembles most."""
    lines = defaultdict(list)
    for finding in findings:
        if finding.pinned and finding.place and finding.place.line:
            lines[finding.place.path, finding.place.line].append(finding)
    rivals = {finding.id: here for here in lines.values() if len(here) > 1 for finding in here}
    known = {group.finding_id: group for group in groups if group.finding_id in rivals}
    for group in list(known.values()):
        for position in list(group.reports):
            weakness = _weakness(batch[position])
            candidates = [
                rival
                for rival in rivals[group.finding_id or 0]
                if rival.id == group.finding_id or any(_weakness(held) == weakness for held in rival.reports)
            ]
            *_, best = max((*_likeness(batch[position], f), f.id == group.finding_id, f.id) for f in candidates)
            if best != group.finding_id:
                if best not in known:
                    known[best] = Group(finding_id=best)
                    groups.append(known[best])
                known[best].reports[position] = "same line, and closest in wording"
                del group.reports[position]
    return [group for group in groups if group.reports or group.absorbed]


def _weakness(gist: ReportSummary) -> str | None:
    return gist.cwes[0] if gist.cwes else gist.rule


def _likeness(gist: ReportSummary, finding: Finding) -> tuple[float, bool]:
    return max(
        (
            token_sort_ratio(f"{gist.title} {gist.text}", f"{held.title} {held.text}"),
            gist.reviewer == held.reviewer,
        )
        for held in finding.reports
    )
