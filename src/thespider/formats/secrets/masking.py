"""Masking secrets: the one set of rules for `--redact` and for everything that leaves the instance."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from typing import Any, TypeVar

from thespider.formats.secrets.search import find_secrets, looks_random
from thespider.formats.secrets.tokens import long_runs
from thespider.schemas.reports import Report

MASK = "[REDACTED]"
_MAX_REPEATED = 50
_MAX_REMEMBERED = 2000  # characters of a text
# Random text is masked even with no name: a key's middle lines in an excerpt, or a token that a model quotes.
_LONG_WORD = re.compile(r"(?:(?<![\w+/\\-])|(?<=\\[nrt])|(?<=\\)(?![nrt]))[\w+/-]{32,}+=?=?", re.ASCII)
# Fields that identify or locate: masking one would break matching or a link. Where it is only shown, a name loses
# what is surely a secret, as in the URL that a web scanner gives for a path.
_NAMES = frozenset({"path", "primary_file", "rule", "model_code", "pass_code", "bucket_code"})
_IDENTITY = _NAMES | {"blob", "anchor", "fingerprint", "tool_fingerprint", "web_url", "cwes", "cvss_v4_vector"}
_IDENTITY |= {"severity", "canonical_severity", "status"}

AnyReport = TypeVar("AnyReport", bound=Report)


def mask(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. Its lines stay as they are."""
    return make_masker([text])(text)


def make_masker(texts: Iterable[str]) -> Callable[[str], str]:
    """A `mask` for texts that belong together: a secret found in one is hidden where another just repeats it."""
    spans = {text: _spans(text) for text in texts}
    values = {text[start:end]: None for text, found in spans.items() for start, end in found}
    # A plain word that serves as a password is masked only where it is given as one.
    repeated = [value for value in values if len(value) >= 6 and not value.isalpha()][:_MAX_REPEATED]

    def hide(text: str) -> str:
        found = spans[text] if text in spans else _spans(text)
        if not (found or repeated):
            return text
        return _hidden(text, found + [span for value in repeated for span in _occurrences(value, text)])

    return hide


def _occurrences(value: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(value, end)) >= 0:
        yield start, (end := start + len(value))


@functools.lru_cache(4096)
def mask_name(name: str) -> str:
    """A path, rule or code without the tokens and URL passwords in it."""
    return _hidden(name, [(found.start, found.end) for found in find_secrets(name) if found.form in ("token", "url")])


def _hidden(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def mask_report(report: AnyReport) -> AnyReport:
    """A copy with its texts and cited code masked. Paths and hashes stay, so that it still joins its finding."""
    values = {field.name: getattr(report, field.name) for field in fields(report) if field.name not in _IDENTITY}
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    code = [text for citation in report.files for text in (citation.quote, citation.excerpt) if text]
    hide = make_masker([*code, *texts.values()])
    masked = replace(
        report,
        categories=[hide(category) for category in report.categories],
        files=[
            replace(cited, quote=cited.quote and hide(cited.quote), excerpt=cited.excerpt and hide(cited.excerpt))
            for cited in report.files
        ],
    )
    for name, text in texts.items():
        setattr(masked, name, hide(text))
    return masked


def mask_document(document: dict[str, Any]) -> dict[str, Any]:
    """A finding, or anything else in our JSON shapes, with its secrets masked. The original is not changed."""
    texts, names = list[str](), list[str]()
    _gather(document, texts, names)
    if not any(map(_spans, texts)) and all(mask_name(name) == name for name in names):
        return document
    masked: dict[str, Any] = _masked(document, make_masker(texts))
    return masked


def _gather(value: dict[str, Any] | list[Any], texts: list[str], names: list[str]) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if not item:
            continue
        if key in _IDENTITY:
            if key in _NAMES:
                names.append(item)
        elif isinstance(item, str):
            texts.append(item)
        elif isinstance(item, (dict, list)):
            _gather(item, texts, names)


def _masked(value: Any, hide: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {
            key: _masked(item, mask_name) if key in _NAMES else item if key in _IDENTITY else _masked(item, hide)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, hide) for item in value]
    return hide(value) if isinstance(value, str) else value


def _spans(text: str) -> list[tuple[int, int]]:
    return _remembered_search(text) if len(text) <= _MAX_REMEMBERED else _search(text)


def _search(text: str) -> list[tuple[int, int]]:
    spans = [(secret.start, secret.end) for secret in find_secrets(text)]
    for start, end in long_runs(text, 32):
        for word in _LONG_WORD.finditer(text, start, end):
            # Hashes and commit ids are hexadecimal, in one case.
            if word[0] not in (word[0].lower(), word[0].upper()) and looks_random(word[0]):
                spans.append(word.span())
    return spans


_remembered_search = functools.lru_cache(4096)(_search)  # a rule's texts recur in each of its findings
