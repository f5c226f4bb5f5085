"""Reading work entries from JSON lines or CSV."""

import csv
import functools
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from thespider.formats.importers.values import InvalidFile, JsonObject
from thespider.formats.work_entries import values
from thespider.formats.work_entries.csv_export import unescape_cell
from thespider.formats.work_entries.time_trackers import PERSON, is_tracker_export, translate_row

MAX_BYTES = 128 << 20
_SHOWN_PROBLEMS = 10
_REQUIRED = ("entryDate", "durationMinutes", "description")
_DATE_HEADINGS = ("entrydate", "date", "day")
_VALUE_START = re.compile(r"[^\s,\ufeff]")
_PROSE = ("description", "note")
_DERIVED = ("userid", "source", "findingid", "createdat", "updatedat")  # the API's entries have them

Pairs = list[tuple[str, Any]]
Readers = dict[str, tuple[str, Callable[[Any], Any]]]  # a heading's letters -> its field, and how to read it


class EntryFile(msgspec.Struct, frozen=True):
    entries: list[tuple[int, JsonObject]]  # each with its line, and only the fields that are filled
    ignored: list[str]  # headings
    no_work: list[int]  # the lines of a tracker's breaks, and of its timers that were stopped at once


def read_entries(content: bytes, order: values.DateOrder | None) -> EntryFile:
    if len(content) > MAX_BYTES:
        raise InvalidFile(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidFile('it is not UTF-8 text; save it as UTF-8, in a spreadsheet as "CSV UTF-8"') from error
    if "\x00" in text:
        raise InvalidFile("it has NUL bytes, so it is not UTF-8 text; save it as UTF-8")
    readers = _field_readers(order or values.detect_date_order(_dates(text)))
    entries = []
    problems = []
    no_work = []
    ignored: dict[str, None] = {}
    for line, pairs in _records(text):
        if pairs is None:
            no_work.append(line)
            continue
        try:
            entries.append((line, _read_entry(pairs, readers, ignored)))
        except ValueError as error:
            problems.append((line, str(error)))
    if problems:
        raise invalid_lines(problems)
    if not entries:
        raise InvalidFile("it has no entries")
    return EntryFile(entries, list(ignored), no_work)


def _records(text: str) -> Iterator[tuple[int, Pairs | None]]:
    """Yield each record's line with its headings and values, or with None if it is no work."""
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", text)
    return _json_records(text) if is_json else _csv_records(text, _field_readers(None))


def _dates(text: str) -> Iterator[Any]:
    """Yield the file's dates, unless none can have its year last."""
    if re.search(r"\d[-/.]\d\d?[-/.]\d{4}", text):
        for _, pairs in _records(text):
            yield from (value for heading, value in pairs or () if values.normalize_heading(heading) in _DATE_HEADINGS)


def invalid_lines(problems: list[tuple[int, str]], verdict: str = "are wrong") -> InvalidFile:
    lines = [f"line {line}: {problem}" for line, problem in problems[:_SHOWN_PROBLEMS]]
    if len(problems) > _SHOWN_PROBLEMS:
        lines.append(f"and {len(problems) - _SHOWN_PROBLEMS:,} more")
    return InvalidFile(lines[0] if len(lines) == 1 else "\n  ".join([f"{len(problems):,} entries {verdict}", *lines]))


def _field_readers(order: values.DateOrder | None) -> Readers:
    name = values.text(320)
    spellings: list[tuple[str, str, Callable[[Any], Any]]] = [
        (" ".join(_DATE_HEADINGS), "entryDate", functools.partial(values.day, order=order)),
        ("durationminutes minutes", "durationMinutes", values.minutes),
        ("duration", "durationMinutes", values.duration),
        ("hours durationhours", "durationMinutes", values.hours),
        ("description", "description", values.description),
        ("note notes", "note", values.text(10_000)),
        ("tags tag", "tags", values.tags),
        ("project projectid", "project", name),
        ("user email", "user", name),
        ("startedat", "startedAt", values.instant),
        ("endedat", "endedAt", values.instant),
        ("externalid", "externalId", values.identifier),
        ("id", "id", str),
        ("revision", "revision", str),
        (PERSON, "person", name),
        ("workspaceid", "workspaceId", name),
    ]
    readers: Readers = {}
    for headings, field, read in spellings:
        for heading in headings.split():
            readers[heading] = field, read
    return readers


def _read_entry(pairs: Pairs, readers: Readers, ignored: dict[str, None]) -> JsonObject:
    entry: JsonObject = {}
    for heading, value in pairs:
        key = values.normalize_heading(heading)
        if isinstance(value, str) and key not in _PROSE:
            value = value.strip()
        if value in (None, "", []):
            continue
        if key not in readers:
            if not heading:
                raise ValueError(f"{values.short_repr(value)} has no heading; quote a cell that holds the separator")
            if key not in _DERIVED:
                ignored[heading] = None
            continue
        field, read = readers[key]
        try:
            value = read(value)
        except ValueError as error:
            raise ValueError(f"{heading}: {error}") from error
        if entry.setdefault(field, value) != value:
            raise ValueError(f"it gives {field} twice, differently")
    missing = [field for field in _REQUIRED if field not in entry]
    if missing:
        raise ValueError(f"it has no {' or '.join(missing)}")
    if "id" in entry and "workspaceId" in entry:
        values.identifier(entry["id"])
    elif entry.pop("id", None):  # another tool's row numbers would make two files overwrite each other
        ignored["id"] = None
    return entry


def _json_records(text: str) -> Iterator[tuple[int, Pairs]]:
    """Yield the JSON objects with their lines. They may be one a line, spread over lines, or in an array."""
    decode = json.JSONDecoder(object_pairs_hook=tuple).raw_decode
    start = 0
    end = len(text.rstrip())
    if text.lstrip().startswith("["):
        if text[end - 1] != "]":
            raise InvalidFile("its JSON array does not end")
        start = text.index("[") + 1
        end -= 1
    line = 1
    counted = 0  # up to here, line breaks are counted in `line`
    while match := _VALUE_START.search(text, start, end):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        try:
            pairs, start = decode(text, match.start())
        except (ValueError, RecursionError) as error:
            raise InvalidFile(f"line {line}: it is not valid JSON: {getattr(error, 'msg', error)}") from error
        if not isinstance(pairs, tuple):
            raise InvalidFile(f"line {line}: it is not a JSON object")
        yield line, list(pairs)


def _csv_records(text: str, readers: Readers) -> Iterator[tuple[int, Pairs | None]]:
    if not text.strip():
        return
    lines = io.StringIO(text, newline="")
    header_line, separator, headings = _find_header(lines, readers)
    # Our own export says exactly what the entry holds; in any other file, space around a cell is an accident.
    is_export = "workspaceId" in headings
    is_tracker = bool(_missing_fields(headings, readers))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    line = header_line + 1
    try:
        for row in reader:
            cells = [cell.strip().replace("\r\n", "\n") for cell in row]
            if any(cells) and cells != headings:
                named = itertools.zip_longest(headings, row if is_export else cells, fillvalue="")
                pairs = [(heading, unescape_cell(cell)) for heading, cell in named]
                yield line, translate_row(pairs) if is_tracker else pairs
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InvalidFile(f"line {line}: it is not valid CSV ({error}); check its quotation marks") from error


def _find_header(lines: Iterable[str], readers: Readers) -> tuple[int, str, list[str]]:
    """Find the header, and return its line, its separator and its headings. A title may stand above it."""
    missing = list(_REQUIRED)
    for number, line in enumerate(itertools.islice(lines, 50), 1):
        for separator in ",;\t|":
            headings = [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator), [])]
            missing = min(missing, _missing_fields(headings, readers), key=len)
            if not missing or is_tracker_export(headings):
                return number, separator, headings
    raise InvalidFile(f"it is neither JSON lines nor CSV with a heading for {', '.join(missing)}")


def _missing_fields(headings: list[str], readers: Readers) -> list[str]:
    fields = {readers[key][0] for key in map(values.normalize_heading, headings) if key in readers}
    return [field for field in _REQUIRED if field not in fields]
