"""Keeping credentials out of other reviewers' reports, which quote the code around them."""

import re
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.secret_scan.search import Hit, Search, TextFile
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.formats.secrets.masking import MASK, mask_report, rewrite_texts
from thespider.formats.secrets.search import find_private_keys
from thespider.schemas.reports import Report

_MIN_PIECE = 8  # characters of a value that count as a part of it
_MIN_PASSWORD = 6
_SECONDS = 300


class CitedCredentials:
    """The credentials of the files that some reports cite."""

    def __init__(self, snapshot: Snapshot, reports: Sequence[Report], stop: threading.Event) -> None:
        paths = {path for report in reports for path in _list_paths(report) if path in snapshot.files}
        self._values: dict[str, list[str]] = {}
        self._token_paths: set[str] = set()
        self._has_failed = False
        files = [TextFile(path, snapshot.read(path), snapshot.is_test_code(path)) for path in paths]
        try:
            found = Search(stop, time.monotonic() + _SECONDS).search_files(files)
        except ScanFailure:
            self._has_failed = True
            return
        for file, hits in zip(files, found, strict=True):
            self._values[file.path] = list(dict.fromkeys(_read_values(file, hits)))
            if any(hit.rule != "named-value" for hit in hits):
                self._token_paths.add(file.path)

    def may_hold_token(self, path: str) -> bool:
        """Whether the file may hold more than a password that a person chose."""
        return self._has_failed or path in self._token_paths

    def hide(self, report: Report) -> Report:
        if self._has_failed:
            return mask_report(report)
        values = {value for path in _list_paths(report) for value in self._values.get(path, ())}
        return rewrite_texts(report, partial(_hide_values, values)) if values else report


def _list_paths(report: Report) -> set[str]:
    return {citation.path for citation in report.files if not citation.commit}


def _read_values(file: TextFile, hits: Iterable[Hit]) -> Iterator[str]:
    for hit in hits:
        value = file.text[hit.start : hit.end]
        if hit.rule == "private-key":
            key_text = file.text[hit.cited : hit.end]
            for key in find_private_keys(key_text):
                yield from (key_text[start:end] for start, end in key.lines)
        elif hit.rule not in ("named-value", "url-password") or _is_unlike_a_word(value):
            yield value


def _is_unlike_a_word(password: str) -> bool:
    """Whether it can be hidden wherever it stands, which `admin` cannot."""
    return len(password) >= _MIN_PASSWORD and not re.fullmatch("[A-Za-z][a-z]*", password)


def _hide_values(values: Collection[str], text: str) -> str:
    """Mask each value, and what is left of one where a long line was cut."""
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    for value in values:
        text = _hide_start(value, text)
        if value[-_MIN_PIECE:] in text:
            text = _hide_start(value[::-1], text[::-1], MASK[::-1])[::-1]
    return text


def _hide_start(value: str, text: str, mask: str = MASK) -> str:
    """Mask the value's start where a line or a quotation ends with it."""
    start = value[:_MIN_PIECE]
    if start not in text:
        return text
    return re.sub(f"{re.escape(start)}[^\\s`]*+", lambda cut: mask if value.startswith(cut[0]) else cut[0], text)
