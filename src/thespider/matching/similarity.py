"""Whether two reports describe one problem: they must be of one kind, and at one place."""

from functools import cached_property
from math import inf, log1p

import msgspec
from msgspec.structs import astuple

from thespider.matching.access_flaws import is_access_flaw
from thespider.matching.cwe import CLOSELY_RELATED, is_special_case, list_weaknesses, relatedness
from thespider.matching.links import Link, find_link, has_leads
from thespider.matching.locations import (
    Distance,
    Location,
    distance,
    has_data_flow,
    has_same_symbol,
    is_moved_code,
    is_one_statement,
)
from thespider.matching.tokens import Tokens, overlap, tokenize
from thespider.matching.types import ReportSummary
from thespider.matching.weights import Weights, log_odds

# The log-odds at which two reports join. They are below zero because the fit counts every pair of reports in a file,
# whereas a report only ever joins its best candidate, and reviewers that report both of two problems keep them apart.
KIND_THRESHOLD = -2.0
PLACE_THRESHOLD = -4.0
# That allows for miscounted lines. Where the code shows two places, one problem must be likelier than two.
_OTHER_PLACE_ODDS = PLACE_THRESHOLD
# Set by judgement, since the data for the fit has one citation a report, and its labels one place a flaw.
_LINK_MARGINS: dict[Link, float] = {"flow": 1.0, "route": 0.5, "template": 0.5}  # below that of a shared line
_FURTHER_CITATION_ODDS = -4.5  # for each side that cites the place only in passing
_TWO_RULES_ODDS = -1.0  # with no CWE: checks of one resource share its name, whatever each of them checks
_WORDLESS_MARGIN = 0.01  # of one kind despite their words; a report that shares those too goes first
_ACCESS_MARGIN = 1.0  # of two access flaws, whatever their CWEs and words
_HOPELESS_MARGIN = -3.0  # a place this far below its threshold is not worth reading the text for
_MIN_AFFINITY = -12.0
_GAP_FEATURES = 3  # how many of the `PlaceFeatures` need no text

_WORTH_MENTIONING = 0.3  # a relatedness or an overlap of words
_MAX_NAME_LENGTH = 60
_LINK_REASONS: dict[Link, str] = {
    "flow": "on one traced flow",
    "route": "a route and its handler",
    "template": "a handler and its template",
}


class KindFeatures(msgspec.Struct, frozen=True):
    bias: float
    shared_heading: float
    shared_words: float
    shared_names: float
    same_cwe: float
    cwe_kinship: float


class PlaceFeatures(msgspec.Struct, frozen=True):
    bias: float
    log_start_gap: float
    log_range_gap: float
    shared_names: float
    only_other_names: float


class CodeFeatures(msgspec.Struct, frozen=True):
    """What a worker's facts add to the `PlaceFeatures`."""

    other_code: float
    other_symbol: float
    same_symbol: float


class LocatedReport:
    """A report, at the locations where its code is now."""

    def __init__(self, report: ReportSummary, locations: list[Location]) -> None:
        self.report = report
        self.locations = locations
        self.weaknesses = list_weaknesses(report)
        self.is_access_flaw = is_access_flaw(report)
        self.has_leads = has_leads(report)

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.report)


class _NearestPair(msgspec.Struct, frozen=True):
    """The two citations that speak most for one place, and their log-odds before any text is read."""

    ours: Location
    theirs: Location
    odds: float


def affinity(ours: LocatedReport, theirs: LocatedReport, weights: Weights) -> float:
    """Return the weaker of the margins for one kind and for one place. Above zero, they are one problem."""
    nearest = _find_nearest_pair(ours, theirs, weights)
    if nearest is None:
        return _MIN_AFFINITY
    if nearest.odds - PLACE_THRESHOLD < _HOPELESS_MARGIN:
        return max(nearest.odds - PLACE_THRESHOLD, _MIN_AFFINITY)
    name_odds = log_odds(weights.place[_GAP_FEATURES:], _name_features(ours, theirs))
    place_margin = nearest.odds + name_odds - PLACE_THRESHOLD
    kind_margin = _kind_margin(ours, theirs, nearest, weights)
    if ours.is_access_flaw and theirs.is_access_flaw and _may_be_one_handler(nearest):
        kind_margin = max(kind_margin, _ACCESS_MARGIN)
    margin = min(kind_margin, place_margin)
    if margin <= 0:
        return margin
    # Among candidates that pass, the stronger answer breaks ties, and then the line among equal lines of code.
    strength_bonus = (kind_margin + place_margin) / 100
    line_bonus = 0.01 / (1 + abs(nearest.ours.line - nearest.theirs.line))
    return margin + strength_bonus + line_bonus


