"""What became of the code that findings cite: still there, moved, changed or gone."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Literal

import msgspec

from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.source.anchors import Outline, Span
from thespider.agent.source.lexer import STRING
from thespider.agent.tracking.cited_cache import ReadVersion
from thespider.agent.tracking.diff import Alignment, align
from thespider.agent.tracking.renamed_files import FileFinder
from thespider.agent.tracking.word_search import split_words
from thespider.schemas.plans import Anchor, TrackedLocation

_MAX_FILES_TO_PARSE = 5  # in the search for a function that has left its file


class _Match(msgspec.Struct, frozen=True):
    """What a file has of the cited code."""

    state: Literal["unchanged", "changed"]
    line: int | None  # of the code, or else of what took its place


class AnchorTracker:
    """Follows anchors into one tree of files.

    `blobs` maps the tree's paths to their hashes, and `renames` has those that git saw. `tips` are the commits of
    branches, which tell a copy from a move.
    """

    def __init__(
        self,
        anchors: Sequence[Anchor],
        blobs: Mapping[str, str],
        read: ReadVersion,
        renames: Mapping[str, str],
        tips: Sequence[str] = (),
    ) -> None:
        self._blobs = blobs
        self._read = read
        self._renames = renames
        self._tips = tips
        self._cited_code = {(anchor.path, anchor.anchor, anchor.symbol) for anchor in anchors}
        self._files = FileFinder(anchors, blobs, read)
        self._outline = lru_cache(64)(self._read_outline)
        self._align = lru_cache(8)(align)
        self._shared_code = lru_cache(64)(self._find_shared_code)

    def follow(self, anchor: Anchor, *, across_files: bool = True) -> TrackedLocation | None:
        """Return what became of the anchor's code, or None if that cannot be told."""
        if not anchor.blob:
            return None
        path = self._find_file(anchor, across_files)
        if path:
            if self._blobs[path] == anchor.blob:
                return self._make_location(anchor, path, _Match("unchanged", anchor.line))
            if not self._outline(path, self._blobs[path]):
                return None
            match = self._match_in_file(anchor, path, allow_rename=False)
            if match.state == "unchanged":
                return self._make_location(anchor, path, match)
        if across_files:
            moved = self._follow_moved_function(anchor, path)
            if moved:
                return moved
        if not path:
            return TrackedLocation(finding_id=anchor.finding_id, state="file_gone")
        return self._make_location(anchor, path, self._match_in_file(anchor, path, allow_rename=True))

    def follow_in_place(self, anchor: Anchor) -> TrackedLocation:
        """Return what became of the code, if neither its file nor its function may have moved or been renamed."""
        if anchor.path not in self._blobs:
            return TrackedLocation(finding_id=anchor.finding_id, state="file_gone")
        if self._blobs[anchor.path] == anchor.blob:
            match = _Match("unchanged", anchor.line)
        else:
            match = self._match_in_file(anchor, anchor.path, allow_rename=False)
        return self._make_location(anchor, anchor.path, match)

    def has_same_inputs(self, anchor: Anchor, location: TrackedLocation) -> bool:
        """Whether the code's variables are set there as they were. True if that cannot be told."""
        if location.blob == anchor.blob:
            return True
        old = self._outline(anchor.path, anchor.blob)
        new = self._outline(location.path or "", location.blob)
        if not (old and new and anchor.line and location.line):
            return True
        old, new = _read_alike(old, new)
        return old.inputs(_find_line(old, anchor.line, anchor)) == new.inputs(_find_line(new, location.line, anchor))

    def restate(self, anchor: Anchor) -> Anchor:
        """Return the anchor as its own file is read today. Another version or parser may have stored it."""
        old = self._outline(anchor.path, anchor.blob) if _may_be_parsed(anchor) else None
        return _restate(anchor, old) if old else anchor

    def _read_outline(self, path: str, blob: str | None) -> Outline | None:
        content = self._read(path, blob) if blob else None
        return None if content is None else Outline(path, content)

    def _make_location(self, anchor: Anchor, path: str, match: _Match) -> TrackedLocation:
        blob = self._blobs[path]
        location = TrackedLocation(
            finding_id=anchor.finding_id, state=match.state, path=path, line=match.line, blob=blob
        )
        if match.state == "changed" or not match.line or (blob == anchor.blob and not _may_be_parsed(anchor)):
            return location
        outline = self._outline(path, blob)
        if outline is None:
            return location
        if line := _find_line(outline, match.line, anchor):
            symbol = outline.symbol(line)
            code = outline.anchor(line)
            location.new_symbol = None if symbol == anchor.symbol else symbol
            location.new_anchor = None if code == anchor.anchor else code
        return location

    def _find_file(self, anchor: Anchor, across_files: bool) -> str | None:
        """Return the path that the anchor's file has in this tree."""
        if anchor.path in self._blobs:
            return anchor.path
        renamed = self._renames.get(anchor.path)
        if renamed in self._blobs:
            return renamed
        if not across_files:
            return None
        candidates = self._files.find_successors(anchor.path, anchor.blob)
        if not candidates and self._read(anchor.path, anchor.blob or "") is None:
            namesakes = self._files.find_namesakes(anchor.path)
            candidates = [path for path in namesakes if self._match_in_file(anchor, path).state == "unchanged"]
        return next((path for path in candidates if not self._is_other_instance(anchor, path)), None)

    def _match_in_file(self, anchor: Anchor, path: str, *, allow_rename: bool = True) -> _Match:
        """Look for the cited code in one file, in its own function or, with `allow_rename`, in a renamed one."""
        old = self._outline(anchor.path, anchor.blob)
        new = self._outline(path, self._blobs[path])
        old_line = anchor.line
        if old and old.notebook and old_line:
            old_line = _find_line(old, old_line, anchor)
        if not (old_line and new and new.spans):
            return _Match("changed", None)
        if old:
            old, new = _read_alike(old, new)
            match = self._match_by_diff(_restate(anchor, old), old_line, old, new, allow_rename)
            if match.state == "unchanged" and match.line and old_line <= len(old.lines):
                match = _Match("unchanged", _find_text_in_span(new, match.line, old.lines[old_line - 1]))
        else:
            match = _match_by_anchor(anchor, old_line, new)
        return _Match(match.state, new.file_line(match.line) if match.line else None)

    def _match_by_diff(self, anchor: Anchor, old_line: int, old: Outline, new: Outline, allow_rename: bool) -> _Match:
        candidates = [
            index
            for index in _find_same_code(anchor, old_line, old, new)
            if _is_same_function(old, old_line, new, new.spans[index].lines.start, allow_rename)
        ]
        expected_line = old_line
        offset = 0  # of the cited line within its span
        old_index = _find_span_index(old, old_line)
        if old_index is not None:
            offset = old_line - old.spans[old_index].lines.start
            alignment = self._align(old, new)
            new_index = alignment.with_moves.get(old_index)
            if new_index is not None and new_index in candidates:
                return _Match("unchanged", _line_in_span(new.spans[new_index], offset))
            taken = set(alignment.with_moves.values())
            candidates = [index for index in candidates if index not in taken]
            expected_index = min(_predict_index(alignment, old_index), len(new.spans) - 1)
            expected_line = _line_in_span(new.spans[expected_index], offset)
        if not candidates:
            return _Match("changed", min(expected_line, len(new.lines)))
        nearest = _pick_nearest([new.spans[index] for index in candidates], expected_line)
        return _Match("unchanged", _line_in_span(nearest, offset))

    def _is_other_instance(self, anchor: Anchor, path: str) -> bool:
        """Whether that file's code is a copy: it has a finding of its own, or some branch has it in both files."""
        forms = {(each.anchor, each.symbol) for each in (anchor, self.restate(anchor))}
        if any((path, *form) in self._cited_code for form in forms):
            return True
        return not forms.isdisjoint(self._shared_code(anchor.path, path))

    def _find_shared_code(self, path: str, other_path: str) -> set[tuple[str, str | None]]:
        """Return the anchors, with their symbols, that both files have on some branch."""
        versions = set()
        for tip in self._tips:
            other_content = self._read(other_path, f"{tip}:{other_path}")
            if not other_content:
                continue
            if content := self._read(path, f"{tip}:{path}"):
                versions.add((content, other_content))
        shared = set()
        for content, other_content in versions:
            shared |= list_anchors(path, content) & list_anchors(other_path, other_content)
        return shared

    def _follow_moved_function(self, anchor: Anchor, current_path: str | None) -> TrackedLocation | None:
        """Look for the same code in a function of the same name, if that function has left the anchor's file."""
        symbol = self.restate(anchor).symbol
        if not symbol or (current_path and self._has_symbol(current_path, symbol)):
            return None
        old = self._outline(anchor.path, anchor.blob)
        word = _pick_longest_word(old, anchor.line) if old and anchor.line else b""
        paths = self._files.find_with_symbol(symbol, anchor.path)
        likely_paths = (path for path in paths if word in (self._read(path, self._blobs[path]) or b""))
        for path in islice(likely_paths, _MAX_FILES_TO_PARSE):
            if self._is_other_instance(anchor, path):
                continue
            if match := self._match_moved_function(anchor, old, path):
                return self._make_location(anchor, path, match)
        return None

    def _has_symbol(self, path: str, symbol: str) -> bool:
        outline = self._outline(path, self._blobs[path])
        return outline is not None and any(outline.symbol(span.lines.start) == symbol for span in outline.spans)

    def _match_moved_function(self, anchor: Anchor, old: Outline | None, path: str) -> _Match | None:
        new = self._outline(path, self._blobs[path])
        if new is None:
            return None
        if old:
            old, new = _read_alike(old, new)
        old_line = anchor.line or 0
        preamble = old.context(_find_line(old, old_line, anchor)).preamble if old else None
        for span in _find_anchored_spans(_restate(anchor, old) if old else anchor, new):
            # Many files have a `main` or a `handler`, so the name alone does not make it the same function.
            if preamble is not None and preamble != new.context(span.lines.start).preamble:
                continue
            match = self._match_in_file(anchor, path)
            if match.state == "unchanged":
                return match
            if not old or new.count_quotes(span.lines) == old.count_quotes(_find_span_lines(old, old_line)):
                return _Match("unchanged", new.file_line(span.lines.start))
        return None


