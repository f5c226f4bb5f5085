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
from thespider.agent.source.notebooks import readings
from thespider.agent.source.statements import without_comments
from thespider.schemas.reports import Citation

EXCERPT_MARGIN = 3
EXCERPT_WIDTH = 400
SHORTEST_QUOTE = 6  # less than this is found in any file

_IGNORED = re.compile(r"[\s'\"`]+")  # models retype indentation and quotes
_ELLIPSIS = re.compile(r"\.\.\.|…")


class CitationChecker:
    """For the reports of one slice. A scanner's line is exact, and its quote may be masked, so neither is corrected."""

    def __init__(self, snapshot: Snapshot, folder: Path, own: Sequence[str], *, exact: bool) -> None:
        self._snapshot = snapshot
        self._folder = folder
        self._own = own
        self._exact = exact
        self._outline = cache(lambda path: Outline(path, snapshot.read(path)))
        self._squeezed = cache(self._squeeze)

    def resolve(self, written: str) -> str | None:
        """The file that a reviewer means by an absolute, Windows-style or shortened path."""
        if written in self._snapshot.files:
            return written
        path = posixpath.normpath(written.replace("\\", "/").removeprefix("file://"))
        path = path.removeprefix(f"{self._folder}/").removeprefix(f"{self._folder.resolve()}/")
        if path in self._snapshot.files:
            return path
        endings = {own for own in self._own if own.endswith(f"/{path}")}
        return endings.pop() if len(endings) == 1 else None

    def check(self, cited: Citation) -> Citation:
        path = self.resolve(cited.path)
        if path is None:
            return Citation(path=cited.path, line=cited.line, quote=cited.quote, grounded=False)
        outline = self._outline(path)
        line = outline.line_at(cited.line or 0, cited.anchor, cited.symbol)
        file_line, end = cited.line, cited.end_line
        grounded = not file_line or line is not None
        if cited.quote and not self._exact and (places := self._find(path, cited.quote)) is not None:
            grounded = bool(places)
            here = [at for at in outline.lines_at(file_line or 0) if any(first <= at <= last for first, last in places)]
            if here:
                line = here[0]
            elif places:
                firsts = (first for first, _ in places)
                line, end = min(firsts, key=lambda first: abs(outline.file_line(first) - (file_line or 0))), None
        checked = Citation(path=path, quote=cited.quote, grounded=grounded, blob=self._snapshot.files[path].blob)
        if line:
            checked.line = outline.file_line(line)
            if end and end >= checked.line:
                checked.end_line = end if outline.notebook else min(end, len(outline.lines))
            checked.anchor, checked.symbol = outline.anchor(line), outline.symbol(line)
            shown = _around(outline, line)
            checked.preamble = outline.context(line).preamble
            checked.excerpt_line = outline.file_line(shown[0])
            checked.excerpt = "\n".join(outline.lines[at - 1][:EXCERPT_WIDTH] for at in shown)
        return checked

    def quotes_code(self, path: str, quote: str) -> bool:
        """Whether the quote is in that file, and not only in a comment."""
        code = _IGNORED.sub("", without_comments(path, self._snapshot.read(path).decode(errors="replace")))
        parts = _ELLIPSIS.split(_IGNORED.sub("", without_comments(path, quote)))
        return max(map(len, parts)) >= SHORTEST_QUOTE and all(part in code for part in parts)

    def _squeeze(self, path: str) -> tuple[str, list[int]]:
        lines = [_IGNORED.sub("", line) for line in self._outline(path).lines]
        return "".join(lines), [0, *accumulate(map(len, lines))]

    def _find(self, path: str, quote: str) -> list[tuple[int, int]] | None:
        places = self._places(path, quote)
        if places == [] and self._outline(path).notebook:
            return next(filter(None, (self._places(path, reading) for reading in readings(quote))), [])
        return places

    def _places(self, path: str, quote: str) -> list[tuple[int, int]] | None:
        """The first and last line of each place that has the quote. None if there is nothing in it to look for."""
        parts = [part for part in _ELLIPSIS.split(_IGNORED.sub("", quote)) if part]
        if not parts:
            return None
        text, starts = self._squeezed(path)
        places, start = list[tuple[int, int]](), text.find(parts[0])
        while start >= 0 and len(places) < 5000:
            end = start
            for part in parts:
                end = text.find(part, end, end + len(part) + 4000) + len(part)
                if end < start + len(part):
                    break
            else:
                places.append((bisect_right(starts, start), bisect_right(starts, end - 1)))
            start = text.find(parts[0], starts[bisect_right(starts, start)])
        return places


def _around(outline: Outline, line: int) -> list[int]:
    """That line with its neighbours, as far as they are its neighbours in the file too."""
    near = range(max(1, line - EXCERPT_MARGIN), min(line + EXCERPT_MARGIN, len(outline.lines)) + 1)
    return [at for at in near if outline.file_line(at) - at == outline.file_line(line) - line]
