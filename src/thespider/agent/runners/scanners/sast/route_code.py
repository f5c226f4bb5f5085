"""The code behind a route, and the line on which to report it."""

from functools import cache

from thespider.agent.code_map.grammars import family_of, normalize
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.comments import without_comments
from thespider.agent.code_map.routes.records import Route
from thespider.agent.code_map.routes.syntax import MAX_CODE
from thespider.agent.runners.scanners.sast.results import Step


class HandlerCode:
    def __init__(self, code_map: CodeMap) -> None:
        self._read = cache(lambda path: normalize(code_map.read(path)))

    def of(self, route: Route) -> bytes:
        """Return the start of the handler's code, after its name and without comments."""
        if route.handler is None:
            return b""
        path, function = route.handler.path, route.handler.function
        text = without_comments(self._read(path)[function.start : function.end][:MAX_CODE], family_of(path))
        return text.replace((function.name or "").encode(), b"", 1)


def language_of(route: Route) -> str | None:
    return family_of(route.handler.path if route.handler else route.path)


def place_of(route: Route) -> Step:
    """Return the line where a guard would go: at the handler in Python and Rails, and else at the declaration."""
    if route.handler and (language_of(route) == "python" or route.framework == "rails"):
        return Step(route.handler.path, route.handler.function.line)
    return Step(route.path, route.line)
