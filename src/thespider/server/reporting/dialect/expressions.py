"""The expressions that LiquidJS evaluates otherwise than python-liquid, whose parser has no hooks for them."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from liquid import RenderContext
from liquid.builtin.expressions import logical, loop, primitive
from liquid.expression import Expression

from thespider.server.reporting.dialect.values import number, text, truthy

_BACKSLASHED = re.compile(r"\\(u(?![dD][89a-fA-F]|0000)[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class _Blank(primitive.Blank):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return not truthy(other) or super().__eq__(other)


class _Not(logical.LogicalNotExpression):
    """It binds tighter than `and` and `or`."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> bool:
        rest = self.right
        if not isinstance(rest, logical.LogicalAndExpression | logical.LogicalOrExpression):
            return not truthy(rest.evaluate(context))
        first, second = not truthy(rest.left.evaluate(context)), truthy(rest.right.evaluate(context))
        return first and second if isinstance(rest, logical.LogicalAndExpression) else first or second


class _Loop(loop.LoopExpression):
    __slots__ = ()

    def evaluate(self, context: RenderContext) -> tuple[Iterator[object], int]:
        if self.limit and self.limit.evaluate(context) == 0:
            return iter(()), 0
        return super().evaluate(context)


def _comparing(kind: type, compare: Callable[[Any, Any], bool]) -> type:
    def evaluate(self: Any, context: RenderContext) -> bool:
        left, right = self.left.evaluate(context), self.right.evaluate(context)
        if isinstance(left, str) and isinstance(right, str):
            return compare(left, right)
        return compare(number(left, otherwise=math.nan), number(right, otherwise=math.nan))

    return type(kind.__name__, (kind,), {"__slots__": (), "evaluate": evaluate})


class _Contains(logical.ContainsExpression):
    __slots__ = ()

    def evaluate(self, context: RenderContext) -> bool:
        whole, part = self.left.evaluate(context), self.right.evaluate(context)
        if isinstance(whole, str):
            return part is not None and text(part) in whole
        return isinstance(whole, list | range) and part in whole


_OURS: dict[type, type] = {
    primitive.Blank: _Blank,
    loop.LoopExpression: _Loop,
    logical.LogicalNotExpression: _Not,
    logical.ContainsExpression: _Contains,
    logical.LtExpression: _comparing(logical.LtExpression, operator.lt),
    logical.LeExpression: _comparing(logical.LeExpression, operator.le),
    logical.GtExpression: _comparing(logical.GtExpression, operator.gt),
    logical.GeExpression: _comparing(logical.GeExpression, operator.ge),
}


def adapt(expression: Expression) -> None:
    """Make it, and what it contains, ours."""
    expression.__class__ = _OURS.get(type(expression), type(expression))
    if isinstance(expression, primitive.StringLiteral):
        expression.value = _BACKSLASHED.sub(_unescape, expression.token.value)
    for part in expression.children():
        adapt(part)


def _unescape(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _CONTROLS.get(found[1], found[1])
