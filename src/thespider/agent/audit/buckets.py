"""Grouping files into reviews.

A folder that fits the budget is one bucket. A larger one is halved until the halves fit: first into its own files and
its subfolders, then by a hash of their names. No cut depends on a neighbour, so a new or longer file can only split the
bucket that it falls in.
"""

import hashlib
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from posixpath import commonpath

import msgspec

from thespider.agent.runners.scanners.base import SLICE_BYTES
from thespider.agent.snapshot.skip_rules import compile_patterns
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.client import config
from thespider.schemas.plans import FilePart

OVERLAP_LINES = 20
_BY_KIND = -1  # the first cut parts a folder's own files from its subfolders; later ones are numbered from 0
_CUTS_BY_STEM = 24

_RISKY = re.compile(
    r"auth|login|session|token|passw|secret|crypt|secur|permission|admin|pay|billing|upload|api|route|view|handler"
    r"|controller|middleware|server|http|sql|query|db|exec|shell|serial|pars|template|workflow",
    re.I,
)
_LOW_RISK = re.compile(r"(^|[/_.-])(tests?|specs?|fixtures?|docs?|examples?|samples?|bench|mocks?|locales?)([/_.-]|$)")


class Budget(msgspec.Struct, frozen=True):
    size: int
    files: int
    splits_files: bool


MODEL_BUDGET = Budget(120_000, 40, splits_files=True)
# A scanner costs more to start than to feed, and needs whole files.
SCANNER_BUDGET = Budget(SLICE_BYTES, 400, splits_files=False)
_UNLIMITED = Budget(sys.maxsize, sys.maxsize, splits_files=False)


class Bucket(msgspec.Struct, frozen=True):
    code: str
    parts: list[FilePart]
    size: int


def make_buckets(
    snapshot: Snapshot, paths: Sequence[str], budget: Budget, named: Sequence[config.Bucket] = ()
) -> list[Bucket]:
    """Group the files. The buckets of one folder, or of one `[[bucket]]` table, share its code."""
    buckets: list[Bucket] = []
    root = snapshot.manifest.root
    for table in named:
        spec = compile_patterns(table.paths)
        own = {path for path in paths if spec.match_file(path.removeprefix(root))}
        buckets += _split(snapshot, sorted(own), budget, table.code)
        paths = [path for path in paths if path not in own]
    buckets += _split(snapshot, paths, budget, None)
    return buckets


def make_single_bucket(snapshot: Snapshot, paths: Sequence[str]) -> list[Bucket]:
    """Put all the files in one bucket, if there are any."""
    return list(_split(snapshot, paths, _UNLIMITED, None))


def _split(snapshot: Snapshot, paths: Sequence[str], budget: Budget, code: str | None) -> Iterator[Bucket]:
    sizes = {path: snapshot.files[path].size for path in paths}
    waiting = [(list(paths), "", _BY_KIND)] if paths else []
    while waiting:
        group, folder, cut = waiting.pop()
        size = sum(map(sizes.__getitem__, group))
        if len(group) == 1 or (size <= budget.size and len(group) <= budget.files):
            own_code = code or commonpath([path.rpartition("/")[0] for path in group]) or "."
            if size > budget.size and budget.splits_files:
                yield from _split_file(snapshot, group[0], budget, own_code)
            else:
                parts = [FilePart(path=path, blob=snapshot.files[path].blob) for path in sorted(group)]
                yield Bucket(own_code, parts, size)
            continue
        name, slash, _ = group[0][len(folder) :].partition("/")
        if slash and all(path.startswith(f"{folder}{name}/") for path in group):
            waiting.append((group, f"{folder}{name}/", _BY_KIND))
            continue
        halves = defaultdict(list)
        for path in group:
            halves[_choose_half(path[len(folder) :], cut)].append(path)
        waiting += [(half, folder, cut + 1) for half in halves.values()]


def _choose_half(relative_path: str, cut: int) -> bool:
    name, slash, _ = relative_path.partition("/")
    if cut == _BY_KIND:
        return bool(slash)
    # At first by the stem, which keeps `user.c`, `user.h` and `user.test.c` together.
    return _hash_bit(name.partition(".")[0] if cut < _CUTS_BY_STEM else name, cut)


@lru_cache(1024)  # a subfolder's files come one after another
def _hash_bit(key: str, cut: int) -> bool:
    return hashlib.blake2s(f"{cut}{key}".encode(), digest_size=1).digest() < b"\x80"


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


def risk(snapshot: Snapshot, parts: Sequence[FilePart]) -> float:
    """Rate how exposed to attackers these files look, so that a budget that runs out was spent on the worst."""
    scores = [_file_risk(part.path, snapshot.files[part.path].source) for part in parts]
    return max(scores) + sum(scores) / len(scores)


@lru_cache(100_000)  # each reviewer's buckets hold the same files
def _file_risk(path: str, is_source: bool) -> float:
    score = 2 if is_source else 1
    score += min(3, len(_RISKY.findall(path)))
    return score * 0.1 if _LOW_RISK.search(path) else score
