"""Filters on lists. A template can pass an argument by its name, so those names are part of the dialect."""

import functools
import random
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from liquid import RenderContext
from liquid.filter import with_context
from liquid.token import TOKEN_EXPRESSION, Token

from thespider.server.reports.rendering.liquid.grammar import parse_value, tokenize_expression
from thespider.server.reports.rendering.liquid.values import (
    get_member,
    get_property,
    int_if_whole,
    is_truthy,
    to_list,
    to_number,
    to_text,
)

Tested = Iterator[tuple[Any, bool]]  # each item, and whether it passed

_ANY = object()
_NUMBERS, _TEXTS, _NILS = range(3)  # the order in which they are sorted


def _sort(value: object, path: object = None, *, natural: bool = False) -> list[Any]:
    def sort_key(item: object) -> tuple[int, float, str]:
        key = get_property(item, path)
        if key is None:
            return _NILS, 0, ""
        if natural:
            return _TEXTS, 0, to_text(key).lower()
        if isinstance(key, int | float):
            return _NUMBERS, key, ""
        return _TEXTS, 0, to_text(key)

    return sorted(to_list(value), key=sort_key)


def _slice(value: object, start: object, size: object = 1) -> object:
    whole = to_list(value) if isinstance(value, list | tuple | range) else to_text(value)
    first = int(to_number(start))
    if to_number(start) < 0:
        first += len(whole)
    if first < 0:
        return whole[:0]
    return whole[first : first + int(to_number(size))]


def _join(value: object, separator: object = None) -> str:
    """Join the items. A list within the list keeps its commas."""
    parts = [_join(item, ",") if isinstance(item, list) else to_text(item) for item in to_list(value)]
    joiner = " " if separator is None else to_text(separator)
    return joiner.join(parts)


def _remove_duplicates(value: object) -> list[Any]:
    by_identity = {}
    for item in to_list(value):
        identity = id(item) if isinstance(item, list | dict) else item
        by_identity[identity] = item
    return list(by_identity.values())


def _join_as_sentence(value: object, last: object = "and") -> str:
    words = [to_text(item) for item in to_list(value)]
    if len(words) < 2:
        return "".join(words)
    *others, final = words
    comma = "," if len(others) > 1 else ""
    return f"{', '.join(others)}{comma} {to_text(last)} {final}"


def _sample(value: object, size: object = 1) -> object:
    items = to_list(value)
    chosen = random.sample(items, len(items))[: int(to_number(size))]
    return get_member(chosen, 0) if size == 1 else chosen


def _sum(value: object, path: object = None) -> float:
    return int_if_whole(sum(to_number(get_property(item, path)) for item in to_list(value)))


def _evaluate_each(value: object, name: object, source: object, context: RenderContext) -> Iterator[tuple[Any, object]]:
    """Yield each item with the value of an expression in which `name` stands for it."""
    token = Token(TOKEN_EXPRESSION, to_text(source), 0, to_text(source))
    expression = parse_value(context.env, tokenize_expression(token))
    for item in to_list(value):
        with context.extend({to_text(name): item}):
            result = expression.evaluate(context)
        yield item, result


def _group(keyed: Iterable[tuple[Any, object]], label: str) -> list[dict[str, Any]]:
    groups: dict[object, list[Any]] = {}
    for item, key in keyed:
        groups.setdefault(key, []).append(item)
    return [{label: key, "items": items} for key, items in groups.items()]


def _group_by(value: object, path: object) -> object:
    keyed = [(item, to_text(get_property(item, path))) for item in to_list(value)]
    return _group(keyed, "key")


@with_context
def _group_by_expression(value: object, variable: object, source: object, *, context: RenderContext) -> object:
    return _group(_evaluate_each(value, variable, source, context), "name")


def _test_property(value: object, path: object, wanted: object) -> Tested:
    for item in to_list(value):
        actual = get_property(item, path)
        passed = is_truthy(actual) if wanted is _ANY else actual == wanted
        yield item, passed


def _make_selectors(name: str, select: Callable[[Tested], object]) -> dict[str, Callable[..., Any]]:
    """Return the filter that tests a property of each item, and its `_exp` twin that tests an expression."""

    def by_property(value: object, path: object, wanted: object = _ANY) -> object:
        return select(_test_property(value, path, wanted))

    @with_context
    def by_expression(value: object, variable: object, source: object, *, context: RenderContext) -> object:
        return select((item, is_truthy(result)) for item, result in _evaluate_each(value, variable, source, context))

    return {name: by_property, f"{name}_exp": by_expression}


def _find(tested: Tested) -> object:
    return next((item for item, passed in tested if passed), None)


def _find_index(tested: Tested) -> int | None:
    for index, (_, passed) in enumerate(tested):
        if passed:
            return index
    return None


FILTERS: dict[str, Callable[..., Any]] = {
    "array_to_sentence_string": _join_as_sentence,
    "compact": lambda value: [item for item in to_list(value) if item is not None],
    "concat": lambda value, more=None: to_list(value) + to_list(more),
    "first": lambda value: get_member(value, 0),
    "group_by": _group_by,
    "group_by_exp": _group_by_expression,
    "join": _join,
    "last": lambda value: get_member(value, -1),
    "map": lambda value, path: [get_property(item, path) for item in to_list(value)],
    "pop": lambda value: to_list(value)[:-1],
    "push": lambda value, item: [*to_list(value), item],
    "reverse": lambda value: to_list(value)[::-1],
    "sample": _sample,
    "shift": lambda value: to_list(value)[1:],
    "size": lambda value: len(value) if isinstance(value, Sized) else 0,
    "slice": _slice,
    "sort": _sort,
    "sort_natural": functools.partial(_sort, natural=True),
    "sum": _sum,
    "uniq": _remove_duplicates,
    "unshift": lambda value, item: [item, *to_list(value)],
    **_make_selectors("where", lambda tested: [item for item, passed in tested if passed]),
    **_make_selectors("reject", lambda tested: [item for item, passed in tested if not passed]),
    **_make_selectors("has", lambda tested: any(passed for _, passed in tested)),
    **_make_selectors("find", _find),
    **_make_selectors("find_index", _find_index),
}