def list_anchors(path: str, content: bytes) -> set[tuple[str, str | None]]:
    """Return each anchor of a file, with its symbol, both as parsed and as guessed."""
    outline = Outline(path, content)
    return {(span.anchor, each.symbol(span.lines.start)) for each in {outline, outline.guessed} for span in each.spans}


def _may_be_parsed(anchor: Anchor) -> bool:
    return bool(anchor.anchor and grammar_of(anchor.path))


def _restate(anchor: Anchor, old: Outline) -> Anchor:
    """Return the anchor with the hash and symbol that this reading of its own file gives to its line."""
    if anchor.line and _may_be_parsed(anchor) and (code := old.anchor(anchor.line)):
        return replace(anchor, anchor=code, symbol=old.symbol(anchor.line))
    return anchor


def _read_alike(old: Outline, new: Outline) -> tuple[Outline, Outline]:
    """Return two versions in one reading, so that a syntax error in one does not change all of its code."""
    return (old, new) if old.is_parsed == new.is_parsed else (old.guessed, new.guessed)


def _match_by_anchor(anchor: Anchor, old_line: int, new: Outline) -> _Match:
    """Look for the cited code when its old file cannot be read, and so there is no diff."""
    spans = _find_anchored_spans(anchor, new)
    if not spans:
        return _Match("changed", min(old_line, len(new.lines)))
    nearest = _pick_nearest(spans, old_line)
    return _Match("unchanged", old_line if old_line in nearest.lines else nearest.lines.start)


