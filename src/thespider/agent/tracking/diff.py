"""Diffing two versions of a file by their statements."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from thespider.agent.source.anchors import Outline

MAX_DIFF_CELLS = 2 * 10**9  # beyond this, a diff that needs less memory


def align(old: Outline, new: Outline) -> tuple[dict[int, int], dict[int, int]]:
    """Two diffs of statements, each from the position of an old one to its position in the new file.

    The first also compares scopes, which tell identical lines apart. The second adds moved and renamed functions.
    """
    numbers: dict[object, int] = {}

    def diff(was: Sequence[int], now: Sequence[int], key: Callable[[Outline, int], object]) -> dict[int, int]:
        keys = [
            [numbers.setdefault(key(side, at), len(numbers)) for at in ats] for side, ats in ((old, was), (new, now))
        ]
        blocks = (LCSseq if len(was) * len(now) <= MAX_DIFF_CELLS else Levenshtein).editops(*keys).as_matching_blocks()
        return {was[block.a + step]: now[block.b + step] for block in blocks for step in range(block.size)}

    def with_scope(side: Outline, at: int) -> object:
        return side.runs[at][0], side.context(side.runs[at][1][0]).scope

    kept = in_order = diff(range(len(old.runs)), range(len(new.runs)), with_scope)
    for key in (with_scope, lambda side, at: side.runs[at][0]):
        rest = set(range(len(old.runs))) - kept.keys(), set(range(len(new.runs))) - set(kept.values())
        kept = kept | diff(sorted(rest[0]), sorted(rest[1]), key)
    return in_order, kept
