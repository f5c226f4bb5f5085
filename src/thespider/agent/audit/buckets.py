"""Grouping files into reviews.

Files stand in a row by their paths, except that one with a leader stands right behind it. Neighbours are joined while
they fit the budget, the most closely related first. Which pair comes first depends on names alone, so an edit seldom
moves a cut, and then only one close by.
"""

import hashlib
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from posixpath import commonpath

import msgspec

from thespider.agent.runners.scanners.base import SLICE_BYTES
from thespider.agent.snapshot.skip_rules import compile_patterns
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.paths import parent_folders
from thespider.client import config
from thespider.schemas.plans import FilePart

OVERLAP_LINES = 20

FindLeaders = Callable[[], Mapping[str, str]]  # for a file that should be read with another, that one
_Place = tuple[str, ...]  # folders, "", a stem and a name; then the followers that lead to the file


class Budget(msgspec.Struct, frozen=True):
    size: int
    files: int
    splits_files: bool
    stretch: float = 1  # so many budgets make one bucket, if that holds everything

    def holds(self, size: int, files: int, times: float = 1) -> bool:
        return size <= self.size * times and files <= self.files * times


# A small application is read at once. A large one is cut finer, so that an edit reruns little.
MODEL_BUDGET = Budget(150_000, 120, splits_files=True, stretch=2)
_SMALL_MODEL_BUDGET = Budget(120_000, 40, splits_files=True)
# A scanner costs more to start than to feed, and needs whole files.
SCANNER_BUDGET = Budget(SLICE_BYTES, 400, splits_files=False)
_UNLIMITED = Budget(sys.maxsize, sys.maxsize, splits_files=False)


class Bucket(msgspec.Struct, frozen=True):
    code: str
    parts: list[FilePart]
    size: int


def choose_model_budget(model: config.Model) -> Budget:
    if model.slice_kb is not msgspec.UNSET:
        return Budget(model.slice_kb * 1000, MODEL_BUDGET.files, splits_files=True)
    may_be_small = model.inline or model.base_url or model.code.startswith("ollama/")
    return _SMALL_MODEL_BUDGET if may_be_small else MODEL_BUDGET


def make_buckets(
    snapshot: Snapshot,
    paths: Sequence[str],
    budget: Budget,
    named: Sequence[config.Bucket] = (),
    find_leaders: FindLeaders = dict,
) -> list[Bucket]:
    """Group the files. The buckets of one folder, or of one `[[bucket]]` table, share its code."""
    buckets: list[Bucket] = []
    root = snapshot.manifest.root
    for table in named:
        spec = compile_patterns(table.paths)
        own = {path for path in paths if spec.match_file(path.removeprefix(root))}
        buckets += _split(snapshot, sorted(own), budget, table.code, find_leaders)
        paths = [path for path in paths if path not in own]
    buckets += _split(snapshot, paths, budget, None, find_leaders)
    return buckets


def make_single_bucket(snapshot: Snapshot, paths: Sequence[str]) -> list[Bucket]:
    """Put all the files in one bucket, if there are any."""
    return make_buckets(snapshot, paths, _UNLIMITED)


def _split(
    snapshot: Snapshot, paths: Sequence[str], budget: Budget, code: str | None, find_leaders: FindLeaders
) -> Iterator[Bucket]:
    sizes = {path: snapshot.files[path].size for path in paths}
    if budget.holds(sum(sizes.values()), len(paths), budget.stretch):
        if paths:
            yield _make_bucket(snapshot, paths, code or _common_folder(paths))
        return
    leaders = find_leaders()
    places = {}
    for path in paths:
        if sizes[path] <= budget.size or not budget.splits_files:
            places[path] = _find_place(path, leaders)
        else:
            yield from _split_file(snapshot, path, budget, code or _common_folder([path]))
    for group in _join_neighbours(places, sizes, budget):
        yield _make_bucket(snapshot, group, code or _main_folder(group, leaders, sizes))


def _make_bucket(snapshot: Snapshot, paths: Sequence[str], code: str) -> Bucket:
    parts = [FilePart(path=path, blob=snapshot.files[path].blob) for path in sorted(paths)]
    return Bucket(code, parts, sum(snapshot.files[path].size for path in paths))


def _find_place(path: str, leaders: Mapping[str, str]) -> _Place:
    if path in leaders:
        return (*_find_place(leaders[path], leaders), path)
    *folders, name = path.split("/")
    # The stem keeps `user.c`, `user.h` and `user.test.c` together.
    return (*folders, "", name.partition(".")[0], name)


def _join_neighbours(places: Mapping[str, _Place], sizes: Mapping[str, int], budget: Budget) -> Iterator[list[str]]:
    row = sorted(places, key=places.__getitem__)
    ranks = [_rank_pair(places[left], places[right]) for left, right in pairwise(row)]
    offsets = [0, *accumulate(sizes[path] for path in row)]
    # Each is up to date only at the ends of a group.
    first_by_last, last_by_first = list(range(len(row))), list(range(len(row)))
    for left in sorted(range(len(ranks)), key=ranks.__getitem__):
        first, last = first_by_last[left], last_by_first[left + 1]
        if budget.holds(offsets[last + 1] - offsets[first], last + 1 - first):
            first_by_last[last], last_by_first[first] = first, last
    first = 0
    while first < len(row):
        end = last_by_first[first] + 1
        yield row[first:end]
        first = end


def _rank_pair(left: _Place, right: _Place) -> tuple[int, bytes]:
    """Rank neighbours by how much of their places they share, and then by a hash of the name that parts them."""
    shared = 0
    while shared < len(left) and left[shared] == right[shared]:
        shared += 1
    return -shared, hashlib.blake2s(right[shared].encode(), digest_size=8).digest()


def _common_folder(paths: Sequence[str]) -> str:
    return commonpath(list({path.rpartition("/")[0] for path in paths})) or "."


def _main_folder(paths: Sequence[str], leaders: Mapping[str, str], sizes: Mapping[str, int]) -> str:
    """Return the innermost folder with most of the bytes. A follower counts for its handler's folder."""
    by_folder: Counter[str] = Counter()
    for path in paths:
        head = path
        while head in leaders:
            head = leaders[head]
        by_folder[head.rpartition("/")[0]] += sizes[path]
    below: Counter[str] = Counter()
    for folder, size in by_folder.items():
        below.update(dict.fromkeys(parent_folders(f"{folder}/"), size))
    total = by_folder.total()
    return max((folder for folder, size in below.items() if size * 2 > total), key=len, default="")[:-1] or "."


def _split_file(snapshot: Snapshot, path: str, budget: Budget, code: str) -> Iterator[Bucket]:
    """Cut an oversized file into runs of lines, each of which repeats a little of the one before."""
    blob = snapshot.files[path].blob
    line_ends = [0, *accumulate(map(len, snapshot.read(path).splitlines(keepends=True)))]
    overlap_bytes = budget.size // 20
    done = 0
    while done < len(line_ends) - 1:
        last = max(done + 1, bisect_right(line_ends, line_ends[done] + budget.size) - 1)
        first = max(done - OVERLAP_LINES, bisect_right(line_ends, line_ends[done] - overlap_bytes - 1))
        part = FilePart(path=path, blob=blob, first_line=first + 1, last_line=last)
        yield Bucket(code, [part], line_ends[last] - line_ends[first])
        done = last
