"""Grouping files into reviews.

A folder that fits the budget is one bucket. A larger one is halved until the halves fit: first into its own files and
its subfolders, then by a hash of their names. No cut depends on a neighbour, so a new or longer file can only split the
bucket that it falls in.
"""

import hashlib
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from posixpath import commonpath

from thespider.agent.snapshot.skip_rules import compile_patterns
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.client import config
from thespider.schemas.plans import FilePart

OVERLAP_LINES = 20

_RISKY = re.compile(
    r"auth|login|session|token|passw|secret|crypt|secur|permission|admin|pay|billing|upload|api|route|view|handler"
    r"|controller|middleware|server|http|sql|query|db|exec|shell|serial|pars|template|workflow",
    re.I,
)
_REMOTE = re.compile(r"(^|[/_.-])(tests?|specs?|fixtures?|docs?|examples?|samples?|bench|mocks?|locales?)([/_.-]|$)")


@dataclass(frozen=True)
class Budget:
    size: int
    files: int
    splits_files: bool


MODEL_BUDGET = Budget(120_000, 40, splits_files=True)
# A scanner costs more to start than to feed, and needs whole files.
SCANNER_BUDGET = Budget(1_500_000, 400, splits_files=False)


@dataclass(frozen=True)
class Bucket:
    code: str
    parts: list[FilePart]
    size: int


def make_buckets(
    snapshot: Snapshot, paths: Sequence[str], budget: Budget, named: Sequence[config.Bucket] = ()
) -> list[Bucket]:
    """The buckets of one folder, or of one `[[bucket]]` table, share its code."""
    buckets, root = list[Bucket](), snapshot.manifest.root
    for table in named:
        spec = compile_patterns(table.paths)
        own = {path for path in paths if spec.match_file(path.removeprefix(root))}
        buckets += _buckets(snapshot, sorted(own), budget, table.code)
        paths = [path for path in paths if path not in own]
    return [*buckets, *_buckets(snapshot, paths, budget, None)]


def _buckets(snapshot: Snapshot, paths: Sequence[str], budget: Budget, code: str | None) -> Iterator[Bucket]:
    sizes = {path: snapshot.files[path].size for path in paths}
    waiting = [(list(paths), "", -1)] if paths else []
    while waiting:
        group, folder, bit = waiting.pop()
        size = sum(map(sizes.__getitem__, group))
        if len(group) == 1 or (size <= budget.size and len(group) <= budget.files):
            own_code = code or commonpath([path.rpartition("/")[0] for path in group]) or "."
            if size > budget.size and budget.splits_files:
                yield from (Bucket(own_code, [part], size) for part, size in _pieces(snapshot, group[0], budget))
            else:
                parts = [FilePart(path=path, blob=snapshot.files[path].blob) for path in sorted(group)]
                yield Bucket(own_code, parts, size)
            continue
        name, slash, _ = group[0][len(folder) :].partition("/")
        if slash and all(path.startswith(f"{folder}{name}/") for path in group):
            waiting.append((group, f"{folder}{name}/", -1))
            continue
        halves = defaultdict(list)
        for path in group:
            halves[_side(path[len(folder) :], bit)].append(path)
        waiting += [(half, folder, bit + 1) for half in halves.values()]


def _side(rest: str, bit: int) -> bool:
    name, slash, _ = rest.partition("/")
    if bit < 0:
        return bool(slash)
    # At first by the stem, which keeps `user.c`, `user.h` and `user.test.c` together.
    return _coin(name.partition(".")[0] if bit < 24 else name, bit)


@lru_cache(1024)  # a subfolder's files come one after another
def _coin(key: str, bit: int) -> bool:
    return hashlib.blake2s(f"{bit}{key}".encode(), digest_size=1).digest() < b"\x80"


def _pieces(snapshot: Snapshot, path: str, budget: Budget) -> Iterator[tuple[FilePart, int]]:
    file = snapshot.files[path]
    ends = [0, *accumulate(map(len, snapshot.read(path).splitlines(keepends=True)))]
    done = 0
    while done < len(ends) - 1:
        last = max(done + 1, bisect_right(ends, ends[done] + budget.size) - 1)
        first = max(done - OVERLAP_LINES, bisect_right(ends, ends[done] - budget.size // 20 - 1))
        yield FilePart(path=path, blob=file.blob, first_line=first + 1, last_line=last), ends[last] - ends[first]
        done = last


def risk(snapshot: Snapshot, parts: Sequence[FilePart]) -> float:
    """Orders the work, so that a budget that runs out has been spent on what faces attackers."""
    scores = [_risk_of(part.path, snapshot.files[part.path].source) for part in parts]
    return max(scores) + sum(scores) / len(scores)


@lru_cache(100_000)  # each reviewer's buckets hold the same files
def _risk_of(path: str, is_source: bool) -> float:
    return (1 + is_source + min(3, len(_RISKY.findall(path)))) * (0.1 if _REMOTE.search(path) else 1)