def linked_affinity(ours: LocatedReport, theirs: LocatedReport) -> float:
    """Return a margin above zero if they cite two ends of one flaw. So far apart, words alone make no one kind."""
    link = _find_link(ours, theirs)
    if link is None:
        return _MIN_AFFINITY
    return _LINK_MARGINS[link] + overlap(ours.tokens.names, theirs.tokens.names) / 10


def _find_link(ours: LocatedReport, theirs: LocatedReport) -> Link | None:
    if not (ours.has_leads or theirs.has_leads):
        return None
    are_related = relatedness(ours.weaknesses, theirs.weaknesses) >= CLOSELY_RELATED
    if are_related or (ours.is_access_flaw and theirs.is_access_flaw):
        return find_link(ours.report, theirs.report)
    return None


def _may_be_one_handler(nearest: _NearestPair) -> bool:
    """Whether they touch, or lie in one function. Handlers are short, so a few lines on there may be the next."""
    same_symbol = has_same_symbol(nearest.ours, nearest.theirs)
    return distance(nearest.ours, nearest.theirs).ranges <= 1 or bool(same_symbol)


def are_other_access_flaws(ours: LocatedReport, theirs: LocatedReport, weights: Weights) -> bool:
    """Whether they are of one kind only in that both are access flaws, as are a missing sign-in and an IDOR."""
    if not (ours.is_access_flaw and theirs.is_access_flaw):
        return False
    nearest = _find_nearest_pair(ours, theirs, weights)
    return nearest is None or _kind_margin(ours, theirs, nearest, weights) <= 0


def _kind_margin(ours: LocatedReport, theirs: LocatedReport, nearest: _NearestPair, weights: Weights) -> float:
    features = kind_features(ours, theirs)
    if ours.weaknesses and theirs.weaknesses:
        margin = log_odds(weights.kind, astuple(features)) - KIND_THRESHOLD
    else:
        margin = log_odds(weights.kind_without_cwe, astuple(features)) - KIND_THRESHOLD
        if ours.report.by_rule and theirs.report.by_rule:
            margin += _TWO_RULES_ODDS
    if margin > 0:
        return margin
    gap = distance(nearest.ours, nearest.theirs).starts
    if features.cwe_kinship >= CLOSELY_RELATED and gap <= 1:
        return _WORDLESS_MARGIN
    # A rule's words are the same everywhere, so a model's need not resemble them.
    reach = 1 if ours.report.by_rule != theirs.report.by_rule else 0
    if gap <= reach and is_special_case(ours.weaknesses, theirs.weaknesses):
        return _WORDLESS_MARGIN
    if _is_reworded(ours, theirs, nearest):
        return _WORDLESS_MARGIN
    return margin


def _is_reworded(ours: LocatedReport, theirs: LocatedReport, nearest: _NearestPair) -> bool:
    """Whether a model came back to a statement. It mostly means the same, unless CWEs or categories say otherwise."""
    if ours.report.scanner or ours.report.reviewer != theirs.report.reviewer:
        return False
    if ours.report.campaign_id == theirs.report.campaign_id or (ours.weaknesses and theirs.weaknesses):
        return False
    our_categories = {name.casefold() for name in ours.report.categories}
    their_categories = {name.casefold() for name in theirs.report.categories}
    if our_categories and their_categories and our_categories.isdisjoint(their_categories):
        return False
    if nearest.ours is not ours.locations[0] or nearest.theirs is not theirs.locations[0]:
        return False
    anchor = nearest.ours.citation.anchor
    return bool(anchor) and anchor == nearest.theirs.citation.anchor


def _find_nearest_pair(ours: LocatedReport, theirs: LocatedReport, weights: Weights) -> _NearestPair | None:
    """Return None if they cite no file in common."""
    nearest = None
    best_odds = -inf
    counted = 1 if _are_told_apart(ours, theirs) else None
    for our_rank, our_location in enumerate(ours.locations[:counted]):
        for their_rank, their_location in enumerate(theirs.locations[:counted]):
            if our_location.path != their_location.path:
                continue
            apart = distance(our_location, their_location)
            odds = log_odds(weights.place, _gap_features(apart))
            if our_rank and their_rank:
                odds += 2 * _FURTHER_CITATION_ODDS
            elif our_rank or their_rank:
                odds += _FURTHER_CITATION_ODDS
            if apart.other_code or apart.other_symbol:
                odds += _OTHER_PLACE_ODDS
            if apart.other_code or apart.other_symbol or apart.same_symbol:
                odds += log_odds(weights.code, astuple(code_features(apart)))
            if odds > best_odds:
                best_odds = odds
                nearest = _NearestPair(our_location, their_location, odds)
    return nearest


