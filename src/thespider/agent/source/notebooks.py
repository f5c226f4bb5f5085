"""The text in a Jupyter notebook's JSON, and the line of the file on which each row of it stands."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from thespider.agent.source.languages import file_suffix

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\],:]|\r\n?|\n')
_ROW = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_SOURCE_KEYS = ("source", "input")  # the second is that of nbformat 3
_OTHER_LANGUAGE = re.compile(r"\s*%%(?:bash|sh|script|sx|system|cmd|sql|js|javascript|perl|ruby|R)\b")
_LANGUAGE_KEYS = (("language_info", "name"), ("kernelspec", "language"))

_Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


class Row(NamedTuple):
    text: str
    line: int  # of the file; a notebook that is saved compactly has many rows on one
    cell: int | None = None  # only for code


@dataclass(frozen=True)
class Notebook:
    rows: list[Row]  # the cells' sources come first, so that outputs and metadata never stand between them
    is_python: bool

    @property
    def has_other_languages(self) -> bool:
        """Whether a cell is a program of its own, as with `%%bash`."""
        return any(row.cell is not None and _OTHER_LANGUAGE.match(row.text) for row in self.rows)


def read_notebook(path: str, content: bytes) -> Notebook | None:
    """None for any other file, and for a notebook that is damaged."""
    if file_suffix(path) != "ipynb":
        return None
    try:
        text = content.decode("utf-8-sig")
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict) or not isinstance(document.get("cells", document.get("worksheets")), list):
        return None
    strings = dict(_strings(text))
    sources, others = defaultdict[_Place, list[Row]](list), list[Row]()
    for place, string in strings.items():
        if cell := _cell_with_source_at(place):
            sources[cell].append(string)
        else:
            # A secret is known by its key.
            key = f'"{place[-1]}": ' if isinstance(place[-1], str) else ""
            others += _rows([string._replace(text=f'{key}"{string.text}"' if key else string.text)])
    rows = []
    for number, (cell, parts) in enumerate(sources.items()):
        kind = strings.get((*cell, "cell_type"))
        rows += _rows(parts, number if kind and kind.text == "code" else None)
    languages = [strings[place].text for keys in _LANGUAGE_KEYS if (place := ("metadata", *keys)) in strings]
    is_python = not any(languages) or any("python" in language.lower() for language in languages)
    return Notebook(rows + others, is_python)


def _strings(text: str) -> Iterator[tuple[_Place, Row]]:
    """Each string value of a valid JSON document. The standard parser does not tell their lines."""
    place: list[str | int] = []
    line, previous = 1, ""
    for token in _TOKEN.findall(text):
        if token[0] in "\r\n":
            line += 1
            continue
        if token in ("{", "["):
            place.append("" if token == "{" else 0)
        elif token in ("}", "]"):
            place.pop()
        elif token == "," and isinstance(place[-1], int):
            place[-1] += 1
        elif token[0] == '"':
            value = json.loads(token).encode(errors="replace").decode()  # without lone surrogates
            if isinstance(place[-1], str) and previous != ":":
                place[-1] = value
            else:
                yield tuple(place), Row(value, line)
        previous = token


def _cell_with_source_at(place: _Place) -> _Place | None:
    depth = 4 if place[0] == "worksheets" else 2
    is_source = len(place) > depth and place[depth - 2] == "cells" and place[depth] in _SOURCE_KEYS
    return place[:depth] if is_source else None


def _rows(parts: list[Row], cell: int | None = None) -> list[Row]:
    """Join the strings and cut them at line ends. A string may hold many rows, or only a piece of one."""
    rows: list[Row] = []
    is_open = False
    for part in parts:
        for piece in _ROW.findall(part.text):
            text = piece.rstrip("\r\n")
            if is_open:
                rows[-1] = rows[-1]._replace(text=rows[-1].text + text)
            else:
                rows.append(Row(text, part.line, cell))
            is_open = text == piece
    return rows


def readings(quote: str) -> Iterator[str]:
    """What a quote from a notebook's JSON may mean: all of it without its escapes, or its longest string."""
    strings = [token for token in _TOKEN.findall(quote) if token[0] == '"']
    for literal in (f'"{quote}"', max(strings, key=len, default="")):
        with suppress(ValueError):
            yield json.loads(literal, strict=False)
