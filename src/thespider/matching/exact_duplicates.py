"""Reports that are one problem beyond doubt: they name the same line and weakness or advisory, or are identical."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from thespider.matching.alignment import Result
from thespider.matching.cwe import weaknesses
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation


def is_advisory(gist: ReportSummary) -> bool:
    """Whether it names an advisory and its package. Its line, its version and its wording then count for nothing."""
    return bool(gist.advisory and gist.advisory.package)


def twin_key(gist: ReportSummary) -> Hashable:
    """Equal for reports of one snapshot that name the same line and weakness or, with no line, are identical."""
    path = gist.files[0].path if gist.files else None
    if is_advisory(gist):
        return path, gist.advisory
    if _has_line(gist):
        return path, gist.files[0].line, weaknesses(gist)[:1] or gist.rule or gist.title
    return path, gist.rule, gist.title, gist.text, tuple(gist.cwes)


def twin_reason(gist: ReportSummary) -> str:
    if is_advisory(gist):
        return "same advisory, same package"
    return "same line, same weakness" if _has_line(gist) else "identical report"


def join_twins(findings: Sequence[Finding], results: list[Result]) -> None:
    """Give a report the finding that holds its twin: one of this snapshot, or one with no line to go stale."""
    if not (unpaired := [result for result in results if not result.finding]):
        return
    campaign_id = results[0].gist.campaign_id

    def key(gist: ReportSummary) -> Hashable:
        # A scanner's result follows only its own run's, as another reviewer's finding may span two of its results.
        return twin_key(gist), gist.slice_id if _has_line(gist) and gist.by_rule else None

    held = [(result.gist, result.finding) for result in results if result.finding]
    held += [
        (gist, finding)
        for finding in findings
        for gist in finding.reports
        if gist.campaign_id == campaign_id or not _has_line(gist)
    ]
    homes: defaultdict[Hashable, list[Finding]] = defaultdict(list)
    for gist, finding in held:
        homes[key(gist)].append(finding)
    for finding in findings:
        for gist in _under_other_paths(finding):
            homes[key(gist)].append(finding)
    for result in unpaired if homes else ():
        # Where a person has split twins, the wording decides.
        if (found := homes.get(key(result.gist))) and (len(set(found)) == 1 or not _has_line(result.gist)):
            result.finding, result.reason = found[0], twin_reason(result.gist)


def _under_other_paths(finding: Finding) -> Iterator[ReportSummary]:
    """Its reports as they would be now: an advisory's file may have a new name, and a placeholder is no place."""
    if not (place := finding.place):
        return
    for gist in finding.reports:
        if is_advisory(gist):
            yield replace(gist, files=[place])
        if gist.by_rule and may_be_placeholder(place):
            yield replace(gist, files=[])


def may_be_placeholder(place: Citation) -> bool:
    """Imports now drop the made-up location of a result that has none, but stored findings may still have one."""
    return (place.line or 1) == 1 and not (place.quote or place.blob)


def _has_line(gist: ReportSummary) -> bool:
    return bool(gist.files and gist.files[0].line) and not is_advisory(gist)
