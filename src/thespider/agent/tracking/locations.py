"""What became of the code that findings cite: still there, moved, changed or gone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import islice, starmap
from typing import Literal

from rapidfuzz.distance import LCSseq

from thespider.agent.source.anchors import Outline
from thespider.agent.source.languages import file_suffix
from thespider.agent.tracking.cited_cache import Read
from thespider.agent.tracking.diff import align
from thespider.agent.tracking.word_search import WordSearch, words_of
from thespider.schemas.plans import Anchor, TrackedLocation

MIN_RENAME_SIMILARITY = 0.5
MAX_CANDIDATES = 50


class AnchorTracker:
    """Follows anchors into one tree of files.

    `blobs` maps the tree's paths to their hashes, and `renames` has those that git saw. `tips` are the commits of
    branches, which tell a copy from a move.
    """

    def __init__(
        self,
        anchors: Sequence[Anchor],
        blobs: Mapping[str, str],
        read: Read,
        renames: Mapping[str, str],
        tips: Sequence[str] = (),
    ) -> None:
        self._blobs = blobs
        self._read = read
        self._renames = renames
        self._tips = tips
        self._cited = {(anchor.path, anchor.anchor, anchor.symbol) for anchor in anchors}
        self._outline = lru_cache(64)(self._make_outline)
        self._alignment = lru_cache(8)(align)
        self._words = lru_cache(1000)(self._long_words)
        self._shared_code = lru_cache(64)(self._find_shared_code)
        self._files_with = WordSearch(blobs, read, lambda: self._telling_words(anchors)).files_with
        self._successors = cache(self._rank_successors)

    def follow(self, anchor: Anchor, *, across_files: bool = True) -> TrackedLocation | None:
        """None if that cannot be told."""
        if not anchor.blob:
            return None
        path = anchor.path if anchor.path in self._blobs else self._renames.get(anchor.path)
        if path not in self._blobs and across_files:
            path = self._successor(anchor)
        path = path if path in self._blobs else None
        line = None
        if path:
            if self._blobs[path] == anchor.blob:
                return self._at(anchor, "unchanged", path, anchor.line)
            if not self._outline(path, self._blobs[path]):
                return None
            found, line = self._within(anchor, path, renamed=False)
            if found:
                return self._at(anchor, "unchanged", path, line)
        if across_files and (moved := self._in_another_file(anchor, path)):
            return moved
        if not path:
            return TrackedLocation(finding_id=anchor.finding_id, state="file_gone")
        found, line = self._within(anchor, path, renamed=True)
        return self._at(anchor, "unchanged" if found else "changed", path, line)

    def in_place(self, anchor: Anchor) -> TrackedLocation:
        """What became of the code, if neither its file nor its function may have moved or been renamed."""
        if anchor.path not in self._blobs:
            return TrackedLocation(finding_id=anchor.finding_id, state="file_gone")
        if self._blobs[anchor.path] == anchor.blob:
            return self._at(anchor, "unchanged", anchor.path, anchor.line)
        found, line = self._within(anchor, anchor.path, renamed=False)
        return self._at(anchor, "unchanged" if found else "changed", anchor.path, line)

    def has_same_inputs(self, anchor: Anchor, found: TrackedLocation) -> bool:
        """Whether the code's variables are set there as they were. True if that cannot be told."""
        if found.blob == anchor.blob:
            return True
        old, new = self._outline(anchor.path, anchor.blob), self._outline(found.path or "", found.blob)
        if not (old and new and anchor.line and found.line):
            return True
        was = old.inputs(old.line_at(anchor.line, anchor.anchor, anchor.symbol) or 0)
        return was == new.inputs(new.line_at(found.line, anchor.anchor, anchor.symbol) or 0)

    def _at(
        self, anchor: Anchor, state: Literal["unchanged", "changed"], path: str, line: int | None
    ) -> TrackedLocation:
        found = TrackedLocation(finding_id=anchor.finding_id, state=state, path=path, line=line, blob=self._blobs[path])
        if state == "unchanged" and line and found.blob != anchor.blob:
            outline = self._outline(path, found.blob)
            if outline and (at := outline.line_at(line, anchor.anchor, anchor.symbol)):
                found.new_symbol = None if outline.symbol(at) == anchor.symbol else outline.symbol(at)
                found.new_anchor = None if outline.anchor(at) == anchor.anchor else outline.anchor(at)
        return found

    def _make_outline(self, path: str, blob: str | None) -> Outline | None:
        content = self._read(path, blob) if blob else None
        return None if content is None else Outline(path, content)

    def _within(self, anchor: Anchor, path: str, *, renamed: bool = True) -> tuple[bool, int | None]:
        """Whether the file has the cited code, and its line, or else the line that took its place."""
        old, new = self._outline(anchor.path, anchor.blob), self._outline(path, self._blobs[path])
        if old and old.notebook and anchor.line:
            anchor = replace(anchor, line=old.line_at(anchor.line, anchor.anchor, anchor.symbol))
        found, line = self._in_outline(anchor, old, new, renamed)
        return found, new.file_line(line) if new and line else None

    def _in_outline(
        self, anchor: Anchor, old: Outline | None, new: Outline | None, renamed: bool
    ) -> tuple[bool, int | None]:
        if not (anchor.line and new and new.runs):
            return False, None
        position = _position(old, anchor.line) if old else None
        same = [
            at
            for at in _with_same_code(anchor, old, new)
            if _is_same_function(anchor, old, new, new.runs[at][1][0], renamed)
        ]
        expected, offset = anchor.line, 0
        if old and position is not None:
            (in_order, kept), offset = self._alignment(old, new), anchor.line - old.runs[position][1][0]
            if kept.get(position) in same:
                return True, _line(new, kept[position], offset)
            taken = set(kept.values())
            same = [at for at in same if at not in taken]
            before = next((at for at in range(position, -1, -1) if at in in_order), -1)
            expected = _line(new, min(in_order.get(before, -1) + position - before, len(new.runs) - 1), offset)
        if same:
            nearest = min(same, key=lambda at: abs(new.runs[at][1][0] - expected))
            return True, anchor.line if anchor.line in new.runs[nearest][1] and not old else _line(new, nearest, offset)
        return False, min(expected, len(new.lines))

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        """By blob and by file name."""
        paths = defaultdict(list)
        for path, blob in self._blobs.items():
            paths[blob].append(path)
            paths[path.rpartition("/")[2]].append(path)
        return paths

    def _long_words(self, path: str, blob: str) -> set[bytes]:
        return {word for word in words_of(self._read(path, blob) or b"") if len(word) > 3}

    def _rare_words(self, path: str, blob: str) -> list[bytes]:
        return sorted(self._words(path, blob), key=lambda word: (-len(word), word))[:3]

    def _telling_words(self, anchors: Sequence[Anchor]) -> set[bytes]:
        vanished = {(anchor.path, anchor.blob) for anchor in anchors if anchor.blob and anchor.path not in self._blobs}
        symbols = " ".join(anchor.symbol for anchor in anchors if anchor.symbol)
        return words_of(symbols.encode()).union(*starmap(self._rare_words, vanished))

    def _rank_successors(self, path: str, blob: str) -> list[str]:
        """The files that a vanished one may have become, likeliest first."""
        if copies := self._paths_by_name.get(blob):
            return _closest(copies, path)
        words = self._words(path, blob)

        def similar(candidates: Iterable[str]) -> list[str]:
            others = {other: self._words(other, self._blobs[other]) for other in _closest(candidates, path)}
            scores = {other: len(words & theirs) / len(words | theirs) for other, theirs in others.items()}
            return sorted(
                (other for other in scores if scores[other] >= MIN_RENAME_SIMILARITY), key=lambda p: -scores[p]
            )

        if not words:
            return []
        return similar(self._paths_by_name.get(path.rpartition("/")[2], [])) or similar(
            {other for word in self._rare_words(path, blob) for other in self._files_with(word, file_suffix(path))}
        )

    def _successor(self, anchor: Anchor) -> str | None:
        candidates = self._successors(anchor.path, anchor.blob)
        if not candidates and self._read(anchor.path, anchor.blob or "") is None:
            namesakes = _closest(self._paths_by_name.get(anchor.path.rpartition("/")[2], []), anchor.path)
            candidates = [path for path in namesakes if self._within(anchor, path)[0]]
        return next((path for path in candidates if not self._has_twin(anchor, path)), None)

    def _has_twin(self, anchor: Anchor, path: str) -> bool:
        """Whether that file's code is another instance: it has a finding of its own, or some branch has both."""
        is_cited = (path, anchor.anchor, anchor.symbol) in self._cited
        return is_cited or (anchor.anchor, anchor.symbol) in self._shared_code(anchor.path, path)

    def _find_shared_code(self, one: str, other: str) -> set[tuple[str, str | None]]:
        versions = {
            (first, second)
            for tip in self._tips
            if (second := self._read(other, f"{tip}:{other}")) and (first := self._read(one, f"{tip}:{one}"))
        }
        return {code for first, second in versions for code in code_in(one, first) & code_in(other, second)}

    def _in_another_file(self, anchor: Anchor, left: str | None) -> TrackedLocation | None:
        """The same code in a function of the same name, if that function has left the file."""
        here = self._outline(left, self._blobs[left]) if left and left in self._blobs else None
        if not anchor.symbol or (here and any(here.symbol(lines[0]) == anchor.symbol for _, lines in here.runs)):
            return None
        suffix, old = file_suffix(anchor.path), self._outline(anchor.path, anchor.blob)
        named = set.intersection(*(self._files_with(name.encode(), suffix) for name in anchor.symbol.split(".")))
        cited = old.lines[anchor.line - 1 : anchor.line] if old and anchor.line else []
        longest = max(words_of(" ".join(cited).partition("#")[0].partition("//")[0].encode()), key=len, default=b"")
        nearest = _closest(named, anchor.path)
        preamble = old and old.context(old.line_at(anchor.line or 0, anchor.anchor, anchor.symbol) or 0).preamble
        likely = (path for path in nearest if longest in (self._read(path, self._blobs[path]) or b""))
        for path in islice(likely, 5):
            if self._has_twin(anchor, path) or not (new := self._outline(path, self._blobs[path])):
                continue
            for code, lines in new.runs:
                if code != anchor.anchor or new.symbol(lines[0]) != anchor.symbol:
                    continue
                # Many files have a `main` or a `handler`, so the name alone does not make it the same function.
                if preamble in (None, new.context(lines[0]).preamble):
                    found, line = self._within(anchor, path)
                    if found or not old or new.quotes(lines) == old.quotes(_run_at(old, anchor.line)):
                        return self._at(anchor, "unchanged", path, line if found else new.file_line(lines[0]))
        return None


