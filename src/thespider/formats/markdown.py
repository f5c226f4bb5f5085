"""Writing hostile text into Markdown, so that it adds no level 1 or 2 heading and swallows none."""

import json
import re
from collections.abc import Iterable, Sequence

from thespider.schemas.text import printable

NONE = "_none_"
_MARKER = re.compile(r">|(?:[-+*]|\d{1,9}[.)])(?= |$)")
_SPACES = re.compile(" *")
# A heading, a fence, a setext underline, an HTML block, or a link definition, which would hide its line.
_STRUCTURE = re.compile(r"#{1,2}(?: |$)|```|~~~|(?:=++|-++) *+$|<[A-Za-z/!?]|\[[^\]]*+\]:")
# Parsers give up on the rest of a document at some depth of quotes and lists; markdown-it does at 20.
_DEEPEST_MARKER = 14


def block(text: str) -> str:
    """Escape free text, which may keep its own lists, quotes and lesser headings."""
    if text[:1].isalpha() and text.isprintable():  # one plain line, as most are
        return text
    return "\n".join(map(_escape_structure, _lines(text))).strip("\n")


def heading(level: int, text: str) -> str:
    text = printable(text)
    if "#" in text:
        text = re.sub(r"(?<= )(?=#++ *+$)", r"\\", text)  # or trailing hashes would be taken for a closing mark
    return f"{'#' * level} {text}"


def code(text: str) -> str:
    """Write a code span on one line. Text with a control character becomes a JSON string."""
    if printable(text) != text:
        text = json.dumps(text)
    longest_run = max(map(len, re.findall("`+", text))) if "`" in text else 0
    ticks = "`" * (longest_run + 1)
    padding = " " if len(ticks) > 1 or text != text.strip(" ") or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def citation(path: str, line: int | None) -> str:
    path = path if printable(path) == path else json.dumps(path)
    return code(path if line is None else f"{path}:{line}")


def listing(text: str, first_line: int | None) -> str:
    """Write source code as an indented block, which needs no fence. It must follow a paragraph."""
    lines = _lines(text.rstrip("\r\n"))
    numbers = [""] * len(lines) if first_line is None else [str(first_line + n) for n in range(len(lines))]
    width = len(numbers[-1])
    return "\n".join(f"    {number:>{width}} | {line}".rstrip() for number, line in zip(numbers, lines, strict=True))


def facts(pairs: Iterable[tuple[str, object]]) -> str:
    """Write a list of labelled values, without those that are absent."""
    return "\n".join([f"- {label}: {printable(str(value))}" for label, value in pairs if value not in (None, "")])


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [" | ".join(map(_cell, row)) for row in rows]
    head = [" | ".join(columns), " | ".join(["---"] * len(columns))]
    return "\n".join(f"| {line} |" for line in (*head, *body)) if body else NONE


def _cell(value: object) -> str:
    text = "" if value is None else printable(str(value))
    return re.sub(r"(?<!\\)(\\*+)\|", r"\1\1\\|", text) if "|" in text else text


def _lines(text: str) -> list[str]:
    return printable(text.replace("\r\n", "\n").expandtabs(4), keep="\n").split("\n")


def _escape_structure(line: str) -> str:
    """Put a backslash before the line's first structure, looking past quote and list markers."""
    position = 0
    while spaces := _SPACES.match(line, position):
        position = spaces.end()
        marker = _MARKER.match(line, position)
        if _STRUCTURE.match(line, position):
            break
        if not marker:
            return line
        if position > _DEEPEST_MARKER:
            position = marker.end() - 1
            break
        position = marker.end()
    return f"{line[:position]}\\{line[position:]}"
