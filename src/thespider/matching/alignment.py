"""Pairing equal results of two scans of a file by their lines alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from thespider.matching.gists import Finding, Gist
from thespider.wire.reports import Citation

_VOTING_REACH = 8  # how many equal results may have come or gone before one


@dataclass(slots=True, eq=False)
class Result:
    gist: Gist
    cited: Citation
    line: int  # for an earlier result, where its code was last known to be
    finding: Finding | None = None
    reason: str | None = None  # set once it is paired


Pairs = list[tuple[Result, Result]]


class Shifts:
    """How far the lines of a file have moved, as seen at the results that are already paired."""

    def __init__(self) -> None:
        self.seen: list[tuple[int, int]] = []
        self.in_order = True
        self.overall: int | None = None

    def learn(self, old: Result, new: Result) -> None:
        self.seen.append((old.line, new.line - old.line))
        self.in_order = False

    def guess(self, alike: list[tuple[list[Result], list[Result]]]) -> None:
        """With no paired result to go by, take the shift that explains most of the equal ones."""
        if self.seen or self.overall is not None:
            return
        votes: Counter[int] = Counter()
        for olds, news in alike:
            lines = sorted(new.line for new in news)
            for rank, line in enumerate(sorted(old.line for old in olds)):
                votes.update(new - line for new in lines[max(0, rank - _VOTING_REACH) : rank + _VOTING_REACH + 1])
        self.overall = max(votes, key=lambda shift: (votes[shift], -abs(shift)))

    def expected(self, old: Result) -> int:
        if not self.seen:
            return old.line + (self.overall or 0)
        if not self.in_order:
            self.seen.sort()
            self.in_order = True
        after = bisect_left(self.seen, (old.line,))
        return old.line + min(self.seen[max(0, after - 1) : after + 1], key=lambda at: abs(at[0] - old.line))[1]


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
    ranks: defaultdict[int, list[int]] = defaultdict(list)
    for rank in reversed(range(len(news))):
        ranks[news[rank].line].append(rank)
    fixed = [(-1, -1)]
    for old_rank, old in enumerate(olds):
        if (there := ranks.get(shifts.expected(old))) and there[-1] > fixed[-1][1]:
            fixed.append((old_rank, there.pop()))
    pairs = [(olds[old_rank], news[new_rank]) for old_rank, new_rank in fixed[1:]]
    for (old_start, new_start), (old_end, new_end) in pairwise([*fixed, (len(olds), len(news))]):
        pairs += _between(olds[old_start + 1 : old_end], news[new_start + 1 : new_end], shifts)
    if len(olds) == len(news) > len(pairs):
        # On neighbouring lines a fixed point can be chance. Keep the order instead, if that takes fewer edits.
        in_turn = list(zip(olds, news, strict=True))
        errors = [0, *(new.line - shifts.expected(old) for old, new in in_turn)]
        if sum(one != other for one, other in pairwise(errors)) < 2 * (len(olds) - len(pairs)):
            return in_turn
    return pairs


def _between(olds: Sequence[Result], news: Sequence[Result], shifts: Shifts) -> Iterator[tuple[Result, Result]]:
    """Pair in turn. While one side has more left, pass over its next if the one after that is nearer."""

    def distance(old_rank: int, new_rank: int) -> int:
        return abs(shifts.expected(olds[old_rank]) - news[new_rank].line)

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