def _find_anchored_spans(anchor: Anchor, outline: Outline) -> list[Span]:
    """Return the spans with the anchor's hash and symbol, which may have been guessed."""
    spans = [span for span in outline.spans if span.anchor == anchor.anchor]
    spans = [span for span in spans if outline.symbol(span.lines.start) == anchor.symbol]
    return _find_anchored_spans(anchor, outline.guessed) if not spans and outline.is_parsed else spans


def _find_same_code(anchor: Anchor, old_line: int, old: Outline, new: Outline) -> list[int]:
    """Return the indexes of the new file's spans that have the anchor's code."""
    indexes = [index for index, span in enumerate(new.spans) if span.anchor == anchor.anchor]
    old_lines = _find_span_lines(old, old_line)
    if not old_lines or old.anchor(old_lines.start) != anchor.anchor:
        return indexes
    if not indexes:
        joined_code = old.joined_code(old_lines.start)
        if STRING in joined_code:  # a formatter may have joined or split its strings
            indexes = new.span_indexes_by_joined_code.get(joined_code, [])
    return [index for index in indexes if new.count_quotes(new.spans[index].lines) == old.count_quotes(old_lines)]


def _is_same_function(old: Outline, old_line: int, new: Outline, new_line: int, allow_rename: bool) -> bool:
    """Whether two lines are in one function: by name, or renamed with no other change up to there."""
    before = old.context(old_line)
    after = new.context(new_line)
    if before.scope in new.scopes or not allow_rename:
        return after.scope == before.scope
    return after.scope not in old.scopes and after.preamble == before.preamble


def _predict_index(alignment: Alignment, old_index: int) -> int:
    """Return the index that a span would have now if it moved as the last unchanged span before it did."""
    for earlier in range(old_index, -1, -1):
        if earlier in alignment.in_order:
            return alignment.in_order[earlier] + old_index - earlier
    return old_index


def _pick_nearest(spans: list[Span], line: int) -> Span:
    return min(spans, key=lambda span: abs(span.lines.start - line))


def _pick_longest_word(outline: Outline, line: int) -> bytes:
    """Return the longest word on a line, outside its comment."""
    text = outline.lines[line - 1] if line <= len(outline.lines) else ""
    code = text.partition("#")[0].partition("//")[0]
    return max(split_words(code.encode()), key=len, default=b"")


def _find_line(outline: Outline, file_line: int, anchor: Anchor) -> int:
    """Return the outline's line for the anchor's code at that line of the file, or 0."""
    return outline.line_at(file_line, anchor.anchor, anchor.symbol) or 0


def _find_span_index(outline: Outline, line: int) -> int | None:
    """Return the index of the last span that starts on or before the line."""
    index = bisect_right(outline.spans, line, key=lambda span: span.lines.start) - 1
    return index if index >= 0 else None


def _find_span_lines(outline: Outline, line: int) -> range:
    index = _find_span_index(outline, line)
    return range(0) if index is None else outline.spans[index].lines


def _find_text_in_span(outline: Outline, line: int, text: str) -> int:
    """Return the nearest line of the same span that has this text, as comments may have been put between them."""
    same = [other for other in _find_span_lines(outline, line) if outline.lines[other - 1].strip() == text.strip()]
    return min(same, key=lambda other: abs(other - line), default=line)


def _line_in_span(span: Span, offset: int) -> int:
    return span.lines[min(offset, len(span.lines) - 1)]
