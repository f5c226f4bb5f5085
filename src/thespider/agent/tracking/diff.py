"""Diffing two versions of a file by their statements."""

from collections.abc import Callable, Hashable, Sequence

import msgspec
from rapidfuzz.distance import LCSseq, Levenshtein

from thespider.agent.source.anchors import Outline, Span

MAX_DIFF_CELLS = 2 * 10**9  # beyond this, a diff that needs less memory


class Alignment(msgspec.Struct, frozen=True):
    """Two diffs, each from the index of an old span to its index in the new file."""

    in_order: dict[int, int]  # it also compares scopes, which tell identical lines apart
    with_moves: dict[int, int]  # the same, and moved and renamed functions too


_Key = Callable[[Outline, Span], Hashable]


def align(old: Outline, new: Outline) -> Alignment:
    old_indexes = range(len(old.spans))
    new_indexes = range(len(new.spans))
    in_order = _diff(old, old_indexes, new, new_indexes, _anchor_and_scope)
    with_moves = dict(in_order)
    for key in (_anchor_and_scope, _anchor):
        taken = set(with_moves.values())
        old_rest = [index for index in old_indexes if index not in with_moves]
        new_rest = [index for index in new_indexes if index not in taken]
        with_moves |= _diff(old, old_rest, new, new_rest, key)
    return Alignment(in_order, with_moves)


def _anchor_and_scope(outline: Outline, span: Span) -> Hashable:
    return span.anchor, outline.scope(span.lines.start)


def _anchor(outline: Outline, span: Span) -> Hashable:
    return span.anchor


def _diff(
    old: Outline, old_indexes: Sequence[int], new: Outline, new_indexes: Sequence[int], key: _Key
) -> dict[int, int]:
    """Pair those spans of two files whose keys are equal, keeping their order."""
    numbers: dict[Hashable, int] = {}

    def number_spans(outline: Outline, indexes: Sequence[int]) -> list[int]:
        return [numbers.setdefault(key(outline, outline.spans[index]), len(numbers)) for index in indexes]

    algorithm = LCSseq if len(old_indexes) * len(new_indexes) <= MAX_DIFF_CELLS else Levenshtein
    edits = algorithm.editops(number_spans(old, old_indexes), number_spans(new, new_indexes))
    pairs = {}
    for block in edits.as_matching_blocks():
        for offset in range(block.size):
            pairs[old_indexes[block.a + offset]] = new_indexes[block.b + offset]
    return pairs
