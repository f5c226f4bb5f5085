"""Pairing a scanner's results, one to one, with its own earlier results, however the lines have shifted."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

import msgspec

from thespider.matching.alignment import LineShifts, Result, pair_by_lines
from thespider.matching.credentials import are_other_credentials
from thespider.matching.exact_duplicates import is_advisory
from thespider.matching.identity import has_code_of, is_edit_of, is_same_code, strip_layout
from thespider.matching.locations import locate_finding
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

_NUMBER = re.compile(r"\d+")
_NOWHERE = Citation(path="")
_SAME_CODE = "same rule and code"
_SAME_MESSAGE = "same rule and message"

_ByPath = defaultdict[str, list[Result]]
_Key = Callable[[Result], Hashable]  # empty or None if the result lacks what is compared


def _fingerprint(result: Result) -> Hashable:
    return result.report.tool_fingerprint


def _anchor_and_symbol(result: Result) -> Hashable:
    citation = result.citation
    return (citation.anchor, citation.symbol) if citation.anchor else None


def _anchor_and_preamble(result: Result) -> Hashable:
    citation = result.citation
    return (citation.anchor, citation.preamble) if citation.preamble else None


def _quote_and_symbol(result: Result) -> Hashable:
    """Return what an imported result has in place of an anchor."""
    citation = result.citation
    if citation.anchor or not citation.symbol:
        return None
    code = strip_layout(citation.quote)
    return (code, citation.symbol) if code else None


def _quote_and_message(result: Result) -> Hashable:
    code = strip_layout(result.citation.quote)
    return (code, result.report.text) if code else None


def _quote(result: Result) -> Hashable:
    return strip_layout(result.citation.quote)


def _code_in_checkout(result: Result) -> Hashable:
    line = result.citation.in_checkout
    return (line.anchor, line.symbol) if line else None


def _title_and_message(result: Result) -> Hashable:
    return result.report.title, result.report.text


def _message_without_numbers(result: Result) -> Hashable:
    """Return the message less its numbers, since it may name a line."""
    return _NUMBER.sub("", result.report.text) if result.line else None


class _Criterion(msgspec.Struct, frozen=True):
    """A way to recognise a repeat: it has the same rule and the same key."""

    key: _Key
    reason: str
    needs_same_code: bool = False


# From the strongest evidence down.
_CRITERIA = (
    _Criterion(_fingerprint, "same rule and scanner fingerprint"),
    _Criterion(_anchor_and_symbol, _SAME_CODE),
    _Criterion(_anchor_and_preamble, _SAME_CODE),
    _Criterion(_quote_and_symbol, _SAME_CODE),
    _Criterion(_quote_and_message, _SAME_CODE),
    _Criterion(_quote, _SAME_CODE),
    _Criterion(_code_in_checkout, _SAME_CODE),
    _Criterion(_title_and_message, _SAME_MESSAGE, needs_same_code=True),
    _Criterion(_message_without_numbers, _SAME_MESSAGE, needs_same_code=True),
)


def pair_repeats(findings: Sequence[Finding], batch: Sequence[ReportSummary]) -> list[Result]:
    """Return the batch as results, of which each that repeats an earlier one has that one's finding and a reason."""
    results = []
    scans: defaultdict[tuple[str, int], _ByPath] = defaultdict(lambda: defaultdict(list))
    for report in batch:
        citation = report.files[0] if report.files else _NOWHERE
        result = Result(report, citation, citation.line or 0)
        results.append(result)
        if report.scanner and not is_advisory(report):
            scans[report.reviewer, report.slice_id][citation.path].append(result)
    if scans:
        earlier = _collect_earlier_results(findings, batch[0].campaign_id)
        for (reviewer, _), scan in scans.items():
            _pair_scan(earlier[reviewer], scan)
    return results


def _collect_earlier_results(findings: Sequence[Finding], campaign_id: int) -> defaultdict[str, _ByPath]:
    """Return the findings' reports from other campaigns, by reviewer and by the file that has their code now."""
    earlier: defaultdict[str, _ByPath] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        for report, locations in locate_finding(finding, campaign_id, finding.place):
            if report.campaign_id == campaign_id:
                continue
            if locations:
                location = locations[0]
                earlier[report.reviewer][location.path].append(
                    Result(report, location.citation, location.line, finding)
                )
            else:
                earlier[report.reviewer][_NOWHERE.path].append(Result(report, _NOWHERE, 0, finding))
    return earlier


def _pair_scan(earlier: _ByPath, scan: _ByPath) -> None:
    for path, news in scan.items():
        olds = _filter_unpaired(earlier.get(path, ()))
        if olds:
            _pair_in_file(olds, news)
    # Only imported results, which have no blob: in a run the worker follows renames, and a slice is only a part.
    in_new_files: list[Result] = []
    for path in scan.keys() - earlier.keys():
        in_new_files += [new for new in scan[path] if not new.citation.blob]
    if in_new_files:
        in_vanished_files: list[Result] = []
        for path in earlier.keys() - scan.keys():
            in_vanished_files += earlier[path]
        _pair_across_files(in_vanished_files, in_new_files)


