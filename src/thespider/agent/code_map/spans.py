"""Finding what holds an offset, among things that nest."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Generic, Protocol, TypeVar


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


T = TypeVar("T", bound=Span)


def outermost_first(span: Span) -> tuple[int, int]:
    return span.start, -span.end


class Spans(Generic[T]):
    def __init__(self, spans: Sequence[T]) -> None:
        self._spans = sorted(spans, key=outermost_first)
        self._starts = [span.start for span in self._spans]
        self._parents: list[int] = []
        for index, span in enumerate(self._spans):
            parent = index - 1
            while parent >= 0 and self._spans[parent].end <= span.start:
                parent = self._parents[parent]
            self._parents.append(parent)

    def holding(self, offset: int) -> Iterator[T]:
        """Yield the spans that hold an offset, innermost first."""
        index = bisect_right(self._starts, offset) - 1
        while index >= 0:
            if offset < self._spans[index].end:
                yield self._spans[index]
            index = self._parents[index]
