"""Where a report points in the batch's snapshot, and how near two such spots are."""

import re
from dataclasses import dataclass

from thespider.matching.canonical import typical
from thespider.matching.gists import Finding, Gist
from thespider.wire.reports import Citation

MAX_CITATIONS = 4
_QUOTE_LIMIT = 2000
_LAYOUT = str.maketrans("", "", " \t\r\n'\"`,;()\\")  # what a formatter adds, drops or swaps
_ASSIGNED = re.compile(r"(?<!\w)(\w+)\s*(?::[^=()\n]{0,40})?[+.]?=(?![=>])")
_IDENTIFIER = re.compile(r"\w+")
_UNKNOWN_GAP = 4  # lines; at this distance it takes shared names to join
_FLOW_REACH = 25


@dataclass(slots=True)
class Spot:
    path: str
    line: int  # 0 if only the file is cited
    end: int
    version: str | int  # the blob, or else the campaign; line numbers are comparable within one version
    cited: Citation


def spots(gist: Gist) -> list[Spot]:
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


def current_spots(finding: Finding, campaign_id: int, place: Citation | None) -> list[tuple[Gist, list[Spot]]]:
    """A finding's reports, each moved as the finding's code has moved on its way to `place`."""
    located = [(gist, spots(gist)) for gist in finding.reports]
    if place is None or not located or not (reference := typical(finding.reports)).files:
        return located
    origin = reference.files[0]
    for gist, cited in located:
        if gist.campaign_id == campaign_id:
            continue
        for spot in cited:
            if spot.path not in (origin.path, place.path):
                continue
            spot.path = place.path
            if not (spot.line and origin.line and place.line) or spot.version == place.blob:
                continue
            in_step = gist.campaign_id == reference.campaign_id or spot.version == origin.blob
            # An older report's line says nothing now, unless it is one of several places in the finding.
            shift = place.line - (origin.line if in_step or finding.pinned or spot is not cited[0] else spot.line)
            spot.line, spot.end = max(1, spot.line + shift), max(1, spot.end + shift)
            if place.blob and spot.line == place.line and not finding.changed:
                spot.version = place.blob
    return located


def bare(quote: str | None) -> str:
    """The quote without its layout."""
    return quote[:_QUOTE_LIMIT].translate(_LAYOUT) if quote else ""


def same_code(ours: Citation, theirs: Citation) -> bool | None:
    """None if either side's code is unknown."""
    if ours.anchor and ours.anchor == theirs.anchor:
        return True
    if (one := bare(ours.quote)) and (other := bare(theirs.quote)):
        return one in other or other in one
    return False if ours.anchor and theirs.anchor else None


def same_symbol(ours: Spot, theirs: Spot) -> bool | None:
    return ours.cited.symbol == theirs.cited.symbol if ours.cited.symbol and theirs.cited.symbol else None


def moved(ours: Spot, theirs: Spot) -> bool:
    """Whether they cite one piece of code in two versions of the file. Within one version, equal lines are two."""
    if ours.version == theirs.version or same_symbol(ours, theirs) is False:
        return False
    if ours.cited.anchor and theirs.cited.anchor:
        return ours.cited.anchor == theirs.cited.anchor
    return False


def flows(ours: Spot, theirs: Spot) -> bool:
    """Whether, in one function, the later line uses a variable that the earlier one sets: a source and its sink."""
    if not (same_symbol(ours, theirs) and ours.cited.quote and theirs.cited.quote):
        return False
    if not 0 < abs(ours.line - theirs.line) <= _FLOW_REACH:
        return False
    first, second = ours.cited.quote[:_QUOTE_LIMIT], theirs.cited.quote[:_QUOTE_LIMIT]
    if ours.line > theirs.line:
        first, second = second, first
    variable, again = _ASSIGNED.search(first), _ASSIGNED.search(second)
    return bool(variable and not (again and again[1] == variable[1]) and variable[1] in _IDENTIFIER.findall(second))


def gaps(ours: Spot, theirs: Spot) -> tuple[int, int]:
    """The lines between their starts and between their ranges, or fewer where the code shows that they are close."""
    if not (ours.line and theirs.line):
        return _UNKNOWN_GAP, _UNKNOWN_GAP
    starts = abs(ours.line - theirs.line)
    ranges = max(0, ours.line - theirs.end, theirs.line - ours.end)
    if starts and (ours.cited.anchor or ours.cited.symbol):
        if moved(ours, theirs):
            return 0, 0
        if flows(ours, theirs):
            return 1, min(ranges, 1)
        if same_symbol(ours, theirs) and (_declares(ours.cited) or _declares(theirs.cited)):
            return min(starts, 3), min(ranges, 3)
    return starts, ranges


def _declares(cited: Citation) -> bool:
    """Whether it cites the first line of its function, and so the function as a whole."""
    return f"{(cited.symbol or '').rpartition('.')[2]}(" in (cited.quote or "")
