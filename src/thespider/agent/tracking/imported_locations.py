"""Adding what the checkout shows of an imported result's code, so that a decision does not pass to other code."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from thespider.agent.snapshot.skip_rules import MAX_FILE_BYTES
from thespider.agent.snapshot.snapshot import blob_hash
from thespider.agent.source.anchors import Outline
from thespider.agent.source.encodings import as_utf_8
from thespider.schemas.reports import CheckoutLine, Citation


def describe_code(root: Path, citations: Iterable[Citation], scanned_at: float | None) -> None:
    """Give each quoted citation its function, and each unquoted one hashes of the checkout's code on its line.

    A log may be of another commit. So a quote must stand on its line, and without a quote the file must be unchanged
    since `scanned_at`, which is None if the log is known to be of other code.
    """
    by_path = defaultdict[str, list[Citation]](list)
    for citation in citations:
        if citation.line and not citation.anchor:
            by_path[citation.path].append(citation)
    for path, in_file in by_path.items():
        file = _read_file(root, path)
        if not file:
            continue
        content, changed_at = file
        # No worker follows an imported result, so only the same reading as last time can recognise its code.
        outline = Outline(path, as_utf_8(path, content), guess=True)
        blob = blob_hash(content, None)
        for citation in in_file:
            if citation.quote:
                _name_function(outline, citation)
            elif scanned_at is not None and changed_at <= scanned_at:
                citation.in_checkout = _describe_line(outline, blob, citation.line or 0)


def _describe_line(outline: Outline, blob: str, file_line: int) -> CheckoutLine | None:
    for line in outline.lines_at(file_line):
        if anchor := outline.anchor(line):
            context = outline.context(line)
            return CheckoutLine(blob=blob, anchor=anchor, symbol=context.symbol, preamble=context.preamble)
    return None


def _name_function(outline: Outline, citation: Citation) -> None:
    quoted_line = (citation.quote or "").strip().partition("\n")[0].strip()
    for line in outline.lines_at(citation.line or 0):
        if quoted_line and quoted_line in outline.lines[line - 1]:
            context = outline.context(line)
            citation.symbol = citation.symbol or context.symbol
            citation.preamble = context.preamble
            return


def _read_file(root: Path, path: str) -> tuple[bytes, float] | None:
    """Return the content of a source file of the checkout, and the time of its last change."""
    try:
        file = (root / path).resolve()
        if file.is_relative_to(root.resolve()) and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            return file.read_bytes(), file.stat().st_mtime
    except (OSError, RuntimeError):  # the second is a loop of links
        pass
    return None
