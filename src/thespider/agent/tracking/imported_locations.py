"""Naming the function around an imported result, so that a decision does not follow its text into another."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from thespider.agent.snapshot.skip_rules import MAX_FILE_BYTES
from thespider.agent.source.anchors import Outline
from thespider.agent.source.encodings import as_utf_8
from thespider.schemas.reports import Citation


def name_functions(root: Path, citations: Iterable[Citation]) -> None:
    """Give each citation its function, if the checkout has its quote on that line: a log may be of another commit."""
    by_path = defaultdict[str, list[Citation]](list)
    for citation in citations:
        if citation.line and citation.quote and not citation.anchor:
            by_path[citation.path].append(citation)
    for path, in_file in by_path.items():
        if outline := _read_outline(root, path):
            for citation in in_file:
                _name_function(outline, citation)


def _name_function(outline: Outline, citation: Citation) -> None:
    quoted_line = (citation.quote or "").strip().partition("\n")[0].strip()
    for line in outline.lines_at(citation.line or 0):
        if quoted_line and quoted_line in outline.lines[line - 1]:
            context = outline.context(line)
            citation.symbol = citation.symbol or context.symbol
            citation.preamble = context.preamble
            return


def _read_outline(root: Path, path: str) -> Outline | None:
    try:
        file = (root / path).resolve()
        if file.is_relative_to(root.resolve()) and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            return Outline(path, as_utf_8(path, file.read_bytes()))
    except (OSError, RuntimeError):  # the second is a loop of links
        pass
    return None
