"""The tags that print no value and differ from python-liquid's own."""

import re
from collections.abc import Iterator
from typing import TextIO

from liquid import BlockNode, ConditionalBlockNode, Expression, Node, RenderContext, Tag, Token, TokenStream
from liquid.builtin.expressions import BooleanExpression, parse_identifier
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.builtin.tags.for_tag import ForNode, ForTag
from liquid.builtin.tags.if_tag import IfNode
from liquid.exceptions import LiquidSyntaxError
from liquid.parser import eat_block, get_parser
from liquid.token import TOKEN_ASSIGN, TOKEN_EXPRESSION, TOKEN_TAG

from thespider.server.reports.rendering.liquid.expressions import Not
from thespider.server.reports.rendering.liquid.grammar import TemplateStream, parse_value

_LINE = re.compile(r"(?P<name>#|\w+)[ \t]*(?P<expression>[^\n]*)|\S")


class Assign(Tag):
    """Assigns a value, which may have operators."""

    name = "assign"
    block = False

    def parse(self, stream: TokenStream) -> Node:
        token = stream.eat(TOKEN_TAG)
        tokens = stream.into_inner(tag=token, eat=False)
        name = parse_identifier(self.env, tokens, allow_trailing_question_mark=False)
        tokens.eat(TOKEN_ASSIGN)
        return AssignNode(token, name=name, expression=parse_value(self.env, tokens))


class If(Tag):
    """Chooses a branch by conditions, which may have filters."""

    name = "if"
    end = "endif"

    def parse(self, stream: TokenStream) -> Node:
        token = stream.current
        condition = self._parse_condition(stream)
        if self.name == "unless":
            condition = Not(token, condition)
        consequence = self._parse_branch(stream)

        alternatives = []
        while stream.current.is_tag("elsif"):
            elsif = stream.current
            expression = self._parse_condition(stream)
            alternatives.append(ConditionalBlockNode(elsif, expression=expression, block=self._parse_branch(stream)))

        default = None
        if stream.current.is_tag("else"):
            next(stream)
            if stream.current.kind == TOKEN_EXPRESSION:  # Liquid ignores words after `else`
                next(stream)
            default = self._parse_branch(stream)

        eat_block(stream, (self.end,))  # and it ignores branches after that one
        stream.expect(TOKEN_TAG, value=self.end)
        return IfNode(token, condition, consequence, alternatives, default)

    def _parse_condition(self, stream: TokenStream) -> Expression:
        token = stream.eat(TOKEN_TAG)
        value = parse_value(self.env, stream.into_inner(tag=token))
        return BooleanExpression(token, value if value.filters else value.left)

    def _parse_branch(self, stream: TokenStream) -> BlockNode:
        return get_parser(self.env).parse_block(stream, ("elsif", "else", self.end))


class Unless(If):
    """Chooses a branch as `if` does, with its first condition negated."""

    name = "unless"
    end = "endunless"


class _ForNode(ForNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        limit = self.expression.limit
        if limit and limit.evaluate(context) == 0:
            return self.default.render(context, buffer) if self.default else 0
        return super().render_to_output(context, buffer)


class For(ForTag):
    """Loops, and takes `limit: 0` for no items where python-liquid takes it for all."""

    node_class = _ForNode


class Liquid(Tag):
    """Holds one tag on each line. python-liquid's own would parse them without our TemplateStream."""

    name = "liquid"
    block = False

    def parse(self, stream: TokenStream) -> Node:
        if stream.peek.kind != TOKEN_EXPRESSION:
            return BlockNode(stream.current, [])
        next(stream)
        lines = TemplateStream(_tags_on_lines(stream.current), block_depth_carry=stream.block_depth)
        return get_parser(self.env).parse_block(lines, end=())


def _tags_on_lines(body: Token) -> Iterator[Token]:
    for line in _LINE.finditer(body.value):
        tag = Token(TOKEN_TAG, line[0], body.start_index + line.start(), body.source)
        if not line["name"]:
            raise LiquidSyntaxError(f"expected a tag's name, found {line[0]!r}", token=tag)
        yield tag._replace(value=line["name"])
        expression = line["expression"].rstrip()
        if expression:
            yield Token(TOKEN_EXPRESSION, expression, body.start_index + line.start("expression"), body.source)
