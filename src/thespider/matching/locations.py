"""Where a report points in the batch's snapshot, and how near two such locations are."""

import re
from dataclasses import replace

import msgspec

from thespider.matching.canonical import typical_report
from thespider.matching.identity import QUOTE_LIMIT, is_same_function, strip_layout
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

MAX_CITATIONS = 4

# In lines.
_UNKNOWN_GAP = 5  # at this distance it takes shared names to join
_SAME_FUNCTION_GAP = 3  # the most that counts within a function that was edited, or is cited as a whole
_FLOW_REACH = 25
_STATEMENT_REACH = 15

_ASSIGNED = re.compile(r"(?<!\w)(\w+)\s*(?::[^=()\n]{0,40})?[+.]?=(?![=>])")
_CALLED = re.compile(r"(?<!\w)(\w+)\(")
_IDENTIFIER = re.compile(r"\w+")
_COMMENT = re.compile(r"\s(?:#|//|--\s|/\*)")


class Location(msgspec.Struct):
    """A citation, at the lines where its code is now."""

    path: str
    line: int  # 0 if only the file is cited
    end: int
    version: str | int  # the blob, or else the campaign; line numbers are comparable within one version
    citation: Citation
    edited: bool = False  # its code has changed since, so its line is only a hint


class Distance(msgspec.Struct, frozen=True):
    starts: int  # lines between their first lines
    ranges: int  # lines between their ranges
    other_code: bool = False  # both quote their lines, so neither has merely miscounted
    other_symbol: bool = False
    same_symbol: bool = False


Located = list[tuple[ReportSummary, list[Location]]]


def locate_report(report: ReportSummary) -> list[Location]:
    """Return the locations of a report's first citations. A flow's steps are none: several flaws may share them."""
    citations = report.files[:MAX_CITATIONS]
    return [_locate(citation, report.campaign_id) for citation in citations if not citation.step]


def _locate(citation: Citation, campaign_id: int) -> Location:
    line = citation.line or 0
    end = max(line, citation.end_line or 0)
    return Location(citation.path, line, end, citation.blob or campaign_id, citation)


def locate_finding(finding: Finding, campaign_id: int, place: Citation | None) -> Located:
    """Return a finding's reports, with their locations moved as the finding's code has moved on its way to `place`."""
    located = [(report, locate_report(report)) for report in finding.reports]
    if place is None or not located:
        return located
    typical = typical_report(finding.reports)
    if not typical.files:
        return located
    origin = typical.files[0]
    for report, locations in located:
        if report.campaign_id != campaign_id:
            _move(locations, finding, origin, place, same_campaign=report.campaign_id == typical.campaign_id)
    return located


def _move(
    locations: list[Location], finding: Finding, origin: Citation, place: Citation, *, same_campaign: bool
) -> None:
    """Move one report's locations from `origin` to `place`. `same_campaign` says that it is as old as `origin`."""
    for location in locations:
        citation = location.citation
        is_first = location is locations[0]
        # On another branch the same code can have another file's and function's name.
        is_own_code = is_first and bool(place.anchor) and citation.anchor == place.anchor
        if location.path not in (origin.path, place.path) and not is_own_code:
            continue
        location.path = place.path
        location.edited = finding.changed
        in_own_function = is_own_code or citation.symbol == origin.symbol
        if place.anchor and in_own_function and citation.symbol != place.symbol:
            location.citation = replace(citation, symbol=place.symbol)
        if not (location.line and origin.line and place.line) or location.version == place.blob:
            continue
        in_step = same_campaign or location.version == origin.blob
        # An older report's line says nothing now, unless it is one of several places in the finding.
        is_one_of_several = not is_first or (finding.pinned and not is_own_code)
        old_line = origin.line if in_step or is_one_of_several else location.line
        shift = place.line - old_line
        location.line = max(1, location.line + shift)
        location.end = max(1, location.end + shift)
        if place.blob and location.line == place.line and not finding.changed:
            location.version = place.blob


def locate_dismissed_code(finding: Finding, place: Citation | None) -> Located:
    """Return the dismissed code of a false positive whose reviewers have turned to lines nearby, or else nothing."""
    if not (place and place.anchor and finding.status == "false_positive") or finding.changed:
        return []
    if any(report.files and report.files[0].anchor == place.anchor for report in finding.reports):
        return []
    typical = typical_report(finding.reports)
    return [(typical, [_locate(place, typical.campaign_id)])]


