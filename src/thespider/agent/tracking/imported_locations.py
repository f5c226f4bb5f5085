"""Naming the function around an imported result, so that a decision does not follow its text into another."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from thespider.agent.snapshot.skip_rules import MAX_FILE_BYTES
from thespider.agent.source.anchors import Outline
from thespider.agent.source.encodings import as_utf_8
from thespider.schemas.reports import Citation


def name_functions(root: Path, citations: Iterable[Citation]) -> None:
    """A log may be of another commit, so only where the checkout has the quoted code on that very line."""
    by_path = defaultdict[str, list[Citation]](list)
    for cited in citations:
        if cited.line and cited.quote and not cited.anchor:
            by_path[cited.path].append(cited)
    for path, in_file in by_path.items():
        if outline := _outline(root, path):
            for cited in in_file:
                _name_function(outline, cited)


def _name_function(outline: Outline, cited: Citation) -> None:
    first = (cited.quote or "").strip().partition("\n")[0].strip()
    for line in outline.lines_at(cited.line or 0):
        if first and first in outline.lines[line - 1]:
            context = outline.context(line)
            cited.symbol, cited.preamble = cited.symbol or context.symbol, context.preamble
            return


def _outline(root: Path, path: str) -> Outline | None:
    try:
        file = (root / path).resolve()
        if file.is_relative_to(root.resolve()) and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            return Outline(path, as_utf_8(path, file.read_bytes()))
    except (OSError, RuntimeError):  # the second is a loop of links
        pass
    return None
