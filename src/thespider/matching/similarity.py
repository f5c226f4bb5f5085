"""Whether two reports describe one problem: they must be of one kind, and at one place."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, log1p
from typing import NamedTuple

from thespider.matching.cwe import CLOSE_KIN, kinship, weaknesses
from thespider.matching.locations import Distance, Spot, distance, flows, moved, one_statement, same_symbol
from thespider.matching.tokens import Wording, overlap, wording
from thespider.matching.types import ReportSummary
from thespider.matching.weights import Weights, log_odds

# The log-odds at which two reports join. They are below zero because the fit counts every pair of reports in a file,
# whereas a report only ever joins its best candidate, and reviewers that report both of two problems keep them apart.
KIND_BAR = -2.0
PLACE_BAR = -3.0
# Set by judgement, since the data for the fit has no source code and one citation a report.
_OTHER_CODE_ODDS, _OTHER_SYMBOL_ODDS = -2.7, -3.0
_FURTHER_CITATION_ODDS = -4.0  # for each side that cites the place only in passing
_TWO_RULES_ODDS = -1.0  # with no CWE: checks of one resource share its name, whatever each of them checks
_WORDLESS_MARGIN = 0.01  # of one kind despite their words; a report that shares those too goes first
_HOPELESS = -4.0  # a place this far below its bar is not worth reading the text for


class KindFeatures(NamedTuple):
    bias: float
    shared_heading: float
    shared_words: float
    shared_names: float
    same_cwe: float
    cwe_kinship: float


class PlaceFeatures(NamedTuple):
    bias: float
    log_start_gap: float
    log_range_gap: float
    shared_names: float
    only_other_names: float


@dataclass(eq=False)
class Account:
    """A report, at the spots where its code is now."""

    gist: ReportSummary
    spots: list[Spot]

    @cached_property
    def wording(self) -> Wording:
        return wording(self.gist)

    @cached_property
    def weaknesses(self) -> tuple[str, ...]:
        return weaknesses(self.gist)


def affinity(ours: Account, theirs: Account, weights: Weights) -> float:
    """Above zero if they are one problem: the margin of the weaker of the two answers."""
    nearness, spot, other = nearest(ours, theirs, weights)
    if spot is None or other is None or nearness - PLACE_BAR < _HOPELESS:
        return max(nearness - PLACE_BAR, 3 * _HOPELESS)
    place = nearness + log_odds(weights.place[3:], _naming(ours, theirs)) - PLACE_BAR
    features = kind_features(ours, theirs)
    if ours.weaknesses and theirs.weaknesses:
        kind = log_odds(weights.kind, features) - KIND_BAR
    else:
        two_rules = ours.gist.by_rule and theirs.gist.by_rule
        kind = log_odds(weights.kind_without_cwe, features) - KIND_BAR + _TWO_RULES_ODDS * two_rules
    if kind <= 0:
        akin = features.cwe_kinship >= CLOSE_KIN and distance(spot, other).starts <= 1
        kind = _WORDLESS_MARGIN if akin or _is_reworded(ours, theirs, spot, other) else kind
    margin = min(kind, place)
    # Among candidates that pass, the stronger answer breaks ties, and then the line among equal lines of code.
    return margin + (kind + place) / 100 + 0.01 / (1 + abs(spot.line - other.line)) if margin > 0 else margin


def _is_reworded(ours: Account, theirs: Account, spot: Spot, other: Spot) -> bool:
    """A model that comes back to a statement mostly means the same, unless its CWEs or categories say otherwise."""
    one, two = ours.gist, theirs.gist
    if one.reviewer != two.reviewer or one.campaign_id == two.campaign_id or one.scanner:
        return False
    categories, others = ({name.casefold() for name in gist.categories} for gist in (one, two))
    if (ours.weaknesses and theirs.weaknesses) or (categories and others and categories.isdisjoint(others)):
        return False
    are_first = spot is ours.spots[0] and other is theirs.spots[0]
    return are_first and bool(spot.cited.anchor) and spot.cited.anchor == other.cited.anchor


def nearest(ours: Account, theirs: Account, weights: Weights) -> tuple[float, Spot | None, Spot | None]:
    """The two citations that speak most for one place, and their log-odds before any text is read."""
    best: tuple[float, Spot | None, Spot | None] = (-inf, None, None)
    for rank, spot in enumerate(ours.spots):
        for other_rank, other in enumerate(theirs.spots):
            if spot.path != other.path:
                continue
            apart = distance(spot, other)
            odds = log_odds(weights.place, _gaps(apart)) + _FURTHER_CITATION_ODDS * (bool(rank) + bool(other_rank))
            odds += _OTHER_CODE_ODDS * apart.other_code + _OTHER_SYMBOL_ODDS * apart.other_symbol
            if odds > best[0]:
                best = odds, spot, other
    return best


def kind_features(ours: Account, theirs: Account) -> KindFeatures:
    one, other = ours.wording, theirs.wording
    related = kinship(ours.weaknesses, theirs.weaknesses)
    return KindFeatures(
        1.0,
        overlap(one.heading, other.heading),
        overlap(one.words, other.words),
        overlap(one.names, other.names),
        related == 1,
        related,
    )


def place_features(ours: Account, theirs: Account) -> PlaceFeatures:
    return PlaceFeatures(*_gaps(distance(ours.spots[0], theirs.spots[0])), *_naming(ours, theirs))


def _gaps(apart: Distance) -> tuple[float, float, float]:
    return 1.0, log1p(apart.starts), log1p(apart.ranges)


def _naming(ours: Account, theirs: Account) -> tuple[float, float]:
    one, other = ours.wording.names, theirs.wording.names
    shared = overlap(one, other)
    return shared, bool(one and other and not shared)


def explain(ours: Account, theirs: Account, weights: Weights) -> str:
    """Such as "same line, related weakness, both name get_user"."""
    _, spot, other = nearest(ours, theirs, weights)
    parts = [_where(spot, other)] if spot and other else []
    kind = kind_features(ours, theirs)
    if kind.cwe_kinship >= 0.3:
        parts.append("same weakness" if kind.same_cwe else "related weakness")
    if kind.shared_words < 0.3 and spot and other and _is_reworded(ours, theirs, spot, other):
        parts.append("the same model in other words")
    elif kind.shared_words >= 0.3 or kind.cwe_kinship < 0.3:
        parts.append("similar wording")
    if names := ours.wording.names & theirs.wording.names:
        parts.append(f"both name {max(sorted(names), key=len)[:60]}")
    return ", ".join(parts)


def _where(ours: Spot, theirs: Spot) -> str:
    if not (ours.line and theirs.line):
        return "same file"
    if not (apart := abs(ours.line - theirs.line)):
        return "same line"
    if moved(ours, theirs):
        return "same code"
    if one_statement(ours, theirs):
        return "same statement"
    if flows(ours, theirs):
        return "one line sets what the other uses"
    if ours.line <= theirs.end and theirs.line <= ours.end:
        return "overlapping lines"
    return f"{apart} line{'s' * (apart > 1)} apart" + " in one function" * bool(same_symbol(ours, theirs))
