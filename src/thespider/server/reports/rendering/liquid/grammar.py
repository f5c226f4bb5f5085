"""Parsing the expression inside a tag. python-liquid reads literals, paths and filters, and we read the operators."""

import re

from liquid import Environment, Expression, Token, TokenStream
from liquid.builtin.expressions import Filter, FilteredExpression, parse_primitive, tokenize
from liquid.exceptions import LiquidSyntaxError
from liquid.token import (
    TOKEN_AND,
    TOKEN_COLON,
    TOKEN_CONTAINS,
    TOKEN_DOT,
    TOKEN_EOF,
    TOKEN_EXPRESSION,
    TOKEN_NOT,
    TOKEN_OR,
    TOKEN_PIPE,
    TOKEN_STRING,
    TOKEN_WORD,
)

from thespider.server.reports.rendering.liquid.expressions import COMPARISONS, Comparison, Logical, Not, contains

_RESERVED = ("true", "false", "nil", "null", "and", "or", "not", "contains")
_BACKSLASHED = re.compile(r"\\(u(?![dD][89a-fA-F]|0000)[0-9a-fA-F]{4}|.)", re.DOTALL)
# python-liquid ends a string at an escaped quote too, so a noncharacter stands in for it while it reads.
_STAND_INS = {"\\'": "\\\ufdd2", '\\"': "\\\ufdd3"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\ufdd2": "'", "\ufdd3": '"'}


class TemplateStream(TokenStream):
    """A template's tokens. Every tag, python-liquid's too, gets those of its expression through `into_inner`."""

    def into_inner(self, *, tag: Token | None = None, eat: bool = True) -> TokenStream:
        expression = self.current
        if expression.kind != TOKEN_EXPRESSION:
            raise LiquidSyntaxError("missing expression", token=tag or expression)
        if eat:
            next(self)
        is_loop = tag is not None and tag.value in ("for", "tablerow")
        return tokenize_expression(expression, is_loop=is_loop)


def tokenize_expression(expression: Token, *, is_loop: bool = False) -> TokenStream:
    """Split an expression into tokens. Unlike in python-liquid, strings have escapes and `limit` can be a name."""
    source = _BACKSLASHED.sub(lambda escape: _STAND_INS.get(escape[0], escape[0]), expression.value)
    tokens = list(tokenize(source, expression))
    adapted = []
    for position, token in enumerate(tokens):
        if token.kind == TOKEN_STRING:
            token = token._replace(value=_BACKSLASHED.sub(_unescape, token.value))
        elif _is_library_keyword(token) and not (is_loop and _is_loop_syntax(tokens, position)):
            token = token._replace(kind=TOKEN_WORD)
        adapted.append(token)
    return TokenStream(iter(adapted))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return _ESCAPES.get(code, code)


def _is_library_keyword(token: Token) -> bool:
    """Whether it is a word that python-liquid reserves and we do not."""
    return token.kind == token.value and token.value.isalpha() and token.value not in _RESERVED


def _is_loop_syntax(tokens: list[Token], position: int) -> bool:
    """Whether a word stands where a loop's head gives it a meaning."""
    match tokens[position].value:
        case "in":
            return position == 1
        case "limit" | "offset" | "cols":
            return position + 1 < len(tokens) and tokens[position + 1].kind == TOKEN_COLON
        case "continue":
            return position > 2 and tokens[position - 2].value == "offset"
        case "reversed":
            return position > 2 and tokens[position - 1].kind not in (TOKEN_DOT, TOKEN_COLON)
    return False


def parse_value(env: Environment, tokens: TokenStream) -> FilteredExpression:
    """Parse operators, then filters. An unknown filter is an error here, since its branch may never run."""
    left = _parse_logical(env, tokens)
    filters = Filter.parse(env, tokens, delim=(TOKEN_PIPE,))
    tokens.eat(TOKEN_EOF)
    for liquid_filter in filters:
        if liquid_filter.name not in env.filters:
            raise LiquidSyntaxError(f"unknown filter {liquid_filter.name!r}", token=liquid_filter.token)
    return FilteredExpression(left.token, left, filters)


def _parse_logical(env: Environment, tokens: TokenStream) -> Expression:
    """Parse `and` and `or`, which bind equally and group from the right."""
    left = _parse_not(env, tokens)
    if tokens.current.kind not in (TOKEN_AND, TOKEN_OR):
        return left
    token = next(tokens)
    return Logical(token, left, _parse_logical(env, tokens))


def _parse_not(env: Environment, tokens: TokenStream) -> Expression:
    if tokens.current.kind != TOKEN_NOT:
        return _parse_comparison(env, tokens)
    token = next(tokens)
    return Not(token, _parse_not(env, tokens))


def _parse_comparison(env: Environment, tokens: TokenStream) -> Expression:
    left = _parse_contains(env, tokens)
    if tokens.current.kind == TOKEN_STRING or tokens.current.value not in COMPARISONS:
        return left
    token = next(tokens)
    return Comparison(token, COMPARISONS[token.value], left, _parse_comparison(env, tokens))


def _parse_contains(env: Environment, tokens: TokenStream) -> Expression:
    left = parse_primitive(env, tokens)
    if tokens.current.kind != TOKEN_CONTAINS:
        return left
    token = next(tokens)
    return Comparison(token, contains, left, parse_primitive(env, tokens))
