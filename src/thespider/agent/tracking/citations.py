"""Checking each citation against the snapshot, and adding the facts that the server cannot see."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.anchors import Outline
from thespider.agent.source.excerpts import EXCERPT_WIDTH, list_excerpt_lines
from thespider.agent.source.notebooks import decode_quote
from thespider.agent.source.statements import without_comments
from thespider.schemas.reports import Citation

SHORTEST_QUOTE = 6  # less than this is found in any file
_MAX_OCCURRENCES = 5000
_MAX_ELIDED = 4000  # characters that an ellipsis in a quote may stand for

_IGNORED = re.compile(r"[\s'\"`]+")  # models retype indentation and quotes
_ELLIPSIS = re.compile(r"\.\.\.|…")


class CitationChecker:
    """Checks the citations of one slice's reports. `own` are the slice's files, and `folder` is where they lay.

    `exact` is for a scanner: its line is exact, and its quote may be masked, so neither is corrected.
    """

    def __init__(self, snapshot: Snapshot, folder: Path, own: Sequence[str], *, exact: bool) -> None:
        self._snapshot = snapshot
        self._folder = folder
        self._own_paths = own
        self._exact = exact
        self._outline = cache(lambda path: Outline(path, snapshot.read(path)))
        self._searchable_text = cache(self._make_searchable_text)

    def resolve(self, written: str) -> str | None:
        """Return the file that a reviewer means by an absolute, Windows-style or shortened path."""
        if written in self._snapshot.files:
            return written
        path = posixpath.normpath(written.replace("\\", "/").removeprefix("file://"))
        path = path.removeprefix(f"{self._folder}/").removeprefix(f"{self._folder.resolve()}/")
        if path in self._snapshot.files:
            return path
        candidates = {own_path for own_path in self._own_paths if own_path.endswith(f"/{path}")}
        return candidates.pop() if len(candidates) == 1 else None

    def check(self, citation: Citation) -> Citation:
        """Return the citation with its path and line corrected, and with the facts about the code there."""
        if self._exact and citation.blob:  # the secret scan gives all the facts itself, with the code masked
            return citation
        path = self.resolve(citation.path)
        if path is None:
            return Citation(path=citation.path, line=citation.line, quote=citation.quote, grounded=False)
        outline = self._outline(path)
        cited_line = citation.line or 0
        line = outline.line_at(cited_line, citation.anchor, citation.symbol)
        end_line = citation.end_line
        grounded = not cited_line or line is not None
        occurrences = self._find_quote(path, citation.quote) if citation.quote and not self._exact else None
        if occurrences is not None:
            grounded = bool(occurrences)
        if occurrences:
            line = _find_quoted_line(outline, cited_line, occurrences)
            if line is None:
                starts = (occurrence.start for occurrence in occurrences)
                line = min(starts, key=lambda start: abs(outline.file_line(start) - cited_line))
                end_line = None
        checked = Citation(path=path, quote=citation.quote, grounded=grounded, blob=self._snapshot.files[path].blob)
        checked.step = citation.step
        if line:
            _add_line_facts(checked, outline, line, end_line)
        return checked

    def quotes_code(self, path: str, quote: str) -> bool:
        """Whether the quote is in that file, and not only in a comment."""
        text = self._snapshot.read(path).decode(errors="replace")
        code = _IGNORED.sub("", without_comments(path, text))
        parts = _split_quote(without_comments(path, quote))
        is_long_enough = any(len(part) >= SHORTEST_QUOTE for part in parts)
        return is_long_enough and all(part in code for part in parts)

    def _make_searchable_text(self, path: str) -> tuple[str, list[int]]:
        """Return the file without spaces and quotes, and the offset in it at which each line starts."""
        lines = [_IGNORED.sub("", line) for line in self._outline(path).lines]
        return "".join(lines), list(accumulate(map(len, lines), initial=0))

    def _find_quote(self, path: str, quote: str) -> list[range] | None:
        """Return the lines of each occurrence of the quote. None if there is nothing in it to look for."""
        parts = _split_quote(quote)
        if not parts:
            return None
        if occurrences := self._find_parts(path, parts):
            return occurrences
        if self._outline(path).notebook:
            for decoded in decode_quote(quote):
                if occurrences := self._find_parts(path, _split_quote(decoded)):
                    return occurrences
        return []

    def _find_parts(self, path: str, parts: list[str]) -> list[range]:
        if not parts:
            return []
        text, line_starts = self._searchable_text(path)
        occurrences: list[range] = []
        start = text.find(parts[0])
        while start >= 0 and len(occurrences) < _MAX_OCCURRENCES:
            first_line = bisect_right(line_starts, start)
            end = _match_parts(text, parts, start)
            if end is not None:
                last_line = bisect_right(line_starts, end - 1)
                occurrences.append(range(first_line, last_line + 1))
            next_line_start = line_starts[first_line]
            start = text.find(parts[0], next_line_start)
        return occurrences


def _split_quote(quote: str) -> list[str]:
    """Return the parts between a quote's ellipses, without spaces and quotes."""
    return [part for part in _ELLIPSIS.split(_IGNORED.sub("", quote)) if part]


def _match_parts(text: str, parts: list[str], start: int) -> int | None:
    """Return where the last part ends, if the text has them all in order from `start`."""
    end = start
    for part in parts:
        offset = text.find(part, end, end + len(part) + _MAX_ELIDED)
        if offset < 0:
            return None
        end = offset + len(part)
    return end


def _find_quoted_line(outline: Outline, file_line: int, occurrences: list[range]) -> int | None:
    """Return the outline's line at that line of the file, if an occurrence of the quote covers it."""
    for line in outline.lines_at(file_line):
        if any(line in occurrence for occurrence in occurrences):
            return line
    return None


def _add_line_facts(citation: Citation, outline: Outline, line: int, end_line: int | None) -> None:
    citation.line = outline.file_line(line)
    if end_line and end_line >= citation.line:
        citation.end_line = end_line if outline.notebook else min(end_line, len(outline.lines))
    context = outline.context(line)
    citation.anchor = outline.anchor(line)
    citation.symbol = context.symbol
    citation.preamble = context.preamble
    excerpt_lines = list_excerpt_lines(outline, line)
    citation.excerpt_line = outline.file_line(excerpt_lines[0])
    citation.excerpt = "\n".join(outline.lines[number - 1][:EXCERPT_WIDTH] for number in excerpt_lines)
