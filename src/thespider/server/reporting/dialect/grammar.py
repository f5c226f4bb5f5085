"""The expressions that LiquidJS parses and python-liquid does not. With no hooks for them, its parsers are replaced."""

import re

from liquid import Environment
from liquid.builtin.expressions import BooleanExpression, FilteredExpression, LoopExpression, _tokenize
from liquid.builtin.expressions.filtered import FILTER_TOKENS, Filter
from liquid.builtin.expressions.logical import parse_boolean_primitive
from liquid.exceptions import LiquidSyntaxError
from liquid.stream import TokenStream
from liquid.token import TOKEN_BLANK, TOKEN_COLON, TOKEN_DOT, TOKEN_EMPTY, TOKEN_EOF, TOKEN_PIPE, TOKEN_WORD

_RESERVED = frozenset(["true", "false", "nil", "null", "empty", "blank", "and", "or", "not", "contains"])
_library_loop = LoopExpression.parse


def parse_value(env: Environment, tokens: TokenStream) -> FilteredExpression:
    """Operators, then filters. An unknown filter is an error here, since its branch may never run."""
    left = parse_boolean_primitive(env, tokens)
    filters = Filter.parse(env, tokens, delim=(TOKEN_PIPE,))
    tokens.eat(TOKEN_EOF)
    for used in filters:
        if used.name not in env.filters:
            raise LiquidSyntaxError(f"unknown filter {used.name!r}", token=used.token)
    return FilteredExpression(left.token, left, filters)


def _parse_condition(env: Environment, tokens: TokenStream) -> BooleanExpression:
    value = parse_value(env, tokens)
    return BooleanExpression(value.token, value if value.filters else value.left)


def _parse_loop(env: Environment, tokens: TokenStream) -> LoopExpression:
    """A loop's words are keywords only in their places, and names anywhere else."""
    words = [*tokens.tokens, tokens.eof]
    for at, token in enumerate(tokens.tokens):
        is_keyword = (
            (token.value == "in" and at == 1)
            or (token.value in ("limit", "offset", "cols") and words[at + 1].kind == TOKEN_COLON)
            or (token.value == "continue" and words[at - 2].value == "offset")
            or (token.value == "reversed" and at > 2 and words[at - 1].kind not in (TOKEN_DOT, TOKEN_COLON))
        )
        if is_keyword and token.kind == TOKEN_WORD:
            tokens.tokens[at] = token._replace(kind=token.value)
    return _library_loop(env, tokens)


def install_grammar() -> None:
    _tokenize._keywords = _RESERVED
    FILTER_TOKENS.update((TOKEN_BLANK, TOKEN_EMPTY))  # as in `reject: 'tags', empty`
    with_backslashes = _tokenize._RE.pattern.replace("(?P<quoted>.*?)", r"(?P<quoted>(?:\\.|[^\\])*?)")
    _tokenize._RE = re.compile(with_backslashes, _tokenize._RE.flags)
    parsers = {FilteredExpression: parse_value, BooleanExpression: _parse_condition, LoopExpression: _parse_loop}
    for kind, parse in parsers.items():
        kind.parse = staticmethod(parse)  # type: ignore[attr-defined]
