"""Where a report points in the batch's snapshot, and how near two such spots are."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from thespider.matching.canonical import typical_report
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

MAX_CITATIONS = 4
_QUOTE_LIMIT = 2000
_LAYOUT = str.maketrans("", "", " \t\r\n'\"`,;()\\")  # what a formatter adds, drops or swaps
_SPACING = str.maketrans("", "", " \t\r\n'\"`,;\\")
_ASSIGNED = re.compile(r"(?<!\w)(\w+)\s*(?::[^=()\n]{0,40})?[+.]?=(?![=>])")
_CALLED = re.compile(r"(?<!\w)(\w+)\(")
_IDENTIFIER = re.compile(r"\w+")
_UNKNOWN_GAP = 5  # lines; at this distance it takes shared names to join
_FLOW_REACH = 25
_STATEMENT_REACH = 15
_COMMENT = re.compile(r"\s(?:#|//|--\s|/\*)")


@dataclass(slots=True)
class Spot:
    path: str
    line: int  # 0 if only the file is cited
    end: int
    version: str | int  # the blob, or else the campaign; line numbers are comparable within one version
    cited: Citation
    edited: bool = False  # its code has changed since, so its line is only a hint


class Distance(NamedTuple):
    starts: int  # lines between their first lines
    ranges: int  # lines between their ranges
    other_code: bool = False  # both quote their lines, so neither has merely miscounted
    other_symbol: bool = False


def spots(gist: ReportSummary) -> list[Spot]:
    return [
        Spot(
            cited.path,
            cited.line or 0,
            max(cited.line or 0, cited.end_line or 0),
            cited.blob or gist.campaign_id,
            cited,
        )
        for cited in gist.files[:MAX_CITATIONS]
    ]


def current_spots(finding: Finding, campaign_id: int, place: Citation | None) -> list[tuple[ReportSummary, list[Spot]]]:
    """A finding's reports, each moved as the finding's code has moved on its way to `place`."""
    located = [(gist, spots(gist)) for gist in finding.reports]
    if place is None or not located or not (reference := typical_report(finding.reports)).files:
        return located
    origin = reference.files[0]
    for gist, cited in located:
        if gist.campaign_id == campaign_id:
            continue
        for spot in cited:
            # On another branch the same code can have another file's and function's name.
            is_own_code = spot is cited[0] and bool(place.anchor) and spot.cited.anchor == place.anchor
            if spot.path not in (origin.path, place.path) and not is_own_code:
                continue
            spot.path, spot.edited = place.path, finding.changed
            if (
                place.anchor
                and spot.cited.symbol != place.symbol
                and (is_own_code or spot.cited.symbol == origin.symbol)
            ):
                spot.cited = replace(spot.cited, symbol=place.symbol)
            if not (spot.line and origin.line and place.line) or spot.version == place.blob:
                continue
            in_step = gist.campaign_id == reference.campaign_id or spot.version == origin.blob
            # An older report's line says nothing now, unless it is one of several places in the finding.
            is_one_of_several = spot is not cited[0] or (finding.pinned and not is_own_code)
            shift = place.line - (origin.line if in_step or is_one_of_several else spot.line)
            spot.line, spot.end = max(1, spot.line + shift), max(1, spot.end + shift)
            if place.blob and spot.line == place.line and not finding.changed:
                spot.version = place.blob
    return located


def kept_spot(finding: Finding, place: Citation | None) -> list[tuple[ReportSummary, list[Spot]]]:
    """A dismissed finding keeps to the dismissed code, also once its reviewers have turned to lines nearby."""
    if not (place and place.anchor and finding.status == "false_positive") or finding.changed:
        return []
    if any(gist.files and gist.files[0].anchor == place.anchor for gist in finding.reports):
        return []
    gist = typical_report(finding.reports)
    return [(gist, spots(replace(gist, files=[place])))]


def bare(quote: str | None) -> str:
    """The quote without its layout."""
    return quote[:_QUOTE_LIMIT].translate(_LAYOUT) if quote else ""


def same_code(ours: Citation, theirs: Citation) -> bool | None:
    """None if either side's code is unknown. One reviewer may quote more of it than another."""
    if ours.anchor and ours.anchor == theirs.anchor:
        return True
    if not (bare(ours.quote) and bare(theirs.quote)):
        return False if ours.anchor and theirs.anchor else None
    shorter, longer = sorted((ours.quote or "", theirs.quote or ""), key=lambda quote: len(bare(quote)))
    if ours.anchor and theirs.anchor and ours.grounded and theirs.grounded and "\n" not in longer.strip():
        return False  # each is one line of a statement, and the statements differ
    # With its brackets, `run(query)` is no part of `run(query + name)`.
    return bare(shorter) == bare(longer) or _squeezed(shorter) in _squeezed(longer)


