"""Finding a file's credentials, by our rules and then by Kingfisher's. No result holds a value."""

import functools
import hashlib
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.secret_scan import kingfisher
from thespider.agent.runners.scanners.secret_scan.filters import is_documentation, rule_for, rule_for_token
from thespider.agent.source import notebooks
from thespider.agent.source.encodings import split_lines
from thespider.formats import secrets
from thespider.formats.secrets.credentials import hash_credential
from thespider.formats.secrets.search import Secret, find_private_keys, find_secrets

_MIN_KEY_LINE = 40  # characters; a key has a line this long


class TextFile(msgspec.Struct, frozen=True, dict=True):
    """A version of a file, or some of its lines."""

    path: str
    content: bytes  # in UTF-8
    in_test: bool = False

    @functools.cached_property
    def text(self) -> str:
        """Its lines as an outline has them, which for a notebook are those of its cells."""
        notebook = notebooks.read_notebook(self.path, self.content)
        if notebook:
            return "\n".join(row.text for row in notebook.rows)
        if b"\r" in self.content:
            return "\n".join(split_lines(self.content))
        return self.content.decode("utf-8-sig", "replace")


class Hit(msgspec.Struct, frozen=True, array_like=True):
    """A likely credential, by its place in the file's text."""

    rule: str
    name: str  # the kind of token, or the name that the value is given
    credential: str  # the value's hash
    start: int
    end: int
    cited: int  # where its report points: at the value, or at a private key's header


@functools.cache
def search_version() -> str:
    """Return a text that changes whenever a search may find something else."""
    files = [*Path(__file__).parent.glob("*.py"), *Path(secrets.__file__).parent.glob("*.py"), Path(notebooks.__file__)]
    return f"{digest_files(files)} {kingfisher.version()}"


class Search:
    """Searches until it is stopped or its deadline, a reading of the monotonic clock, has passed."""

    def __init__(self, stop: threading.Event, deadline: float) -> None:
        self._stop = stop
        self._deadline = deadline

    def check_time(self) -> None:
        if self._stop.is_set():
            raise ScanFailure("cancelled", "stopped before it had finished")
        if time.monotonic() > self._deadline:
            raise ScanFailure("timeout", "the secret scan ran out of time; timeout_seconds sets this limit")

    def search_files(self, files: Sequence[TextFile]) -> list[list[Hit]]:
        """Return each file's hits, in the order of its text. They are kept for the next run."""
        cache = BlobCache("secrets", list[Hit])
        keys = [_cache_key(file) for file in files]
        hits = cache.read(keys)
        missing = {key: file for key, file in zip(keys, files, strict=True) if key not in hits}
        found = dict(zip(missing, self.search_afresh(list(missing.values())), strict=True))
        cache.write(found)
        hits |= found
        return [hits[key] for key in keys]

    def search_afresh(self, files: Sequence[TextFile]) -> list[list[Hit]]:
        hits = []
        passages = []
        for file in files:
            self.check_time()
            own_hits, known_spans = _apply_own_rules(file)
            hits.append(own_hits)
            passages.append(kingfisher.select_passages(file.path, file.text, known_spans))
        tokens = kingfisher.find_tokens(passages, self._stop, self._deadline, self.check_time)
        for file, own_hits, own_tokens in zip(files, hits, tokens, strict=True):
            own_hits += _judge_tokens(file, own_tokens)
        return [_without_repeats(file, own_hits) for file, own_hits in zip(files, hits, strict=True)]


def _cache_key(file: TextFile) -> str:
    about = msgspec.json.encode([search_version(), file.path, file.in_test])
    return hashlib.sha256(about + file.content).hexdigest()


def _apply_own_rules(file: TextFile) -> tuple[list[Hit], list[tuple[int, int]]]:
    """Return the hits, the surest first, and the spans that need no second opinion."""
    text = file.text
    hits = []
    known_spans = []
    for key in find_private_keys(text):
        span = (key.lines[0][0], key.lines[-1][1])
        known_spans.append(span)
        if not key.is_encrypted and any(end - start >= _MIN_KEY_LINE for start, end in key.lines):
            hits.append(Hit("private-key", "private key", hash_credential(key.read_body(text)), *span, key.start))
    for secret in find_secrets(text):
        if secret.form == "private_key":
            continue
        rule = rule_for(secret, text, file.path, in_test=file.in_test)
        if rule:
            hits.append(_make_hit(rule, secret, text))
        if rule or secret.form == "token":
            known_spans.append((secret.start, secret.end))
    return hits, known_spans


def _judge_tokens(file: TextFile, tokens: list[Secret]) -> Iterator[Hit]:
    is_illustration = file.in_test or is_documentation(file.path)
    for token in tokens:
        if rule := rule_for_token(token.name, file.text[token.start : token.end], is_illustration):
            yield _make_hit(rule, token, file.text)


def _make_hit(rule: str, secret: Secret, text: str) -> Hit:
    credential = hash_credential(text[secret.start : secret.end])
    return Hit(rule, secret.name, credential, secret.start, secret.end, secret.start)


def _without_repeats(file: TextFile, hits: list[Hit]) -> list[Hit]:
    """Keep the first of the hits that overlap, such as a token and the value of `token`, and sort them."""
    if len(hits) < 2:
        return hits
    is_taken = bytearray(len(file.text))
    kept = []
    for hit in hits:
        if is_taken.find(1, hit.start, hit.end) < 0:
            is_taken[hit.start : hit.end] = b"\1" * (hit.end - hit.start)
            kept.append(hit)
    return sorted(kept, key=lambda hit: hit.start)
