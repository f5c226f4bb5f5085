"""Choosing those of Kingfisher's rules that can match. It takes seconds to compile all, and most texts need none."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import msgspec

# Python's engine can take long on a long text, so it gets overlapping windows. Each match fits in half of one.
_WINDOW = 5000
_POSIX_CLASSES = {"[:alnum:]": "a-z0-9", "[:alpha:]": "a-z", "[:digit:]": "0-9", "[:xdigit:]": "a-f0-9"}


class Rule(msgspec.Struct, frozen=True, array_like=True):
    id: str
    pattern: str  # in Python's syntax; it matches at least what Kingfisher's does
    words: list[str]  # each match holds one of these, in lower case


def translate_rule(rule_id: str, pattern: str) -> Rule:
    """Translate a rule. One that Python cannot read matches everything."""
    pattern = pattern.replace("(?i)", "").replace(r"\z", r"\Z")
    for name, characters in _POSIX_CLASSES.items():
        pattern = pattern.replace(name, characters)
    with warnings.catch_warnings(action="error", category=FutureWarning):  # of a class within a class
        try:
            return Rule(rule_id, pattern, _list_words(_parser.parse(pattern)))
        except (re.error, FutureWarning):
            return Rule(rule_id, "", [""])


def choose_rules(rules: Iterable[Rule], texts: Iterable[str], check_time: Callable[[], None]) -> list[str]:
    """Return the ids of the rules that may match one of the texts."""
    windows = (text[start : start + _WINDOW] for text in texts for start in range(0, len(text), _WINDOW // 2))
    lowered = set(map(str.lower, windows))
    everything = "\n".join(lowered)
    chosen = []
    for rule in rules:
        words = [word for word in rule.words if word in everything]
        for text in {text for word in words for text in lowered if word in text}:
            check_time()
            if _compile(rule.pattern).search(text):
                chosen.append(rule.id)
                break
    return chosen


@functools.cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE | re.ASCII)


def _list_words(parts: Sequence[tuple[Any, Any]]) -> list[str]:
    """Of the lists of words that a parsed pattern needs one of, return that whose shortest word is the longest."""
    return max(_list_needs(parts), key=lambda words: min(map(len, words)))


def _list_needs(parts: Sequence[tuple[Any, Any]]) -> Iterator[list[str]]:
    word = ""
    for kind, value in parts:
        if kind is _parser.LITERAL:
            word += chr(value).lower()
            continue
        yield [word]
        word = ""
        if kind is _parser.SUBPATTERN or (kind in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and value[0]):
            yield _list_words(value[-1])
        elif kind is _parser.BRANCH:
            yield [needed for branch in value[1] for needed in _list_words(branch)]
    yield [word]
