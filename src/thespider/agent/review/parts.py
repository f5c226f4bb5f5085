"""Cutting a prompt into parts that fit in an agent's tool output."""

import json
from collections.abc import Iterator

from thespider.client.errors import UsageFailure
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

# Agents cut a tool's output at about 30,000 characters. This is counted as JSON, and leaves room for what goes with it.
PART_SIZE = 24_000
_LONGEST_ESCAPE = 12  # of one character in JSON


def split_prompt(prompt: str) -> list[str]:
    """Cut between lines, and within one only if no part could hold it. Control characters become visible."""
    parts: list[list[str]] = [[]]
    room = PART_SIZE
    for piece in _pieces(printable(prompt, keep="\n\t")):
        size = _size(piece)
        if size > room:
            parts.append([])
            room = PART_SIZE
        parts[-1].append(piece)
        room -= size
    return ["".join(part) for part in parts]


def choose_part(parts: list[str], number: int) -> str:
    if number > len(parts):
        raise UsageFailure(f"the prompt has only {counted(len(parts), 'part')}")
    return parts[number - 1]


def _pieces(text: str) -> Iterator[str]:
    step = PART_SIZE // _LONGEST_ESCAPE
    for line in text.splitlines(keepends=True):
        if _size(line) <= PART_SIZE:
            yield line
        else:
            yield from (line[start : start + step] for start in range(0, len(line), step))


def _size(text: str) -> int:
    return len(json.dumps(text)) - len('""')
