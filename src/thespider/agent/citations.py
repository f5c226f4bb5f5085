"""Checking each citation against the snapshot, and adding the facts that the server cannot see."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from thespider.agent.anchors import Outline
from thespider.agent.snapshot import Snapshot
from thespider.agent.statements import without_comments
from thespider.wire.reports import Citation

EXCERPT_MARGIN = 3
EXCERPT_WIDTH = 400
SHORTEST_QUOTE = 6  # less than this is found in any file

_IGNORED = re.compile(r"[\s'\"`]+")  # models retype indentation and quotes
_ELLIPSIS = re.compile(r"\.\.\.|…")


class Citations:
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
        line, end = cited.line, cited.end_line
        grounded = (line or 0) <= len(outline.lines)
        if cited.quote and not self._exact and (places := self._find(path, cited.quote)) is not None:
            grounded = bool(places)
            if places and not any(first <= (line or 0) <= last for first, last in places):
                line, end = min((first for first, _ in places), key=lambda first: abs(first - (line or 0))), None
        checked = Citation(path=path, quote=cited.quote, grounded=grounded, blob=self._snapshot.files[path].blob)
        if line and line <= len(outline.lines):
            checked.line, checked.end_line = line, min(end, len(outline.lines)) if end and end >= line else None
            checked.anchor, checked.symbol = outline.anchor(line), outline.symbol(line)
            checked.excerpt_line = max(1, line - EXCERPT_MARGIN)
            shown = outline.lines[checked.excerpt_line - 1 : line + EXCERPT_MARGIN]
            checked.excerpt = "\n".join(text[:EXCERPT_WIDTH] for text in shown)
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
