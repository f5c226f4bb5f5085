"""Following a credential by the hash of its value: from file to file, into the history and back."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from thespider.matching.alignment import Result
from thespider.matching.types import Finding, Group, ReportSummary
from thespider.schemas.secrets import PASSWORD_RULES, SECRET_SCAN

_SAME_CREDENTIAL = "same credential"


def are_other_credentials(ours: Iterable[ReportSummary], theirs: Iterable[ReportSummary]) -> bool:
    """Whether one reviewer's reports on the two sides are of different values, which no likeness can join."""
    our_values = {(report.reviewer, report.credential) for report in ours if report.credential}
    if not our_values:
        return False
    reviewers = {reviewer for reviewer, _ in our_values}
    their_values = {(report.reviewer, report.credential) for report in theirs if report.credential}
    return our_values.isdisjoint(their_values) and any(reviewer in reviewers for reviewer, _ in their_values)


def is_only_in_history(report: ReportSummary) -> bool:
    """Whether the secret scan says that the tree no longer has it. Its line then says nothing about today's code."""
    return report.reviewer == SECRET_SCAN and report.is_historic


def copy_key(report: ReportSummary) -> Hashable:
    """Return a key that the copies of a token, key or decision share, or None.

    A copy that rates lower, as in a test, differs.
    """
    original = report.decision or (report.rule not in PASSWORD_RULES and report.credential)
    return (original, report.severity, report.suppression is None) if original else None


def copy_reason(report: ReportSummary) -> str:
    return "same decision" if report.decision else _SAME_CREDENTIAL


def join_copies(findings: Sequence[Finding], results: list[Result]) -> None:
    """Give each unpaired result the finding that it is a copy of, or that its credential has moved from."""
    unpaired = [
        result for result in results if (result.report.credential or result.report.decision) and not result.finding
    ]
    if not unpaired:
        return
    holders = _index_by_credential(findings)
    findings_by_copy: dict[Hashable, Finding] = {}
    for holder in _sort_by_precedence(findings):
        for report in holder.reports:
            findings_by_copy.setdefault(copy_key(report), holder)
    findings_by_copy |= {copy_key(result.report): result.finding for result in results if result.finding}
    taken = {result.finding for result in results}
    for result in unpaired:
        report = result.report
        key = copy_key(report)
        candidates = (holder for holder in holders[report.credential] if _may_take(holder, report, taken))
        finding = (findings_by_copy.get(key) if key else None) or next(candidates, None)
        if finding:
            result.finding = finding
            result.reason = copy_reason(report)
            findings_by_copy[key] = finding
            taken.add(finding)


def group_historic(findings: Sequence[Finding], reports: dict[int, ReportSummary]) -> list[Group]:
    """Group the secret scan's reports of the history, given by their positions in the batch."""
    holders = _index_by_credential(findings)
    unhashed = _index_unhashed(findings)
    groups = []
    for position, report in reports.items():
        finding = next(iter(holders[report.credential]), None) or _take_unhashed(unhashed, report)
        reason = _SAME_CREDENTIAL if finding else "first report"
        groups.append(Group(finding_id=finding.id if finding else None, reports={position: reason}))
    return groups


def _sort_by_precedence(findings: Sequence[Finding]) -> list[Finding]:
    """Put the open ones first, then those that a person has decided on."""
    return sorted(findings, key=lambda finding: (finding.is_settled, not finding.pinned, finding.id))


def _index_by_credential(findings: Sequence[Finding]) -> defaultdict[str | None, list[Finding]]:
    holders = defaultdict[str | None, list[Finding]](list)
    for finding in _sort_by_precedence(findings):
        for credential in {report.credential for report in finding.reports if report.credential}:
            holders[credential].append(finding)
    return holders


def _may_take(finding: Finding, report: ReportSummary, taken: set[Finding | None]) -> bool:
    """Whether the report is of the history, or else the credential has left the finding's place for the report's."""
    if report.is_historic:
        return True
    has_left = finding.changed or all(known.is_historic for known in finding.reports if known.credential)
    return has_left and finding not in taken


def _index_unhashed(findings: Sequence[Finding]) -> defaultdict[str | None, list[Finding]]:
    """Return, by anchor, the secret scan's findings whose reports date from before it hashed values."""
    by_anchor = defaultdict[str | None, list[Finding]](list)
    for finding in findings:
        own = [report for report in finding.reports if report.reviewer == SECRET_SCAN and report.files]
        if own and not own[0].credential:
            by_anchor[own[0].files[0].anchor].append(finding)
    return by_anchor


def _take_unhashed(by_anchor: defaultdict[str | None, list[Finding]], report: ReportSummary) -> Finding | None:
    citation = report.files[0]
    for finding in by_anchor[citation.anchor]:
        if finding.changed or (finding.place and finding.place.blob == citation.blob):
            by_anchor[citation.anchor].remove(finding)
            return finding
    return None
