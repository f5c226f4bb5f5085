"""The operators, and the values `blank` and `empty`, as LiquidJS evaluates them."""

import math
import operator
from collections.abc import Callable
from typing import Any

from liquid import Expression, RenderContext, Token

from thespider.server.reports.rendering.liquid.values import is_truthy, to_number, to_text

Operator = Callable[[object, object], bool]


class _Empty:
    """Equals a text, a list or an object that has nothing in it."""

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str | list | dict) and not other)


class _Blank:
    """Equals nil, false, white space and whatever is empty."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return not other.strip()
        if isinstance(other, list | dict):
            return not other
        return other is self or not is_truthy(other)


CONSTANTS = {"blank": _Blank(), "empty": _Empty()}


def _equal(left: object, right: object) -> bool:
    if isinstance(left, bool) or isinstance(right, bool):  # to Python, True is 1
        return left is right
    return left == right


def _unequal(left: object, right: object) -> bool:
    return not _equal(left, right)


def _make_ordering(compare: Callable[[Any, Any], bool]) -> Operator:
    """Make an operator that compares two texts as texts, and anything else as numbers."""

    def apply(left: object, right: object) -> bool:
        if isinstance(left, str) and isinstance(right, str):
            return compare(left, right)
        return compare(to_number(left, otherwise=math.nan), to_number(right, otherwise=math.nan))

    return apply


def contains(whole: object, part: object) -> bool:
    if isinstance(whole, str):
        return part is not None and to_text(part) in whole
    return isinstance(whole, list | range) and part in whole


COMPARISONS: dict[str, Operator] = {
    "==": _equal,
    "!=": _unequal,
    "<>": _unequal,
    "<": _make_ordering(operator.lt),
    "<=": _make_ordering(operator.le),
    ">": _make_ordering(operator.gt),
    ">=": _make_ordering(operator.ge),
}


class Comparison(Expression):
    """Applies an operator to two values."""

    def __init__(self, token: Token, apply: Operator, left: Expression, right: Expression) -> None:
        super().__init__(token)
        self.apply = apply
        self.left = left
        self.right = right

    def evaluate(self, context: RenderContext) -> bool:
        return self.apply(self.left.evaluate(context), self.right.evaluate(context))

    def children(self) -> list[Expression]:
        return [self.left, self.right]


class Logical(Expression):
    """Joins two conditions with `and` or `or`, whichever its token is."""

    def __init__(self, token: Token, left: Expression, right: Expression) -> None:
        super().__init__(token)
        self.left = left
        self.right = right

    def evaluate(self, context: RenderContext) -> bool:
        if self.token.value == "and":
            return is_truthy(self.left.evaluate(context)) and is_truthy(self.right.evaluate(context))
        return is_truthy(self.left.evaluate(context)) or is_truthy(self.right.evaluate(context))

    def children(self) -> list[Expression]:
        return [self.left, self.right]


class Not(Expression):
    """Negates a condition."""

    def __init__(self, token: Token, operand: Expression) -> None:
        super().__init__(token)
        self.operand = operand

    def evaluate(self, context: RenderContext) -> bool:
        return not is_truthy(self.operand.evaluate(context))

    def children(self) -> list[Expression]:
        return [self.operand]
