"""Kingfisher, for the token formats that our own rules lack.

It is slow to start, so it runs only if a random word is left unexplained and one of its rules may match there. It gets
copies of the passages around such words, under names of ours: it never sees the checkout, its settings or git config.
"""

import functools
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import PackageNotFoundError
from importlib.metadata import version as package_version
from pathlib import Path
from typing import TypeVar

import msgspec

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.process import run_process, scratch_folder
from thespider.agent.runners.limits import limit_failure
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.secret_scan import rule_choice
from thespider.agent.runners.scanners.secret_scan.rule_choice import Rule, choose_rules, translate_rule
from thespider.client.home import cache_folder
from thespider.formats.secrets.masking import mask
from thespider.formats.secrets.search import Secret, is_random_word
from thespider.formats.secrets.tokens import long_runs

T = TypeVar("T")

_OFFLINE = ("--no-validate", "--no-update-check")  # without the first, it sends each secret to its provider
_OPTIONS = ("--redact", "--no-ignore", "--no-dedup", "--turbo", "--no-extract-archives", "--git-history", "none")
_OUTPUT = ("--quiet", "--format", "json", "--jobs", "1")
_FINISHED = (0, 200)  # exit codes: it found nothing, or something
# Our own rules judge what has no issuer's format, and an id is no secret.
_IGNORED_RULE = re.compile(r"generic|^private-key|^jwt|^curl-|^pkcs|^kubernetes|connection-string|public|-id\b")
_CAPITALS = {"api": "API", "pat": "PAT", "id": "ID", "oauth": "OAuth", "sas": "SAS"}

_MAX_CHOSEN_RULES = 100  # with more, it pays to compile them all and keep the result
_MIN_WORD = 20
_MAX_WORD = 2000  # a longer one is an image or a font
_MARGIN = 100  # characters around a word, for the rules that want the issuer's name near it
_CHECKSUM = re.compile(r"(?:sha(?:1|256|384|512)[-:=]|h1:)[\w+/=]+|(?<=@)[0-9a-f]{40}")  # or a pinned commit
_NO_TOKENS = re.compile(r"\.(?:svg|map|sum|lock|pem|crt)$|[.-]lock\.(?:json|yaml)$")  # but in an address, found by us

_running = threading.Lock()  # one at a time: the first lists the rules for all, and each takes up to 150 MB


class Passage(msgspec.Struct, frozen=True):
    start: int  # in the file's text
    text: str


class _ListedRule(msgspec.Struct):
    id: str
    pattern: str
    visible: bool  # the others only support a visible one, which brings them along


class _Rule(msgspec.Struct):
    name: str


class _Place(msgspec.Struct):
    path: str
    line: int
    column_start: int  # in bytes, from 0
    column_end: int  # of the last byte


class _Result(msgspec.Struct):
    rule: _Rule
    finding: _Place


class _Output(msgspec.Struct):
    findings: list[_Result]


@functools.cache
def version() -> str:
    try:
        return package_version("kingfisher-bin")
    except PackageNotFoundError:
        return "missing"  # its slices then fail with the cause


def select_passages(path: str, text: str, known_spans: Sequence[tuple[int, int]]) -> list[Passage]:
    """Return the text around each word that could be a token, and is in none of the known spans."""
    if _NO_TOKENS.search(path):
        return []
    spans: list[tuple[int, int]] = []
    for start, end in _find_random_words(text, known_spans):
        if spans and start - _MARGIN <= spans[-1][1]:
            spans[-1] = (spans[-1][0], end + _MARGIN)
        else:
            spans.append((max(start - _MARGIN, 0), end + _MARGIN))
    return [Passage(start, text[start:end]) for start, end in spans]


