"""Parsing and rendering a template."""

import functools
from collections.abc import Mapping
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, Node, RenderContext, Tag, TokenStream
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.cycle_tag import CycleNode, CycleTag
from liquid.parser import get_parser
from liquid.token import TOKEN_OUTPUT

from thespider.server.reports.rendering.liquid import list_filters, number_filters, tags, text_filters
from thespider.server.reports.rendering.liquid.errors import LocatedTag, locate_filter_errors
from thespider.server.reports.rendering.liquid.escaping import Document, escape_now
from thespider.server.reports.rendering.liquid.expressions import CONSTANTS
from thespider.server.reports.rendering.liquid.grammar import TemplateStream, parse_value
from thespider.server.reports.rendering.liquid.values import get_member, to_text


class _Context(RenderContext):
    escaping = True

    def get(self, path: list[Any], **_: object) -> object:
        """Look up a variable's path. What is unknown is nil."""
        try:
            value = self.scope[path[0]]
        except KeyError:
            return None
        for key in path[1:]:
            value = get_member(value, key)
        return value


def _print(value: object, context: _Context, buffer: TextIO) -> int:
    if not context.escaping:
        return buffer.write(to_text(value))
    if isinstance(buffer, Document):
        return buffer.write_value(value)
    return buffer.write(escape_now(value))


class _OutputNode(OutputNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        filters = getattr(self.expression, "filters", None)
        value = self.expression.evaluate(context)
        if filters and filters[-1].name == "raw":
            return buffer.write(to_text(value))
        return _print(value, context, buffer)


class _CycleNode(CycleNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        group = to_text(self.group.evaluate(context)) if self.group else ""
        chosen = self.args[context.cycle((group, *map(str, self.args)), len(self.args))]
        return _print(chosen.evaluate(context), context, buffer)


class _Cycle(CycleTag):
    node_class = _CycleNode


class _Output(Tag):
    """Prints the value between `{{` and `}}`."""

    name = TOKEN_OUTPUT
    block = False

    def parse(self, stream: TokenStream) -> Node:
        token = next(stream)
        tokens = stream.into_inner(tag=token, eat=False)
        return _OutputNode(token, parse_value(self.env, tokens))


class _Echo(_Output):
    name = "echo"


class _Dialect(Environment):
    suppress_blank_control_flow_blocks = False
    shorthand_indexes = True

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters()
        del self.tags["include"]
        del self.tags["render"]
        for tag in (_Cycle, _Echo, _Output, tags.Assign, tags.For, tags.If, tags.Liquid, tags.Unless):
            self.add_tag(tag)
        self.tags = {name: LocatedTag(tag) for name, tag in self.tags.items()}
        filters = text_filters.FILTERS | list_filters.FILTERS | number_filters.FILTERS
        self.filters = {name: locate_filter_errors(name, function) for name, function in filters.items()}


_DIALECT = _Dialect()


@functools.lru_cache(32)
def parse(source: str) -> BoundTemplate:
    """Parse a template, or raise LiquidError."""
    tokenize = _DIALECT.tokenizer()
    nodes = get_parser(_DIALECT).parse(TemplateStream(tokenize(source)))
    return BoundTemplate(_DIALECT, nodes)


def render(source: str, variables: Mapping[str, object], *, escaping: bool) -> Document:
    """Render a template, or raise LiquidError."""
    template = parse(source)
    context = _Context(template, globals={**variables, **CONSTANTS})
    context.escaping = escaping
    document = Document()
    template.render_with_context(context, document)
    return document
