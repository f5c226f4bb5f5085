"""The lines that a report shows around a cited one."""

from thespider.agent.source.anchors import Outline

EXCERPT_MARGIN = 3
EXCERPT_WIDTH = 400


def list_excerpt_lines(outline: Outline, line: int) -> list[int]:
    """Return that line with its neighbours, as far as they are its neighbours in the file too."""
    first = max(1, line - EXCERPT_MARGIN)
    last = min(line + EXCERPT_MARGIN, len(outline.lines))
    offset = outline.file_line(line) - line
    return [number for number in range(first, last + 1) if outline.file_line(number) - number == offset]