def _find_random_words(text: str, known_spans: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    is_known = bytearray(len(text) if known_spans else 0)
    for start, end in known_spans:
        is_known[start:end] = b"\1" * (end - start)
    for start, end in long_runs(text, _MIN_WORD):
        if end - start > _MAX_WORD or is_known.find(1, start, end) >= 0:
            continue
        if is_random_word(text[start:end]) and not _CHECKSUM.fullmatch(text, start, end):
            yield start, end


def find_tokens(
    files: Sequence[list[Passage]], stop: threading.Event, deadline: float, check_time: Callable[[], None]
) -> list[list[Secret]]:
    """Return the tokens in each file's passages, by their places in the file's text."""
    tokens: list[list[Secret]] = [[] for _ in files]
    if not any(files):
        return tokens
    with _running:
        rules = _load_rules(stop, deadline)
    rule_ids = choose_rules(rules, (passage.text for passages in files for passage in passages), check_time)
    if not rule_ids:
        return tokens
    with _running, scratch_folder() as scratch:
        (scratch / "passages").mkdir()
        for number, passages in enumerate(files):
            if passages:  # in ASCII, so that a column counts characters
                content = "\n".join(passage.text for passage in passages).encode("ascii", "replace")
                (scratch / "passages" / str(number)).write_bytes(content.replace(b"\0", b" "))
        arguments = ["scan", "passages", *_OFFLINE, *_OPTIONS, *_OUTPUT, *_list_rule_options(rule_ids)]
        results = _decode(_run(arguments, scratch, stop, deadline), _Output).findings
    line_starts = functools.cache(lambda number: _list_line_starts(files[number]))
    for result in results:
        place = result.finding
        number = int(Path(place.path).name)
        start = line_starts(number)[place.line - 1]
        if not _is_ignored(result.rule.name) and place.column_end > place.column_start:
            name = _describe_rule(result.rule.name)
            tokens[number].append(Secret("token", name, start + place.column_start, start + place.column_end + 1))
    return tokens


def _load_rules(stop: threading.Event, deadline: float) -> list[Rule]:
    """Return its rules that we report, which it lists only once on this machine."""
    cache = BlobCache("kingfisher-rules", list[Rule])
    key = f"{version()} {digest_files([Path(__file__), Path(rule_choice.__file__)])}"
    if rules := cache.read([key]).get(key):
        return rules
    with scratch_folder() as scratch:
        output = _run(["rules", "list", "--no-update-check", "--format", "json"], scratch, stop, deadline)
    listed = [rule for rule in _decode(output, list[_ListedRule]) if rule.visible]
    rules = [translate_rule(rule.id, rule.pattern) for rule in listed if not _is_ignored(rule.id.partition(".")[2])]
    cache.write({key: rules})
    return rules


def _is_ignored(name: str) -> bool:
    return _IGNORED_RULE.search(name) is not None


def _list_rule_options(rule_ids: list[str]) -> list[str]:
    if len(rule_ids) > _MAX_CHOSEN_RULES:
        return ["--rule-cache-dir", str(cache_folder() / "kingfisher")]
    return ["--no-rule-cache", *(f"--rule={rule_id}" for rule_id in rule_ids)]


def _run(arguments: Sequence[str], scratch: Path, stop: threading.Event, deadline: float) -> bytes:
    try:
        from kingfisher import get_binary_path
    except ImportError as error:
        raise ScanFailure("crashed", "the package kingfisher-bin is missing; install TheSpider again") from error

    env = {"HOME": str(scratch), "TMPDIR": str(scratch)}
    timeout = deadline - time.monotonic()
    finished = run_process([get_binary_path(), *arguments], cwd=scratch, timeout=timeout, stop=stop, env=env)
    if failure := limit_failure(finished.ending, timeout):
        raise ScanFailure(*failure)
    if finished.exit_code not in _FINISHED:
        raise ScanFailure("crashed", f"Kingfisher failed with {mask(finished.complaint)}")
    return finished.stdout


def _decode(output: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(output, type=shape)
    except msgspec.DecodeError as error:
        raise ScanFailure("invalid_output", f"Kingfisher's output cannot be read: {error}") from error


def _list_line_starts(passages: list[Passage]) -> list[int]:
    """Return where in the file's text each line of its joined passages starts."""
    starts = []
    for passage in passages:
        position = passage.start
        for line in passage.text.split("\n"):
            starts.append(position)
            position += len(line) + 1
    return starts


def _describe_rule(name: str) -> str:
    """Turn `figma-api-token` into `Figma API token`."""
    issuer, *words = re.split(r"[-/_]", name.partition(".")[0])
    return " ".join([issuer.capitalize(), *(_CAPITALS.get(word, word) for word in words)])
