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
_MAX_CACHED = 2000  # characters of a text
# Random text is masked even with no name: a key's middle lines in an excerpt, or a token that a model quotes.
_LONG_WORD = re.compile(r"(?:(?<![\w+/\\-])|(?<=\\[nrt])|(?<=\\)(?![nrt]))[\w+/-]{32,}+=?=?", re.ASCII)
# Fields that identify or locate: masking one would break matching or a link. Where it is only shown, a name loses
# what is surely a secret, as in the URL that a web scanner gives for a path.
_NAMES = frozenset({"path", "primary_file", "rule", "model_code", "pass_code", "bucket_code"})
_IDENTITY = _NAMES | {"blob", "anchor", "fingerprint", "tool_fingerprint", "web_url", "cwes", "cvss_v4_vector"}
_IDENTITY |= {"severity", "canonical_severity", "status"}

AnyReport = TypeVar("AnyReport", bound=Report)


def mask(text: str) -> str:
    """Replace each secret in the text by `[REDACTED]`. Its lines stay as they are."""
    return make_masker([text])(text)


def make_masker(texts: Iterable[str]) -> Callable[[str], str]:
    """Make a `mask` for texts that belong together: a secret found in one is hidden where another repeats it."""
    spans = {text: _secret_spans(text) for text in texts}
    values: dict[str, None] = {}
    for text, own_spans in spans.items():
        for start, end in own_spans:
            values[text[start:end]] = None
    # A plain word that serves as a password is masked only where it is given as one.
    repeated = [value for value in values if len(value) >= 6 and not value.isalpha()][:_MAX_REPEATED]

    def hide(text: str) -> str:
        own_spans = spans[text] if text in spans else _secret_spans(text)
        if not own_spans and not repeated:
            return text
        all_spans = list(own_spans)
        for value in repeated:
            all_spans += _occurrences(value, text)
        return _mask_spans(text, all_spans)

    return hide


def _occurrences(value: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(value, end)) >= 0:
        end = start + len(value)
        yield start, end


@functools.lru_cache(4096)
def mask_name(name: str) -> str:
    """Mask only the tokens and URL passwords in a path, rule or code."""
    spans = [(secret.start, secret.end) for secret in find_secrets(name) if secret.form in ("token", "url")]
    return _mask_spans(name, spans)


def _mask_spans(text: str, spans: list[tuple[int, int]]) -> str:
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def mask_report(report: AnyReport) -> AnyReport:
    """Return a copy with its texts and cited code masked. Paths and hashes stay, so it still joins its finding."""
    code: list[str] = []
    for citation in report.files:
        code += filter(None, (citation.quote, citation.excerpt, citation.step))
    return rewrite_texts(report, make_masker([*code, *_read_texts(report).values()]))


def rewrite_texts(report: AnyReport, hide: Callable[[str], str]) -> AnyReport:
    """Return a copy whose texts and cited code have gone through `hide`."""
    masked = replace(
        report,
        categories=[hide(category) for category in report.categories],
        files=[
            replace(
                cited,
                quote=cited.quote and hide(cited.quote),
                excerpt=cited.excerpt and hide(cited.excerpt),
                step=cited.step and hide(cited.step),
            )
            for cited in report.files
        ],
    )
    for name, text in _read_texts(report).items():
        setattr(masked, name, hide(text))
    return masked


def _read_texts(report: Report) -> dict[str, str]:
    values = {field.name: getattr(report, field.name) for field in fields(report) if field.name not in _IDENTITY}
    return {name: value for name, value in values.items() if isinstance(value, str)}


def mask_document(document: dict[str, Any]) -> dict[str, Any]:
    """Mask a finding, or anything else in our JSON shapes. The original is not changed."""
    texts: list[str] = []
    names: list[str] = []
    _collect_texts(document, texts, names)
    if not any(map(_secret_spans, texts)) and all(mask_name(name) == name for name in names):
        return document
    masked: dict[str, Any] = _mask_value(document, make_masker(texts))
    return masked


def _collect_texts(value: dict[str, Any] | list[Any], texts: list[str], names: list[str]) -> None:
    """Add the value's texts and names, at any depth, to those lists."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        if not item:
            continue
        if key in _IDENTITY:
            if key in _NAMES:
                names.append(item)
        elif isinstance(item, str):
            texts.append(item)
        elif isinstance(item, (dict, list)):
            _collect_texts(item, texts, names)


def _mask_value(value: Any, hide: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        masked = dict(value)
        for key, item in value.items():
            if key in _NAMES:
                masked[key] = _mask_value(item, mask_name)
            elif key not in _IDENTITY:
                masked[key] = _mask_value(item, hide)
        return masked
    if isinstance(value, list):
        return [_mask_value(item, hide) for item in value]
    return hide(value) if isinstance(value, str) else value


def _secret_spans(text: str) -> list[tuple[int, int]]:
    return _cached_search(text) if len(text) <= _MAX_CACHED else _search(text)


def _search(text: str) -> list[tuple[int, int]]:
    spans = [(secret.start, secret.end) for secret in find_secrets(text)]
    for start, end in long_runs(text, 32):
        for word in _LONG_WORD.finditer(text, start, end):
            # Hashes and commit ids are hexadecimal, in one case.
            if word[0] not in (word[0].lower(), word[0].upper()) and looks_random(word[0]):
                spans.append(word.span())
    return spans


_cached_search = functools.lru_cache(4096)(_search)  # a rule's texts recur in each of its findings