def _pair_in_file(olds: list[Result], news: list[Result]) -> None:
    """Give each new result the finding of the earlier one that it repeats. All are one scanner's, in one file."""
    shifts = LineShifts(olds, news)
    new_lines: dict[tuple[Finding | None, int], int] = {}

    def try_pair(old: Result, new: Result, reason: str) -> None:
        if not _may_repeat(old, new):
            return
        # A finding follows its results to one line, unless a person or a crowd of models has joined several.
        has_several_lines = (old.finding and old.finding.pinned) or not old.report.by_rule
        origin = (old.finding, old.line if has_several_lines else 0)
        if new_lines.setdefault(origin, new.line) == new.line:
            _pair(old, new, reason)

    for criterion in _CRITERIA:
        groups = _group_by_key(olds, news, criterion.key)
        if not groups:
            continue
        for equal_olds, equal_news in groups:
            if len(equal_olds) == 1 and len(equal_news) == 1:
                pairs = [(equal_olds[0], equal_news[0])]
            else:
                pairs = pair_by_lines(equal_olds, equal_news, shifts)
            for old, new in pairs:
                if not criterion.needs_same_code or is_same_code(old.citation, new.citation) is not False:
                    try_pair(old, new, criterion.reason)
        olds = _filter_unpaired(olds)
        news = _filter_unpaired(news)
        if not (olds and news):
            return
    for old, new in _find_other_versions(olds, news):
        try_pair(old, new, _SAME_CODE)
    for old, new in _find_edits_in_place(_filter_unpaired(olds), _filter_unpaired(news), shifts):
        try_pair(old, new, "same rule and place")


def _find_other_versions(olds: list[Result], news: list[Result]) -> Iterator[tuple[Result, Result]]:
    """Yield pairs by any version of a finding's code, as its newest report may be of an edit that this code lacks."""
    news_by_code = {
        (new.report.rule, new.citation.anchor, new.citation.symbol): new for new in news if new.citation.anchor
    }
    for old in olds:
        finding = old.finding
        if not (finding and finding.place):
            continue
        for anchor in (finding.place.anchor or "", *finding.other_anchors):
            new = news_by_code.get((old.report.rule, anchor, finding.place.symbol))
            if new and not (old.reason or new.reason):
                yield old, new


def _find_edits_in_place(olds: list[Result], news: list[Result], shifts: LineShifts) -> Iterator[tuple[Result, Result]]:
    """Yield pairs of one rule, where the new result stands on the line that the earlier one has moved to."""
    news_by_line: dict[Hashable, Result] = {
        (new.report.rule, new.line): new for new in news if new.line and new.report.rule
    }
    for old in olds:
        line = shifts.predict_lines(old)[0] if shifts.landmarks else old.line
        new = news_by_line.pop((old.report.rule, line), None)
        if new:
            yield old, new


def _pair_across_files(olds: list[Result], news: list[Result]) -> None:
    """Follow a renamed file, by fingerprints that occur once among the files that went and those that came."""
    followed = set()
    for equal_olds, equal_news in _group_by_key(olds, news, _fingerprint):
        if len(equal_olds) > 1 or len(equal_news) > 1:
            continue
        old = equal_olds[0]
        new = equal_news[0]
        if old.finding in followed or is_same_code(old.citation, new.citation) is False:
            continue
        if _may_repeat(old, new):
            followed.add(old.finding)
            _pair(old, new, "same rule and scanner fingerprint, in a renamed file")


def _may_repeat(old: Result, new: Result) -> bool:
    """Whether two results that look alike are also one problem."""
    finding = old.finding
    assert finding
    if old.report.advisory != new.report.advisory:
        return False
    if are_other_credentials([old.report], [new.report]):
        return False
    has_code = has_code_of(finding, new.citation)
    if has_code is not None:
        return has_code or is_edit_of(finding, new.citation)
    if new.report.tool_fingerprint and new.report.tool_fingerprint == old.report.tool_fingerprint:
        return True
    if finding.foreign:
        return not new.line
    return _has_same_message(old.report, new.report) or (finding.takes_edits and not finding.is_settled)


def _has_same_message(old: ReportSummary, new: ReportSummary) -> bool:
    """Whether the messages are equal, apart from line numbers that have moved as the result has."""
    if _NUMBER.sub("", old.text) != _NUMBER.sub("", new.text):
        return False
    shift = 0
    if old.files and new.files:
        shift = (new.files[0].line or 0) - (old.files[0].line or 0)
    numbers = zip(_NUMBER.findall(old.text), _NUMBER.findall(new.text), strict=False)
    return all(int(new_number) - int(old_number) in (0, shift) for old_number, new_number in numbers)


def _pair(old: Result, new: Result, reason: str) -> None:
    new.finding = old.finding
    new.reason = reason
    old.reason = reason


def _filter_unpaired(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.reason is None]


def _group_by_key(olds: list[Result], news: list[Result], key: _Key) -> list[tuple[list[Result], list[Result]]]:
    """Return the earlier and the new results for each rule and key that both sides have."""
    groups: dict[Hashable, tuple[list[Result], list[Result]]] = {}
    for new in news:
        value = key(new)
        if value:
            _, equal_news = groups.setdefault((new.report.rule, value), ([], []))
            equal_news.append(new)
    if not groups:
        return []
    for old in olds:
        group = groups.get((old.report.rule, key(old)))
        if group:
            equal_olds, _ = group
            equal_olds.append(old)
    return [(equal_olds, equal_news) for equal_olds, equal_news in groups.values() if equal_olds]
