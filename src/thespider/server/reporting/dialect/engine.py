"""Parsing and rendering a template."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from io import StringIO
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, RenderContext
from liquid.ast import Node
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.cycle_tag import CycleNode, CycleTag
from liquid.builtin.tags.echo_tag import EchoTag
from liquid.exceptions import LiquidError
from liquid.expression import Expression

from thespider.server.reporting.dialect import list_filters, number_filters, text_filters
from thespider.server.reporting.dialect.expressions import adapt
from thespider.server.reporting.dialect.grammar import install_grammar
from thespider.server.reporting.dialect.values import escaped, member, text

_PYTHONS_COMPLAINT = re.compile(r"\S+\(\) (takes|missing|got) .*")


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


class _OutputNode(OutputNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        filters = getattr(self.expression, "filters", None)
        is_raw = not context.escaping or (filters and filters[-1].name == "raw")
        return buffer.write((text if is_raw else escaped)(self.expression.evaluate(context)))


class _CycleNode(CycleNode):
    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        group = text(self.group.evaluate(context)) if self.group else ""
        chosen = self.args[context.cycle((group, *map(str, self.args)), len(self.args))]
        return buffer.write((escaped if context.escaping else text)(chosen.evaluate(context)))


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
        self.filters = text_filters.FILTERS | list_filters.FILTERS | number_filters.FILTERS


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


def render(source: str, variables: Mapping[str, object], *, escaping: bool) -> str:
    template, output = parse(source), StringIO()
    context = _Context(template, globals=variables)
    context.escaping = escaping
    template.render_with_context(context, output)
    return output.getvalue()


def explain(error: LiquidError) -> str:
    token = error.token
    line = token.source.count("\n", 0, token.start_index) + 1 if token and token.start_index >= 0 else None
    return _PYTHONS_COMPLAINT.sub("wrong arguments", f"{error.message}"[:300]) + (f" (line {line})" if line else "")
