"""Parsing and rendering a template."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, RenderContext
from liquid.ast import Node
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.cycle_tag import CycleNode, CycleTag
from liquid.builtin.tags.echo_tag import EchoTag
from liquid.expression import Expression

from thespider.server.reporting.dialect import list_filters, number_filters, text_filters
from thespider.server.reporting.dialect.errors import LocatedTag, located_filter
from thespider.server.reporting.dialect.escaping import Document, escape_now
from thespider.server.reporting.dialect.expressions import adapt
from thespider.server.reporting.dialect.grammar import install_grammar
from thespider.server.reporting.dialect.values import member, text


class _Context(RenderContext):
    escaping = True

    def get(self, path: list[Any], **_: object) -> object:
        """What is unknown is nil."""
        value = None
        for scope in self.scope._maps:
            if path[0] in scope:
                value = scope[path[0]]
                break
        for key in path[1:]:
            value = member(value, key)
        return value


def _print(value: object, context: _Context, buffer: TextIO) -> int:
    if not context.escaping:
        return buffer.write(text(value))
    if isinstance(buffer, Document):
        return buffer.write_value(value)
    return buffer.write(escape_now(value))


class _OutputNode(OutputNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        filters = getattr(self.expression, "filters", None)
        value = self.expression.evaluate(context)
        if filters and filters[-1].name == "raw":
            return buffer.write(text(value))
        return _print(value, context, buffer)


class _CycleNode(CycleNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        group = text(self.group.evaluate(context)) if self.group else ""
        chosen = self.args[context.cycle((group, *map(str, self.args)), len(self.args))]
        return _print(chosen.evaluate(context), context, buffer)


class _Cycle(CycleTag):
    node_class = _CycleNode


class _Echo(EchoTag):
    node_class = _OutputNode  # type: ignore[assignment]


class _Output(Output):
    node_class = _OutputNode


class _Dialect(Environment):
    suppress_blank_control_flow_blocks = False
    logical_not_operator = True
    shorthand_indexes = True

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters()
        del self.tags["include"], self.tags["render"]
        for tag in (_Cycle, _Echo, _Output):
            self.add_tag(tag)
        self.tags = {name: LocatedTag(tag) for name, tag in self.tags.items()}
        filters = text_filters.FILTERS | list_filters.FILTERS | number_filters.FILTERS
        self.filters = {name: located_filter(name, function) for name, function in filters.items()}


install_grammar()
_DIALECT = _Dialect()


@functools.lru_cache(32)
def parse(source: str) -> BoundTemplate:
    """Raises LiquidError."""
    template = _DIALECT.from_string(source)
    for expression in _expressions(template.nodes, _Context(template)):
        adapt(expression)
    return template


def _expressions(nodes: Iterable[Node], context: RenderContext) -> Iterator[Expression]:
    for node in nodes:
        yield from node.expressions()
        yield from _expressions(node.children(context), context)


def render(source: str, variables: Mapping[str, object], *, escaping: bool) -> Document:
    """Raises LiquidError."""
    template, document = parse(source), Document()
    context = _Context(template, globals=variables)
    context.escaping = escaping
    template.render_with_context(context, document)
    return document
