"""Reports that are one problem beyond doubt: they name the same line and weakness or advisory, or are identical."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from thespider.matching.alignment import Result
from thespider.matching.credentials import copy_key, copy_reason
from thespider.matching.cwe import list_weaknesses
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation


def is_advisory(report: ReportSummary) -> bool:
    """Whether it names an advisory and its package. Its line, its version and its wording then count for nothing."""
    return bool(report.advisory and report.advisory.package)


def duplicate_key(report: ReportSummary) -> Hashable:
    """Return a key that is equal for exact duplicates within one snapshot."""
    path = report.files[0].path if report.files else None
    if is_advisory(report):
        return path, report.advisory
    if key := copy_key(report):
        return key
    if _has_line(report):
        kind = list_weaknesses(report)[:1] or report.rule or report.title
        return path, report.files[0].line, kind, report.credential
    return path, report.rule, report.title, report.text, tuple(report.cwes)


def duplicate_reason(report: ReportSummary) -> str:
    if is_advisory(report):
        return "same advisory, same package"
    if report.credential or report.decision:
        return copy_reason(report)
    return "same line, same weakness" if _has_line(report) else "identical report"


def join_duplicates(findings: Sequence[Finding], results: list[Result]) -> None:
    """Give each unpaired result the finding that holds an exact duplicate of it."""
    unpaired = [result for result in results if not result.finding]
    if not unpaired:
        return
    findings_by_key = _index_findings(findings, results)
    if not findings_by_key:
        return
    for result in unpaired:
        holders = findings_by_key.get(_lookup_key(result.report))
        if not holders:
            continue
        if len(set(holders)) > 1 and _has_line(result.report):
            continue  # a person has split the duplicates, so the wording decides
        result.finding = holders[0]
        result.reason = duplicate_reason(result.report)


def _index_findings(findings: Sequence[Finding], results: list[Result]) -> dict[Hashable, list[Finding]]:
    """Index the findings by their reports that are of this snapshot, or have no line to go stale."""
    campaign_id = results[0].report.campaign_id
    index: defaultdict[Hashable, list[Finding]] = defaultdict(list)
    for result in results:
        if result.finding:
            index[_lookup_key(result.report)].append(result.finding)
    for finding in findings:
        for report in finding.reports:
            if report.campaign_id == campaign_id or not _has_line(report):
                index[_lookup_key(report)].append(finding)
    for finding in findings:
        for report in _relocate_reports(finding):
            index[_lookup_key(report)].append(finding)
    return index


def _lookup_key(report: ReportSummary) -> Hashable:
    # A scanner's result follows only its own run's, as another reviewer's finding may span two of its results.
    run = report.slice_id if _has_line(report) and report.by_rule else None
    return duplicate_key(report), run


def _relocate_reports(finding: Finding) -> Iterator[ReportSummary]:
    """Yield reports as they would be now: an advisory's file may have a new name, and a placeholder is no place."""
    place = finding.place
    if not place:
        return
    for report in finding.reports:
        if is_advisory(report):
            yield replace(report, files=[place])
        if report.by_rule and may_be_placeholder(place):
            yield replace(report, files=[])


def may_be_placeholder(place: Citation) -> bool:
    """Whether it may be the made-up location of a result that has none. Imports drop those, but stored ones remain."""
    return (place.line or 1) == 1 and not (place.quote or place.blob)


def _has_line(report: ReportSummary) -> bool:
    return bool(report.files and report.files[0].line) and not is_advisory(report)
