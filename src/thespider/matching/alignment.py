"""Pairing equal results of two scans of a file by their lines alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise

import msgspec

from thespider.matching.identity import strip_layout
from thespider.matching.types import Finding, ReportSummary
from thespider.schemas.reports import Citation

_VOTING_REACH = 8  # how many equal results may have come or gone before one


class Result(msgspec.Struct, eq=False):
    """A report of the batch or of an earlier scan, while the two are being paired."""

    report: ReportSummary
    citation: Citation
    line: int  # for an earlier result, where its code was last known to be
    finding: Finding | None = None
    reason: str | None = None  # set once it is paired


Pairs = list[tuple[Result, Result]]  # an earlier result, and the new one that repeats it


class LineShifts:
    """How far the lines of a file have moved between two scans. Most files never ask, so it is worked out late."""

    def __init__(self, olds: list[Result], news: list[Result]) -> None:
        self._olds = olds
        self._news = news

    def predict_lines(self, old: Result) -> list[int]:
        """Return its new line if it moved as the nearest landmark did, and as the landmark on its other side did."""
        if not self.landmarks:
            return [old.line + self._commonest_shift]
        after = bisect_left(self.landmarks, (old.line,))
        around = self.landmarks[max(0, after - 1) : after + 1]
        around.sort(key=lambda landmark: abs(landmark[0] - old.line))
        return [old.line + shift for _, shift in around]

    @cached_property
    def landmarks(self) -> list[tuple[int, int]]:
        """The old line and the shift of each result, and each pair of neighbours, that occurs once in both scans."""
        new_patterns = _find_patterns(self._news)
        landmarks = set()
        for pattern, old_occurrences in _find_patterns(self._olds).items():
            new_occurrences = new_patterns.get(pattern, ())
            if len(old_occurrences) == 1 and len(new_occurrences) == 1:
                old_lines = old_occurrences[0]
                shift = new_occurrences[0][0] - old_lines[0]
                for line in old_lines:
                    landmarks.add((line, shift))
        # Where two patterns disagree about a line, one of them is chance.
        shift_counts = Counter(line for line, _ in landmarks)
        return sorted((line, shift) for line, shift in landmarks if shift_counts[line] == 1)

    @cached_property
    def _commonest_shift(self) -> int:
        votes = Counter({0: 0})
        new_lines = sorted(new.line for new in self._news)
        old_lines = sorted(old.line for old in self._olds)
        for rank, old_line in enumerate(old_lines):
            candidates = new_lines[max(0, rank - _VOTING_REACH) : rank + _VOTING_REACH + 1]
            votes.update(new_line - old_line for new_line in candidates)
        return max(votes, key=lambda shift: (votes[shift], -abs(shift)))


def _find_patterns(results: list[Result]) -> dict[Hashable, list[tuple[int, ...]]]:
    """Return the lines at which each result, and each pair of neighbours with its spacing, occurs."""
    ordered = sorted(results, key=_file_order)
    lines = [result.line for result in ordered]
    texts = [(result.report.rule, result.report.text, strip_layout(result.citation.quote)) for result in ordered]
    patterns: defaultdict[Hashable, list[tuple[int, ...]]] = defaultdict(list)
    for text, line in zip(texts, lines, strict=True):
        patterns[text].append((line,))
    for neighbours, (line, next_line) in zip(pairwise(texts), pairwise(lines), strict=True):
        patterns[neighbours, next_line - line].append((line, next_line))
    return patterns


def pair_by_lines(olds: list[Result], news: list[Result], shifts: LineShifts) -> Pairs:
    """Pair results that only their lines tell apart. Findings whose code is still there, and recent ones, go first."""
    pairs: Pairs = []
    news = sorted(news, key=_file_order)
    for _, tier in groupby(sorted(olds, key=_staleness), _staleness):
        pairs += _align(sorted(tier, key=_file_order), news, shifts)
        taken = {new for _, new in pairs}
        news = [new for new in news if new not in taken]
    return pairs


def _staleness(old: Result) -> tuple[bool, int]:
    return bool(old.finding and old.finding.changed), -old.report.campaign_id


def _file_order(result: Result) -> tuple[int, str, str]:
    return result.line, result.report.title, result.report.text


def _align(olds: list[Result], news: list[Result], shifts: LineShifts) -> Pairs:
    """Pair as a diff does: results on their predicted lines are fixed points, and those between two pair in order."""
    fixed_points = _find_fixed_points(olds, news, shifts)
    pairs = list(fixed_points.items())
    new_stretches = _split_at_fixed_points(news, set(fixed_points.values()))
    for old_point, old_stretch in _split_at_fixed_points(olds, fixed_points).items():
        new_point = fixed_points[old_point] if old_point else None
        pairs += _pair_in_order(old_stretch, new_stretches.get(new_point, ()), shifts)
    if len(olds) == len(news) and len(pairs) < len(olds):
        # On neighbouring lines a fixed point can be chance. Keep the order instead, if that takes fewer edits.
        in_order = list(zip(olds, news, strict=True))
        unpaired = 2 * (len(olds) - len(pairs))
        if _count_edits(in_order, shifts) < unpaired:
            return in_order
    return pairs


def _find_fixed_points(olds: list[Result], news: list[Result], shifts: LineShifts) -> dict[Result, Result]:
    """Pair earlier results with those on their predicted lines: by the nearest landmark first, then by the other."""
    news_by_line: defaultdict[int, list[Result]] = defaultdict(list)
    for new in reversed(news):
        news_by_line[new.line].append(new)
    fixed_points: dict[Result, Result] = {}
    for prediction in (0, -1):
        for old in olds:
            if old in fixed_points:
                continue
            candidates = news_by_line.get(shifts.predict_lines(old)[prediction])
            if candidates:
                fixed_points[old] = candidates.pop()
    return fixed_points


def _count_edits(pairs: Pairs, shifts: LineShifts) -> int:
    """Count the places where lines must have been added or removed, beyond what the landmarks show."""
    errors = [new.line - shifts.predict_lines(old)[0] for old, new in pairs]
    return sum(1 for previous, error in pairwise([0, *errors]) if error != previous)


def _split_at_fixed_points(results: list[Result], fixed_points: Container[Result]) -> dict[Result | None, list[Result]]:
    """Group the results that are no fixed points by the fixed point before them."""
    stretches: defaultdict[Result | None, list[Result]] = defaultdict(list)
    last_point = None
    for result in results:
        if result in fixed_points:
            last_point = result
        else:
            stretches[last_point].append(result)
    return stretches


def _pair_in_order(
    olds: Sequence[Result], news: Sequence[Result], shifts: LineShifts
) -> Iterator[tuple[Result, Result]]:
    """Pair in order. While one side has more left, pass over its next if the one after that is nearer."""

    def distance(old_index: int, new_index: int) -> int:
        return abs(shifts.predict_lines(olds[old_index])[0] - news[new_index].line)

    old_index = 0
    new_index = 0
    while old_index < len(olds) and new_index < len(news):
        olds_left = len(olds) - old_index
        news_left = len(news) - new_index
        if olds_left > news_left and distance(old_index + 1, new_index) < distance(old_index, new_index):
            old_index += 1
        elif news_left > olds_left and distance(old_index, new_index + 1) < distance(old_index, new_index):
            new_index += 1
        else:
            yield olds[old_index], news[new_index]
            old_index += 1
            new_index += 1
