"""Pairing a scanner's results, one to one, with its own earlier results, however the lines have shifted."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from thespider.matching.alignment import Result, Shifts, pair_equals
from thespider.matching.exact_duplicates import is_advisory
from thespider.matching.identity import has_code_of, is_edit_of
from thespider.matching.locations import bare, current_spots, same_code
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

_NUMBER = re.compile(r"\d+")
_NOWHERE = Citation(path="")


Key = Callable[[Result], Hashable]
# From the strongest evidence down: why, what must be equal, and whether the quoted code may differ.
_RUNGS: tuple[tuple[str, Key, bool], ...] = (
    ("same rule and scanner fingerprint", lambda result: result.gist.tool_fingerprint, True),
    ("same rule and code", lambda result: result.cited.anchor and (result.cited.anchor, result.cited.symbol), True),
    ("same rule and code", lambda result: result.cited.preamble and (result.cited.anchor, result.cited.preamble), True),
    ("same rule and code", lambda result: _quote_in_function(result.cited), True),
    ("same rule and code", lambda result: (code := bare(result.cited.quote)) and (code, result.gist.text), True),
    ("same rule and code", lambda result: bare(result.cited.quote), True),
    ("same rule and message", lambda result: (result.gist.title, result.gist.text), False),
    # A message may name a line.
    ("same rule and message", lambda result: result.line and _NUMBER.sub("", result.gist.text), False),
)


def pair_repeats(findings: Sequence[Finding], batch: Sequence[ReportSummary]) -> list[Result]:
    """The batch, in which each result that repeats an earlier one has that one's finding and a reason."""
    campaign_id = batch[0].campaign_id
    results = []
    fresh: defaultdict[tuple[str, int], defaultdict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for gist in batch:
        cited = gist.files[0] if gist.files else _NOWHERE
        results.append(result := Result(gist, cited, cited.line or 0))
        if gist.scanner and not is_advisory(gist):
            fresh[gist.reviewer, gist.slice_id][cited.path].append(result)
    if not fresh:
        return results
    earlier: defaultdict[str, defaultdict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        for gist, cited_spots in current_spots(finding, campaign_id, finding.place):
            if gist.campaign_id != campaign_id:
                spot = cited_spots[0] if cited_spots else None
                result = Result(gist, spot.cited, spot.line, finding) if spot else Result(gist, _NOWHERE, 0, finding)
                earlier[gist.reviewer][spot.path if spot else ""].append(result)
    for (reviewer, _), files in fresh.items():
        known = earlier[reviewer]
        for path, news in files.items():
            if olds := [old for old in known.get(path, ()) if not old.reason]:
                _pair_in_file(olds, news)
        # In a run the worker follows renames, and a slice is only a part of the repository.
        if came := [new for path in files.keys() - known.keys() for new in files[path] if not new.cited.blob]:
            _pair_across_files([old for path in known.keys() - files.keys() for old in known[path]], came)
    return results


def _quote_in_function(cited: Citation) -> Hashable:
    """What an imported result has in place of an anchor."""
    return not cited.anchor and cited.symbol and (code := bare(cited.quote)) and (code, cited.symbol)


def _pair_in_file(earlier: list[Result], fresh: list[Result]) -> None:
    """Give each fresh result the finding of the earlier one that it repeats. All are one scanner's, in one file."""
    shifts = Shifts(earlier, fresh)
    went_to: dict[tuple[Finding | None, int], int] = {}

    def settle(old: Result, new: Result, reason: str) -> None:
        if not _may_repeat(old, new):
            return
        # A finding follows its results to one line, unless a person or a crowd of models has joined several.
        several = (old.finding and old.finding.pinned) or not old.gist.by_rule
        if went_to.setdefault((old.finding, old.line if several else 0), new.line) == new.line:
            _settle(old, new, reason)

    for reason, key, code_may_differ in _RUNGS:
        alike = _alike(earlier, fresh, key)
        for olds, news in alike:
            for old, new in [(olds[0], news[0])] if len(olds) == len(news) == 1 else pair_equals(olds, news, shifts):
                if code_may_differ or same_code(old.cited, new.cited) is not False:
                    settle(old, new, reason)
        if alike:
            earlier, fresh = _unpaired(earlier), _unpaired(fresh)
            if not (earlier and fresh):
                return
    for old, new in _on_other_versions(earlier, fresh):
        settle(old, new, "same rule and code")
    earlier, fresh = _unpaired(earlier), _unpaired(fresh)
    lines: dict[Hashable, Result] = {(new.gist.rule, new.line): new for new in fresh if new.line and new.gist.rule}
    for old in earlier:
        line = shifts.expected(old)[0] if shifts.landmarks else old.line
        if edited := lines.pop((old.gist.rule, line), None):
            settle(old, edited, "same rule and place")


def _on_other_versions(earlier: list[Result], fresh: list[Result]) -> Iterator[tuple[Result, Result]]:
    """Pairs by any version of a finding's code, since its newest report may be of an edit that this snapshot lacks."""
    by_code = {(new.gist.rule, new.cited.anchor, new.cited.symbol): new for new in fresh if new.cited.anchor}
    for old in earlier:
        if not (old.finding and (place := old.finding.place)):
            continue
        for anchor in (place.anchor or "", *old.finding.other_anchors):
            new = by_code.get((old.gist.rule, anchor, place.symbol))
            if new and not (old.reason or new.reason):
                yield old, new


def _pair_across_files(earlier: list[Result], fresh: list[Result]) -> None:
    """Follow a renamed file, by fingerprints that occur once among the files that went and those that came."""
    followed = set()
    for olds, news in _alike(earlier, fresh, lambda result: result.gist.tool_fingerprint):
        unique = len(olds) == len(news) == 1 and olds[0].finding not in followed
        if unique and same_code(olds[0].cited, news[0].cited) is not False and _may_repeat(olds[0], news[0]):
            followed.add(olds[0].finding)
            _settle(olds[0], news[0], "same rule and scanner fingerprint, in a renamed file")


def _may_repeat(old: Result, new: Result) -> bool:
    """Whether two results that look alike are also one problem."""
    finding = old.finding
    assert finding
    if old.gist.advisory != new.gist.advisory:
        return False
    if (same := has_code_of(finding, new.cited)) is not None:
        return same or is_edit_of(finding, new.cited)
    if new.gist.tool_fingerprint and new.gist.tool_fingerprint == old.gist.tool_fingerprint:
        return True
    if finding.foreign:
        return not new.line
    return _has_same_message(old.gist, new.gist) or (finding.takes_edits and not finding.is_settled)


def _has_same_message(old: ReportSummary, new: ReportSummary) -> bool:
    """Apart from the lines that it names, which have moved as the result has."""
    if _NUMBER.sub("", old.text) != _NUMBER.sub("", new.text):
        return False
    shift = (new.files[0].line or 0) - (old.files[0].line or 0) if old.files and new.files else 0
    numbers = zip(_NUMBER.findall(old.text), _NUMBER.findall(new.text), strict=False)
    return all(int(now) - int(was) in (0, shift) for was, now in numbers)


def _settle(old: Result, new: Result, reason: str) -> None:
    new.finding = old.finding
    old.reason = new.reason = reason


def _unpaired(results: list[Result]) -> list[Result]:
    return [result for result in results if result.reason is None]


def _alike(earlier: list[Result], fresh: list[Result], key: Key) -> list[tuple[list[Result], list[Result]]]:
    sorts: dict[Hashable, tuple[list[Result], list[Result]]] = {}
    for new in fresh:
        if value := key(new):
            sorts.setdefault((new.gist.rule, value), ([], []))[1].append(new)
    if sorts:
        for old in earlier:
            if sort := sorts.get((old.gist.rule, key(old))):
                sort[0].append(old)
    return [sort for sort in sorts.values() if sort[0]]
