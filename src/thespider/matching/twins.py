"""Reports that are one problem beyond doubt: they name the same line and weakness, or are identical."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from thespider.matching.alignment import Result
from thespider.matching.gists import Finding, Gist
from thespider.matching.weaknesses import weaknesses


def twin_key(gist: Gist) -> Hashable:
    """Equal for reports of one snapshot that name the same line and weakness or, with no line, are identical."""
    if gist.files and (cited := gist.files[0]).line:
        return cited.path, cited.line, weaknesses(gist)[:1] or gist.rule or gist.title
    return gist.files[0].path if gist.files else None, gist.rule, gist.title, gist.text, tuple(gist.cwes)


def twin_reason(gist: Gist) -> str:
    return "same line, same weakness" if _has_line(gist) else "identical report"


def join_twins(findings: Sequence[Finding], results: list[Result]) -> None:
    """Give a report the finding that holds its twin: one of this snapshot, or one with no line to go stale."""
    if not (unpaired := [result for result in results if not result.finding]):
        return
    campaign_id = results[0].gist.campaign_id

    def key(gist: Gist) -> Hashable:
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
    for result in unpaired if homes else ():
        # Where a person has split twins, the wording decides.
        if (found := homes.get(key(result.gist))) and (len(set(found)) == 1 or not result.line):
            result.finding, result.reason = found[0], twin_reason(result.gist)


def _has_line(gist: Gist) -> bool:
    return bool(gist.files and gist.files[0].line)