def _with_same_code(anchor: Anchor, old: Outline | None, new: Outline) -> list[int]:
    """The runs that have the anchor's code."""
    same = [at for at, (code, _) in enumerate(new.runs) if code == anchor.anchor]
    if not (old and (was := _run_at(old, anchor.line)) and old.anchor(was[0]) == anchor.anchor):
        return same
    if not same and '"' in (joined := old.joined_code(was[0])):
        same = new.runs_by_joined_code.get(joined, [])
    return [at for at in same if new.quotes(new.runs[at][1]) == old.quotes(was)]


def _is_same_function(anchor: Anchor, old: Outline | None, new: Outline, line: int, renamed: bool) -> bool:
    """Whether that line is in the anchor's function: by name, or `renamed` with no other change up to there."""
    if old is None:
        return new.symbol(line) == anchor.symbol
    was, now = old.context(anchor.line or 0), new.context(line)
    if was.scope in new.scopes or not renamed:
        return now.scope == was.scope
    return now.scope not in old.scopes and now.preamble == was.preamble


def code_in(path: str, content: bytes) -> set[tuple[str, str | None]]:
    """Each anchor, with its symbol."""
    outline = Outline(path, content)
    return {(anchor, outline.symbol(lines[0])) for anchor, lines in outline.runs}


def _position(outline: Outline, line: int) -> int | None:
    position = bisect_right(outline.runs, line, key=lambda run: run[1].start) - 1
    return position if position >= 0 else None


def _run_at(outline: Outline, line: int | None) -> range:
    position = _position(outline, line or 0)
    return range(0) if position is None else outline.runs[position][1]


def _line(outline: Outline, position: int, offset: int) -> int:
    lines = outline.runs[position][1]
    return lines[min(offset, len(lines) - 1)]


def _closest(paths: Iterable[str], to: str) -> list[str]:
    return sorted(paths, key=lambda path: (LCSseq.normalized_distance(path, to), path))[:MAX_CANDIDATES]