def has_same_symbol(ours: Location, theirs: Location) -> bool | None:
    """Whether they lie in one function or class. None if either's is unknown."""
    if not (ours.citation.symbol and theirs.citation.symbol):
        return None
    return ours.citation.symbol == theirs.citation.symbol


def is_moved_code(ours: Location, theirs: Location) -> bool:
    """Whether they cite one piece of code in two versions of the file. Within one version, equal lines are two."""
    if ours.version == theirs.version or not is_same_function(ours.citation, theirs.citation):
        return False
    return bool(ours.citation.anchor) and ours.citation.anchor == theirs.citation.anchor


def is_one_statement(ours: Location, theirs: Location) -> bool:
    """Whether they cite two lines of one wrapped statement. A copy has the same anchor too, but also the same lines."""
    if not ours.citation.anchor or ours.citation.anchor != theirs.citation.anchor:
        return False
    if has_same_symbol(ours, theirs) is False or abs(ours.line - theirs.line) > _STATEMENT_REACH:
        return False
    our_text = _read_cited_line(ours.citation)
    their_text = _read_cited_line(theirs.citation)
    if not (our_text and their_text):
        return False
    if our_text.endswith(",") and their_text.endswith(","):
        return False  # rows of a table, where each can have a flaw of its own
    return strip_layout(our_text) != strip_layout(their_text)


def _read_cited_line(citation: Citation) -> str:
    """Return the line as the file has it, less a comment. Empty if that is not known."""
    lines = (citation.excerpt or "").split("\n")
    index = (citation.line or 0) - (citation.excerpt_line or 0)
    if not 0 <= index < len(lines):
        return ""
    return _COMMENT.split(lines[index], maxsplit=1)[0].strip()


def has_data_flow(ours: Location, theirs: Location) -> bool:
    """Whether, in one function, the later line uses a variable that the earlier one sets: a source and its sink."""
    if not (has_same_symbol(ours, theirs) and ours.citation.quote and theirs.citation.quote):
        return False
    if not 0 < abs(ours.line - theirs.line) <= _FLOW_REACH:
        return False
    earlier = ours.citation.quote[:QUOTE_LIMIT]
    later = theirs.citation.quote[:QUOTE_LIMIT]
    if ours.line > theirs.line:
        earlier, later = later, earlier
    if not set(_CALLED.findall(earlier)).isdisjoint(_CALLED.findall(later)):
        return False  # two sinks, one of which takes the other's result
    variable = _find_assigned_name(earlier)
    if variable is None or variable == _find_assigned_name(later):
        return False
    return variable in _IDENTIFIER.findall(later)


def _find_assigned_name(code: str) -> str | None:
    assignment = _ASSIGNED.search(code)
    return assignment[1] if assignment else None


def cites_whole_function(ours: Location, theirs: Location) -> bool:
    """Whether the earlier cites the first line of the later one's function, and so that function as a whole."""
    if not has_same_symbol(ours, theirs):
        return False
    return cites_function_header(ours.citation if ours.line < theirs.line else theirs.citation)


def cites_function_header(citation: Citation) -> bool:
    function_name = (citation.symbol or "").rpartition(".")[2]
    return bool(function_name) and f"{function_name}(" in (citation.quote or "")


def distance(ours: Location, theirs: Location) -> Distance:
    """Return how far apart the lines are, or less where the code shows that the two belong together."""
    if not (ours.line and theirs.line):
        return Distance(_UNKNOWN_GAP, _UNKNOWN_GAP)
    starts = abs(ours.line - theirs.line)
    if starts == 0 or is_moved_code(ours, theirs) or is_one_statement(ours, theirs):
        return Distance(0, 0)
    ranges = max(0, ours.line - theirs.end, theirs.line - ours.end)
    same_symbol = has_same_symbol(ours, theirs)
    if same_symbol and has_data_flow(ours, theirs):
        return Distance(1, min(ranges, 1))
    if same_symbol and (ours.edited or theirs.edited or cites_whole_function(ours, theirs)):
        return Distance(min(starts, _SAME_FUNCTION_GAP), min(ranges, _SAME_FUNCTION_GAP))
    other_code = bool(ranges and ours.citation.quote and theirs.citation.quote)
    return Distance(starts, ranges, other_code, other_symbol=same_symbol is False, same_symbol=bool(same_symbol))
