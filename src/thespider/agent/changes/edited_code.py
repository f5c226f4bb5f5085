"""One side of a change: which functions hold its edited lines, and what lies within their reach."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Protocol

from thespider.agent.code_map.grammars import normalize
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite, FunctionRef
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot

_WORD = re.compile(r"[^\W\d]\w*")
_KEYWORD = re.compile(
    r"as|async|class|const|def|end|export|final|for|from|function|if|import|in|let|new|private|protected|public|return"
    r"|self|static|this|use|using|var"
)
_DECORATOR_STARTS = ("@", "[", "#[")
_COMMENT_STARTS = ("//", "# ", "* ")


class Version(Protocol):
    @property
    def snapshot(self) -> Snapshot: ...
    @property
    def code_map(self) -> CodeMap: ...
    @property
    def routes(self) -> list[Route]: ...


class _Layout:
    """The lines of each function of a file, with its decorators."""

    def __init__(self, code_map: CodeMap, path: str) -> None:
        content = normalize(code_map.read(path))
        self.lines = ["", *content.decode().split("\n")]  # by number
        self.spans: dict[FunctionRef, range] = {}
        self.innermost: dict[int, FunctionRef] = {}  # by line
        offset, line = 0, 1
        for function in code_map.files[path].functions:
            line += content.count(b"\n", offset, function.start)
            offset = function.start
            first = line
            while self.lines[first - 1].lstrip().startswith(_DECORATOR_STARTS):
                first -= 1
            ref = FunctionRef(path, function)
            self.spans[ref] = range(first, line + content.count(b"\n", function.start, function.end) + 1)
            self.innermost.update(dict.fromkeys(self.spans[ref], ref))

    def words(self, numbers: range | list[int]) -> set[str]:
        code = (line for number in numbers if not (line := self.lines[number].lstrip()).startswith(_COMMENT_STARTS))
        return {word for word in _WORD.findall("\n".join(code)) if not _KEYWORD.fullmatch(word)}


class EditedCode:
    """`edited` has, by path, the lines that only this side has."""

    def __init__(self, version: Version, edited: Mapping[str, set[int]]) -> None:
        self._version = version
        self._edited = edited
        self._layout = cache(lambda path: _Layout(version.code_map, path))
        self.functions_in = cache(self._find_functions)

    def _find_functions(self, path: str) -> list[FunctionRef]:
        """List the functions of a file that hold an edited line, outermost first."""
        if not self._edited.get(path) or path not in self._version.code_map.files:
            return []
        return [ref for ref, span in self._layout(path).spans.items() if not self._edited[path].isdisjoint(span)]

    def reaches(self, path: str, line: int) -> bool:
        """Whether an edit may bear on that line.

        It may if it is in the same function or in one around it, in one that it calls or that calls it, in a guard of
        its route, or outside any function on a name that it uses. A file that the map lacks counts as one function.
        """
        edited = self._edited.get(path, set())
        if path not in self._version.code_map.files:
            return bool(edited)
        layout = self._layout(path)
        own = layout.innermost.get(line)
        span = layout.spans[own] if own else range(line, line + 1)
        if span.stop > len(layout.lines) or not edited.isdisjoint(span):
            return True
        holders = {layout.innermost.get(number) for number in edited}
        if any(line in layout.spans[holder] for holder in holders if holder):
            return True
        outside = [number for number in edited if number not in layout.innermost]
        if not layout.words(outside).isdisjoint(layout.words(span)):
            return True
        if any(neighbour in self.functions_in(neighbour.path) for neighbour in self._neighbours(path, line, span)):
            return True
        return any(self.is_served_by(route, path, line) for route in self.routes_with_edited_guards)

    def is_served_by(self, route: Route, path: str, line: int) -> bool:
        """Whether that line declares the route, or is in its handler."""
        if route.handler and route.handler.path == path and line in self._layout(path).spans.get(route.handler, ()):
            return True
        return (route.path, route.line) == (path, line)

    @cached_property
    def routes_with_edited_guards(self) -> list[Route]:
        names = {ref.function.name for path in self._edited for ref in self.functions_in(path)}
        return [
            route
            for route in self._version.routes
            if any(not names.isdisjoint(_WORD.findall(guard.name)) for guard in route.guards)
        ]

    def _neighbours(self, path: str, line: int, span: range) -> Iterator[FunctionRef]:
        """Yield the functions that these lines call, and those that call a function around the line."""
        code_map = self._version.code_map
        for call in code_map.files[path].calls:
            if call.line in span:
                yield from code_map.callees(CallSite(path, call))
        for ref, lines in self._layout(path).spans.items():
            for site in code_map.callers(ref) if line in lines else ():
                if caller := code_map.function_at(site.path, site.call.start):
                    yield caller