def _are_told_apart(ours: LocatedReport, theirs: LocatedReport) -> bool:
    """Whether only their first citations count, as one model chose both in one campaign.

    Its other citations are context that several flaws share, unless each report cites the other's place.
    """
    if (ours.report.reviewer, ours.report.campaign_id) != (theirs.report.reviewer, theirs.report.campaign_id):
        return False
    return not (ours.report.by_rule or (_cites_place_of(ours, theirs) and _cites_place_of(theirs, ours)))


def _cites_place_of(ours: LocatedReport, theirs: LocatedReport) -> bool:
    places = [(location.path, location.line) for location in ours.locations]
    return any((first.path, first.line) in places for first in theirs.locations[:1])


def kind_features(ours: LocatedReport, theirs: LocatedReport) -> KindFeatures:
    related = relatedness(ours.weaknesses, theirs.weaknesses)
    return KindFeatures(
        bias=1.0,
        shared_heading=overlap(ours.tokens.heading, theirs.tokens.heading),
        shared_words=overlap(ours.tokens.words, theirs.tokens.words),
        shared_names=overlap(ours.tokens.names, theirs.tokens.names),
        same_cwe=1.0 if related == 1 else 0.0,
        cwe_kinship=related,
    )


def place_features(ours: LocatedReport, theirs: LocatedReport) -> PlaceFeatures:
    """Return the features of two reports' first citations, for fitting the weights."""
    apart = distance(ours.locations[0], theirs.locations[0])
    return PlaceFeatures(*_gap_features(apart), *_name_features(ours, theirs))


def code_features(apart: Distance) -> CodeFeatures:
    return CodeFeatures(apart.other_code, apart.other_symbol, apart.same_symbol)


def _gap_features(apart: Distance) -> tuple[float, float, float]:
    """Return `bias`, `log_start_gap` and `log_range_gap`."""
    return 1.0, log1p(apart.starts), log1p(apart.ranges)


def _name_features(ours: LocatedReport, theirs: LocatedReport) -> tuple[float, float]:
    """Return `shared_names` and `only_other_names`."""
    our_names = ours.tokens.names
    their_names = theirs.tokens.names
    shared_names = overlap(our_names, their_names)
    only_other_names = 1.0 if our_names and their_names and not shared_names else 0.0
    return shared_names, only_other_names


def explain(ours: LocatedReport, theirs: LocatedReport, weights: Weights) -> str:
    """Say why two reports are one problem, such as "same line, related weakness, both name get_user"."""
    parts = []
    nearest = _find_nearest_pair(ours, theirs, weights)
    link = _find_link(ours, theirs)
    if link and affinity(ours, theirs, weights) <= 0:
        parts.append(_LINK_REASONS[link])
    elif nearest:
        parts.append(_describe_distance(nearest.ours, nearest.theirs))
    features = kind_features(ours, theirs)
    are_related = features.cwe_kinship >= _WORTH_MENTIONING or is_special_case(ours.weaknesses, theirs.weaknesses)
    share_words = features.shared_words >= _WORTH_MENTIONING
    if ours.is_access_flaw and theirs.is_access_flaw and not features.same_cwe:
        are_related = True
        parts.append("both about access control")
    elif are_related:
        parts.append("same weakness" if features.same_cwe else "related weakness")
    if not share_words and nearest and _is_reworded(ours, theirs, nearest):
        parts.append("the same model in other words")
    elif share_words or not are_related:
        parts.append("similar wording")
    shared_names = ours.tokens.names & theirs.tokens.names
    if shared_names:
        longest = max(sorted(shared_names), key=len)
        parts.append(f"both name {longest[:_MAX_NAME_LENGTH]}")
    return ", ".join(parts)


def _describe_distance(ours: Location, theirs: Location) -> str:
    if not (ours.line and theirs.line):
        return "same file"
    if ours.line == theirs.line:
        return "same line"
    if is_moved_code(ours, theirs):
        return "same code"
    if is_one_statement(ours, theirs):
        return "same statement"
    if has_data_flow(ours, theirs):
        return "one line sets what the other uses"
    if ours.line <= theirs.end and theirs.line <= ours.end:
        return "overlapping lines"
    gap = abs(ours.line - theirs.line)
    apart = "1 line apart" if gap == 1 else f"{gap} lines apart"
    return f"{apart} in one function" if has_same_symbol(ours, theirs) else apart
