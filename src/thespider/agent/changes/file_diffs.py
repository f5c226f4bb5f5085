"""The lines that differ between two snapshots. It needs no git, so every worker gets the same diff."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import msgspec
from rapidfuzz.distance import Indel

from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.encodings import split_lines

_MAX_CELLS = 10**9  # beyond this, all between the first and the last difference is one edit
_COMMON_LINE = 5  # a line that more of the deleted files have says nothing about a rename


class Edit(msgspec.Struct, frozen=True):
    """Lines of the base that other lines replace. They count from 1, and an empty range lies before its start."""

    old: range
    new: range


class FileDiff:
    def __init__(self, base: Snapshot, old_path: str | None, head: Snapshot, path: str | None) -> None:
        self.old_path = old_path  # None for a new file
        self.path = path  # None for a deleted one
        self._base = base
        self._head = head

    @cached_property
    def old_lines(self) -> list[str]:
        return split_lines(self._base.read(self.old_path)) if self.old_path else []

    @cached_property
    def new_lines(self) -> list[str]:
        return split_lines(self._head.read(self.path)) if self.path else []

    @cached_property
    def edits(self) -> list[Edit]:
        return find_edits(self.old_lines, self.new_lines)

    def line_at_base(self, line: int) -> int | None:
        """Return the number that a line of the head had at the base, or None if it is new."""
        shift = 0
        for edit in self.edits:
            if line in edit.new:
                return None
            if edit.new.stop <= line:
                shift = edit.old.stop - edit.new.stop
        return line + shift


def find_edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    skipped = _count_equal(old, new)
    old, new = old[skipped:], new[skipped:]
    tail = _count_equal(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    matches = []
    if len(old) * len(new) <= _MAX_CELLS:
        numbers: dict[str, int] = {}
        old_numbers, new_numbers = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
        blocks = Indel.editops(old_numbers, new_numbers).as_matching_blocks()
        matches = [(block.a, block.b, block.size) for block in blocks if block.size]
    edits = []
    old_start = new_start = 0
    first = skipped + 1
    for old_stop, new_stop, size in [*matches, (len(old), len(new), 0)]:
        if old_stop > old_start or new_stop > new_start:
            edits.append(Edit(range(first + old_start, first + old_stop), range(first + new_start, first + new_stop)))
        old_start, new_start = old_stop + size, new_stop + size
    return edits


def _count_equal(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def diff_snapshots(base: Snapshot, head: Snapshot) -> list[FileDiff]:
    """List the files that differ, less generated ones. One that moves into the application is new to it."""
    old = {path: file for path, file in base.files.items() if not file.generated}
    new = {path: file for path, file in head.files.items() if not file.generated}
    deleted = sorted(old.keys() - new.keys())
    old_paths = _find_renames(base, deleted, head, sorted(new.keys() - old.keys()))
    old_paths |= {path: path for path in new.keys() & old.keys()}
    old_paths = {path: was for path, was in old_paths.items() if old[was].ships or not new[path].ships}
    diffs = [
        FileDiff(base, old_paths.get(path), head, path)
        for path in sorted(new)
        if old_paths.get(path) != path or old[path].blob != new[path].blob
    ]
    renamed = set(old_paths.values())
    return diffs + [FileDiff(base, path, head, None) for path in deleted if path not in renamed]


def _find_renames(base: Snapshot, deleted: list[str], head: Snapshot, added: list[str]) -> dict[str, str]:
    """Map added files to deleted ones that have most of their lines, each at most once."""
    if not (deleted and added):
        return {}
    sizes = {}
    holders = defaultdict(list)
    for path in deleted:
        lines = set(base.read(path).splitlines())
        sizes[path] = len(lines)
        for line in lines:
            holders[line].append(path)
    renames = {}
    for path in added:
        lines = set(head.read(path).splitlines())
        shared = Counter(old for line in sorted(lines) if len(holders[line]) <= _COMMON_LINE for old in holders[line])
        for old_path, count in shared.most_common(1):
            if old_path in sizes and 2 * count > max(len(lines), sizes[old_path]):
                renames[path] = old_path
                del sizes[old_path]
    return renames
