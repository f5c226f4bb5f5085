"""Giving each of a template's errors its line, and plain words."""

import functools
import re
from collections.abc import Callable
from typing import Any

from liquid.ast import Node
from liquid.exceptions import FilterArgumentError, LiquidError
from liquid.stream import TokenStream
from liquid.tag import Tag

_PYTHONS_COMPLAINT = re.compile(r"\S+\(\) (takes|missing|got) .*")
_UNCLOSED = re.compile(r"expected tag end(\w+), found end of expression")


class LocatedTag(Tag):
    """Wraps a tag, so that an error that has no place, such as an early end, gets that of the tag's start."""

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag.env)
        self._tag = tag

    def get_node(self, stream: TokenStream) -> Node:
        opening = stream.current
        try:
            return self.parse(stream)
        except LiquidError as error:
            if error.token is None or error.token.start_index < 0:
                error.token = opening
            raise

    def parse(self, stream: TokenStream) -> Node:
        return self._tag.parse(stream)


def locate_filter_errors(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a filter, so that whatever it raises is an error to which the library adds the filter's place."""

    @functools.wraps(function)
    def apply(*arguments: object, **options: object) -> Any:
        try:
            return function(*arguments, **options)
        except MemoryError:
            raise
        except Exception as error:
            cause = error.message if isinstance(error, LiquidError) else str(error).strip("'")
            raise FilterArgumentError(f"{name}: {cause}", token=None) from error

    return apply


def explain(error: LiquidError) -> str:
    message = _PYTHONS_COMPLAINT.sub("wrong arguments", f"{error.message}"[:300])
    message = _UNCLOSED.sub(r"{% \1 %} has no {% end\1 %}", message)
    token = error.token
    if token is None or token.start_index < 0:
        return message
    line = token.source.count("\n", 0, token.start_index) + 1
    return f"{message} (line {line})"
