"""Filters on lists."""

import functools
import random
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from liquid import RenderContext
from liquid.filter import with_context
from liquid.token import TOKEN_EXPRESSION, Token

from thespider.server.reports.rendering.liquid.grammar import parse_value, tokens_of
from thespider.server.reports.rendering.liquid.values import items, member, number, property_of, text, tidy, truthy

Tested = Iterator[tuple[Any, bool]]

_ANY = object()


def _sort(value: object, path: object = None, *, natural: bool = False) -> list[Any]:
    def key(item: object) -> tuple[int, float, str]:
        found = property_of(item, path)
        if isinstance(found, int | float) and not natural:
            return 0, found, ""
        return 1 + (found is None), 0, text(found).lower() if natural else text(found)

    return sorted(items(value), key=key)


def _slice(value: object, start: object, size: object = 1) -> object:
    whole = items(value) if isinstance(value, list | tuple | range) else text(value)
    first = int(number(start)) + (len(whole) if number(start) < 0 else 0)
    return whole[first : first + int(number(size))] if first >= 0 else whole[:0]


def _join(value: object, separator: object = None) -> str:
    """Joins the items. A list within the list keeps its commas."""
    parts = (_join(item, ",") if isinstance(item, list) else text(item) for item in items(value))
    return (" " if separator is None else text(separator)).join(parts)


def _unique(value: object) -> list[Any]:
    return list({id(item) if isinstance(item, list | dict) else item: item for item in items(value)}.values())


def _sentence(value: object, last: object = "and") -> str:
    *others, final = [text(item) for item in items(value)] or [""]
    return f"{', '.join(others)}{',' * (len(others) > 1)} {text(last)} {final}" if others else final


def _sample(value: object, size: object = 1) -> object:
    chosen = random.sample(items(value), len(items(value)))[: int(number(size))]
    return member(chosen, 0) if size == 1 else chosen


def _grouped(keyed: Iterable[tuple[Any, object]], label: str) -> list[dict[str, Any]]:
    groups: dict[object, list[Any]] = {}
    for item, key in keyed:
        groups.setdefault(key, []).append(item)
    return [{label: key, "items": found} for key, found in groups.items()]


def _evaluated(value: object, name: object, source: object, context: RenderContext) -> Iterator[tuple[Any, object]]:
    """Yields each item with the value of an expression in which `name` stands for it."""
    token = Token(TOKEN_EXPRESSION, text(source), 0, text(source))
    expression = parse_value(context.env, tokens_of(token))
    for item in items(value):
        with context.extend({text(name): item}):
            result = expression.evaluate(context)
        yield item, result


def _selecting(name: str, conclude: Callable[[Tested], object]) -> dict[str, Callable[..., Any]]:
    """Makes the filter that tests a property, and its twin that tests an expression."""

    def by_property(value: object, path: object, wanted: object = _ANY) -> object:
        found = ((item, property_of(item, path)) for item in items(value))
        return conclude((item, truthy(own) if wanted is _ANY else own == wanted) for item, own in found)

    @with_context
    def by_expression(value: object, variable: object, source: object, *, context: RenderContext) -> object:
        return conclude((item, truthy(result)) for item, result in _evaluated(value, variable, source, context))

    return {name: by_property, f"{name}_exp": by_expression}


@with_context
def _group_by_expression(value: object, variable: object, source: object, *, context: RenderContext) -> object:
    return _grouped(_evaluated(value, variable, source, context), "name")


FILTERS: dict[str, Callable[..., Any]] = {
    "array_to_sentence_string": _sentence,
    "compact": lambda value: [item for item in items(value) if item is not None],
    "concat": lambda value, more=None: items(value) + items(more),
    "first": lambda value: member(value, 0),
    "group_by": lambda value, path: _grouped(((item, text(property_of(item, path))) for item in items(value)), "key"),
    "group_by_exp": _group_by_expression,
    "join": _join,
    "last": lambda value: member(value, -1),
    "map": lambda value, path: [property_of(item, path) for item in items(value)],
    "pop": lambda value: items(value)[:-1],
    "push": lambda value, item: [*items(value), item],
    "reverse": lambda value: items(value)[::-1],
    "sample": _sample,
    "shift": lambda value: items(value)[1:],
    "size": lambda value: len(value) if isinstance(value, Sized) else 0,
    "slice": _slice,
    "sort": _sort,
    "sort_natural": functools.partial(_sort, natural=True),
    "sum": lambda value, path=None: tidy(sum(number(property_of(item, path)) for item in items(value))),
    "uniq": _unique,
    "unshift": lambda value, item: [item, *items(value)],
    **_selecting("where", lambda tested: [item for item, passed in tested if passed]),
    **_selecting("reject", lambda tested: [item for item, passed in tested if not passed]),
    **_selecting("has", lambda tested: any(passed for _, passed in tested)),
    **_selecting("find", lambda tested: next((item for item, passed in tested if passed), None)),
    **_selecting("find_index", lambda tested: next((at for at, (_, passed) in enumerate(tested) if passed), None)),
}