def _squeezed(quote: str) -> str:
    return quote[:_QUOTE_LIMIT].translate(_SPACING)


def same_function(ours: Citation, theirs: Citation, *, renamed: bool = True) -> bool:
    """False if workers saw them in two functions. One that was `renamed` between two versions is the same."""
    if not (ours.anchor and theirs.anchor) or ours.symbol == theirs.symbol:
        return True
    return renamed and ours.blob != theirs.blob and bool(ours.preamble) and ours.preamble == theirs.preamble


def same_symbol(ours: Spot, theirs: Spot) -> bool | None:
    return ours.cited.symbol == theirs.cited.symbol if ours.cited.symbol and theirs.cited.symbol else None


def moved(ours: Spot, theirs: Spot) -> bool:
    """Whether they cite one piece of code in two versions of the file. Within one version, equal lines are two."""
    if ours.version == theirs.version or not same_function(ours.cited, theirs.cited):
        return False
    return bool(ours.cited.anchor) and ours.cited.anchor == theirs.cited.anchor


def one_statement(ours: Spot, theirs: Spot) -> bool:
    """Whether they cite two lines of one wrapped statement. A copy has the same anchor too, but also the same lines."""
    if not ours.cited.anchor or ours.cited.anchor != theirs.cited.anchor or same_symbol(ours, theirs) is False:
        return False
    one, other = _cited_line(ours.cited), _cited_line(theirs.cited)
    if abs(ours.line - theirs.line) > _STATEMENT_REACH or not (one and other):
        return False
    are_rows = one.endswith(",") and other.endswith(",")  # of a table, where each can have a flaw of its own
    return bare(one) != bare(other) and not are_rows


def _cited_line(cited: Citation) -> str:
    """As the file has it, less a comment. Empty if that is not known."""
    lines, at = (cited.excerpt or "").split("\n"), (cited.line or 0) - (cited.excerpt_line or 0)
    return _COMMENT.split(lines[at], maxsplit=1)[0].strip() if 0 <= at < len(lines) else ""


def flows(ours: Spot, theirs: Spot) -> bool:
    """Whether, in one function, the later line uses a variable that the earlier one sets: a source and its sink."""
    if not (same_symbol(ours, theirs) and ours.cited.quote and theirs.cited.quote):
        return False
    if not 0 < abs(ours.line - theirs.line) <= _FLOW_REACH:
        return False
    first, second = ours.cited.quote[:_QUOTE_LIMIT], theirs.cited.quote[:_QUOTE_LIMIT]
    if ours.line > theirs.line:
        first, second = second, first
    if not set(_CALLED.findall(first)).isdisjoint(_CALLED.findall(second)):
        return False  # two sinks, one of which takes the other's result
    variable, again = _ASSIGNED.search(first), _ASSIGNED.search(second)
    return bool(variable and not (again and again[1] == variable[1]) and variable[1] in _IDENTIFIER.findall(second))


def heads(ours: Spot, theirs: Spot) -> bool:
    """Whether the earlier cites the first line of the later one's function, and so that function as a whole."""
    first = (ours if ours.line < theirs.line else theirs).cited
    return bool(same_symbol(ours, theirs)) and f"{(first.symbol or '').rpartition('.')[2]}(" in (first.quote or "")


def distance(ours: Spot, theirs: Spot) -> Distance:
    """As the lines say, or less where the code shows that the two belong together."""
    if not (ours.line and theirs.line):
        return Distance(_UNKNOWN_GAP, _UNKNOWN_GAP)
    if not (starts := abs(ours.line - theirs.line)) or moved(ours, theirs) or one_statement(ours, theirs):
        return Distance(0, 0)
    ranges = max(0, ours.line - theirs.end, theirs.line - ours.end)
    if (together := same_symbol(ours, theirs)) and flows(ours, theirs):
        return Distance(1, min(ranges, 1))
    if together and (ours.edited or theirs.edited or heads(ours, theirs)):
        return Distance(min(starts, 3), min(ranges, 3))
    return Distance(starts, ranges, bool(ranges and ours.cited.quote and theirs.cited.quote), together is False)
