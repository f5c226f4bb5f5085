"""Pairing equal results of two scans of a file by their lines alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from thespider.matching.locations import bare
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

_VOTING_REACH = 8  # how many equal results may have come or gone before one


@dataclass(slots=True, eq=False)
class Result:
    gist: ReportSummary
    cited: Citation
    line: int  # for an earlier result, where its code was last known to be
    finding: Finding | None = None
    reason: str | None = None  # set once it is paired


Pairs = list[tuple[Result, Result]]


class Shifts:
    """How far the lines of a file have moved between two scans. Most files never ask, so it is worked out late."""

    def __init__(self, earlier: list[Result], fresh: list[Result]) -> None:
        self._earlier, self._fresh = earlier, fresh

    def expected(self, old: Result) -> list[int]:
        """Its new line if it moved as the nearest landmark did, and as the landmark on its other side did."""
        if not self.landmarks:
            return [old.line + self._commonest_shift]
        after = bisect_left(self.landmarks, (old.line,))
        around = sorted(self.landmarks[max(0, after - 1) : after + 1], key=lambda mark: abs(mark[0] - old.line))
        return [old.line + shift for _, shift in around]

    @cached_property
    def landmarks(self) -> list[tuple[int, int]]:
        """Old lines and their shifts: of results, and pairs of neighbours, that occur once in both scans."""
        olds, news = _patterns(self._earlier), _patterns(self._fresh)
        marks = {
            (line, there[0][0] - here[0][0])
            for pattern, here in olds.items()
            if len(here) == 1 and len(there := news.get(pattern, [])) == 1
            for line in here[0]
        }
        # Where two patterns disagree about a line, one of them is chance.
        claims = Counter(line for line, _ in marks)
        return sorted(mark for mark in marks if claims[mark[0]] == 1)

    @cached_property
    def _commonest_shift(self) -> int:
        votes = Counter({0: 0})
        lines = sorted(new.line for new in self._fresh)
        for rank, line in enumerate(sorted(old.line for old in self._earlier)):
            votes.update(new - line for new in lines[max(0, rank - _VOTING_REACH) : rank + _VOTING_REACH + 1])
        return max(votes, key=lambda shift: (votes[shift], -abs(shift)))


def _patterns(results: list[Result]) -> dict[Hashable, list[tuple[int, ...]]]:
    """The lines at which each result, and each pair of neighbours with its spacing, occurs."""
    ordered = sorted(results, key=_order)
    lines = [result.line for result in ordered]
    texts = [(result.gist.rule, result.gist.text, bare(result.cited.quote)) for result in ordered]
    steps = [later - line for line, later in pairwise(lines)]
    patterns: defaultdict[Hashable, list[tuple[int, ...]]] = defaultdict(list)
    for length in (1, 2):
        for start in range(len(ordered) - length + 1):
            stop = start + length
            patterns[*texts[start:stop], *steps[start : stop - 1]].append(tuple(lines[start:stop]))
    return patterns


def pair_equals(olds: list[Result], news: list[Result], shifts: Shifts) -> Pairs:
    """Pair results that only their lines tell apart. Findings whose code is still there, and recent ones, go first."""

    def staleness(old: Result) -> tuple[bool, int]:
        return bool(old.finding and old.finding.changed), -old.gist.campaign_id

    pairs: Pairs = []
    news = sorted(news, key=_order)
    for _, tier in groupby(sorted(olds, key=staleness), staleness):
        pairs += _align(sorted(tier, key=_order), news, shifts)
        taken = {new for _, new in pairs}
        news = [new for new in news if new not in taken]
    return pairs


def _order(result: Result) -> tuple[int, str, str]:
    return result.line, result.gist.title, result.gist.text


def _align(olds: list[Result], news: list[Result], shifts: Shifts) -> Pairs:
    """As a diff does: results on their expected lines are fixed points, and those between two are paired in turn."""
    waiting: defaultdict[int, list[Result]] = defaultdict(list)
    for new in reversed(news):
        waiting[new.line].append(new)
    partners: dict[Result, Result] = {}
    for choice in (0, -1):
        for old in olds:
            if old not in partners and (there := waiting.get(shifts.expected(old)[choice])):
                partners[old] = there.pop()
    pairs = list(partners.items())
    stretches = _stretches(news, set(partners.values()))
    for fixed, stretch in _stretches(olds, partners).items():
        pairs += _between(stretch, stretches.get(partners[fixed] if fixed else None, ()), shifts)
    if len(olds) == len(news) > len(pairs):
        # On neighbouring lines a fixed point can be chance. Keep the order instead, if that takes fewer edits.
        in_turn = list(zip(olds, news, strict=True))
        errors = [0, *(new.line - shifts.expected(old)[0] for old, new in in_turn)]
        if sum(one != other for one, other in pairwise(errors)) < 2 * (len(olds) - len(pairs)):
            return in_turn
    return pairs


def _stretches(results: list[Result], fixed: Container[Result]) -> dict[Result | None, list[Result]]:
    """The results that are no fixed points, by the fixed point before them."""
    stretches: defaultdict[Result | None, list[Result]] = defaultdict(list)
    last = None
    for result in results:
        if result in fixed:
            last = result
        else:
            stretches[last].append(result)
    return stretches


def _between(olds: Sequence[Result], news: Sequence[Result], shifts: Shifts) -> Iterator[tuple[Result, Result]]:
    """Pair in turn. While one side has more left, pass over its next if the one after that is nearer."""

    def distance(old_rank: int, new_rank: int) -> int:
        return abs(shifts.expected(olds[old_rank])[0] - news[new_rank].line)

    old = new = 0
    while old < len(olds) and new < len(news):
        spare = (len(olds) - old) - (len(news) - new)
        if spare > 0 and distance(old + 1, new) < distance(old, new):
            old += 1
        elif spare < 0 and distance(old, new + 1) < distance(old, new):
            new += 1
        else:
            yield olds[old], news[new]
            old, new = old + 1, new + 1
