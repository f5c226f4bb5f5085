"""The text in a Jupyter notebook's JSON, and the line of the file on which each row of it stands."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from thespider.agent.source.languages import file_suffix

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\],:]|\r\n?|\n')
_ROW = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_SOURCE_KEYS = ("source", "input")  # the second is that of nbformat 3
_OTHER_LANGUAGE = re.compile(r"\s*%%(?:bash|sh|script|sx|system|cmd|sql|js|javascript|perl|ruby|R)\b")
_LANGUAGE_PATHS = (("metadata", "language_info", "name"), ("metadata", "kernelspec", "language"))

_JsonPath = tuple[str | int, ...]  # the keys and indexes that lead to a value


class Row(msgspec.Struct, frozen=True):
    text: str
    line: int  # of the file; a notebook that is saved compactly has many rows on one
    cell: int | None = None  # only for code


class Notebook(msgspec.Struct, frozen=True):
    rows: list[Row]  # the cells' sources come first, so that outputs and metadata never stand between them
    is_python: bool

    @property
    def has_other_languages(self) -> bool:
        """Whether a cell is a program of its own, as with `%%bash`."""
        return any(row.cell is not None and _OTHER_LANGUAGE.match(row.text) for row in self.rows)


def read_notebook(path: str, content: bytes) -> Notebook | None:
    """Return the notebook's text. None for any other file, and for a notebook that is damaged."""
    if file_suffix(path) != "ipynb":
        return None
    try:
        text = content.decode("utf-8-sig")
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict) or not isinstance(document.get("cells", document.get("worksheets")), list):
        return None
    strings = dict(_read_strings(text))
    return Notebook(_arrange_rows(strings), _is_python(strings))


def _read_strings(text: str) -> Iterator[tuple[_JsonPath, Row]]:
    """Yield each string value of a valid JSON document with its line, which the standard parser does not tell."""
    json_path: list[str | int] = []
    line = 1
    previous = ""
    for token in _TOKEN.findall(text):
        if token[0] in "\r\n":
            line += 1
            continue
        if token in ("{", "["):
            json_path.append("" if token == "{" else 0)
        elif token in ("}", "]"):
            json_path.pop()
        elif token == "," and isinstance(json_path[-1], int):
            json_path[-1] += 1
        elif token[0] == '"':
            value = json.loads(token).encode(errors="replace").decode()  # without lone surrogates
            is_key = isinstance(json_path[-1], str) and previous != ":"
            if is_key:
                json_path[-1] = value
            else:
                yield tuple(json_path), Row(value, line)
        previous = token


def _arrange_rows(strings: dict[_JsonPath, Row]) -> list[Row]:
    """Return the rows of the cells' sources, and then those of all other strings."""
    sources: defaultdict[_JsonPath, list[Row]] = defaultdict(list)
    other_rows: list[Row] = []
    for json_path, string in strings.items():
        if cell := _find_source_cell(json_path):
            sources[cell].append(string)
            continue
        key = json_path[-1]
        if isinstance(key, str):  # a secret is known by its key
            string = Row(f'"{key}": "{string.text}"', string.line)
        other_rows += _split_rows([string])
    source_rows = []
    for number, (cell, parts) in enumerate(sources.items()):
        cell_type = strings.get((*cell, "cell_type"))
        is_code = cell_type is not None and cell_type.text == "code"
        source_rows += _split_rows(parts, number if is_code else None)
    return source_rows + other_rows


def _is_python(strings: dict[_JsonPath, Row]) -> bool:
    """Whether the metadata names Python, or no language."""
    languages = [strings[json_path].text for json_path in _LANGUAGE_PATHS if json_path in strings]
    return not any(languages) or any("python" in language.lower() for language in languages)


def _find_source_cell(json_path: _JsonPath) -> _JsonPath | None:
    """Return the path of the cell whose source this string is part of, if it is."""
    depth = 4 if json_path[0] == "worksheets" else 2
    is_source = len(json_path) > depth and json_path[depth - 2] == "cells" and json_path[depth] in _SOURCE_KEYS
    return json_path[:depth] if is_source else None


def _split_rows(parts: list[Row], cell: int | None = None) -> list[Row]:
    """Join the strings and cut them at line ends. A string may hold many rows, or only a piece of one."""
    rows: list[Row] = []
    is_unfinished = False
    for part in parts:
        for piece in _ROW.findall(part.text):
            text = piece.rstrip("\r\n")
            if is_unfinished:
                rows[-1] = Row(rows[-1].text + text, rows[-1].line, cell)
            else:
                rows.append(Row(text, part.line, cell))
            is_unfinished = text == piece
    return rows


def decode_quote(quote: str) -> Iterator[str]:
    """Yield what a quote from a notebook's JSON may mean: all of it without its escapes, or its longest string."""
    strings = [token for token in _TOKEN.findall(quote) if token[0] == '"']
    longest = max(strings, key=len, default="")
    for literal in (f'"{quote}"', longest):
        with suppress(ValueError):
            yield json.loads(literal, strict=False)
