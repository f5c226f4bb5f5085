"""Telling the matcher which other code serves the route that a report cites."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from thespider.agent.code_map.grammars import normalize
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.schemas.reports import MAX_LINE, Report, RoutePart

_MAX_PARTS = 8  # code that serves more than this says little about any one route


class RouteIndex:
    """The registration, handler and templates of each route, by file."""

    def __init__(self, snapshot: Snapshot, routes_by_path: Mapping[str, list[Route]]) -> None:
        self._snapshot = snapshot
        self._routes_by_path = routes_by_path
        self._line_ends = cache(self._find_line_ends)

    def add_parts(self, report: Report) -> Report:
        """Return the report with the other parts of the routes that its first citation lies in."""
        if not (report.files and report.files[0].grounded and report.files[0].line):
            return report
        cited = report.files[0]
        parts: list[RoutePart] = []
        for route in self._routes_by_path.get(cited.path, ()):
            parts += [part for part in self._find_parts(route, cited.path, cited.line or 0) if part not in parts]
            if len(parts) > _MAX_PARTS:
                return report
        return replace(report, files=[replace(cited, route_parts=parts or None), *report.files[1:]])

    def _find_parts(self, route: Route, path: str, line: int) -> list[RoutePart]:
        """Return the parts of the route that adjoin the one with this line, if any has it."""
        if route.handler is None:
            return []
        files = self._snapshot.files
        handler = self._locate_handler(route.handler)
        if path in route.templates:
            return [replace(handler, role="renderer")]
        parts = [handler] if (path, line) == (route.path, route.line) else []
        if path == handler.path and handler.line <= line <= handler.end_line:
            blob = files[route.path].blob
            parts.append(
                RoutePart(role="registration", path=route.path, blob=blob, line=route.line, end_line=route.line)
            )
            for name in filter(files.__contains__, route.templates):
                parts.append(RoutePart(role="template", path=name, blob=files[name].blob, line=1, end_line=MAX_LINE))
        return parts

    def _locate_handler(self, handler: FunctionRef) -> RoutePart:
        path, function = handler.path, handler.function
        last_line = bisect_left(self._line_ends(path), function.end) + 1
        blob = self._snapshot.files[path].blob
        return RoutePart(role="handler", path=path, blob=blob, line=function.line, end_line=last_line)

    def _find_line_ends(self, path: str) -> list[int]:
        return [match.end() for match in re.finditer(b"\n", normalize(self._snapshot.read(path)))]
