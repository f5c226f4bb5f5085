"""What is known of one version of the code before any model reads it."""

from functools import cached_property

from thespider.agent.briefing.control_files import find_control_files
from thespider.agent.briefing.overview import describe_repository
from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.route_parts import RouteIndex
from thespider.schemas.reports import Report

# Parsing more would make planning slow.
MAX_MAPPED_BYTES = 20_000_000
_MAX_MAPPED_FILES = 10_000


def handler_path(route: Route) -> str:
    return route.handler.path if route.handler else route.path


class Application:
    """Each fact is worked out when it is first used. For one thread at a time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.leads: list[Report] | None = None  # the first pass's reports, once it has run

    @cached_property
    def code_map(self) -> CodeMap:
        blobs = {path: file.blob for path, file in self.snapshot.files.items() if file.ships}
        return CodeMap.build(blobs, self.snapshot.read)

    @cached_property
    def routes(self) -> list[Route]:
        return find_routes(self.code_map)

    @cached_property
    def is_mapped(self) -> bool:
        """Whether it is small enough to be mapped while planning."""
        sizes = [file.size for path, file in self.snapshot.files.items() if file.ships and grammar_of(path)]
        return len(sizes) <= _MAX_MAPPED_FILES and sum(sizes) <= MAX_MAPPED_BYTES

    @cached_property
    def planned_routes(self) -> list[Route]:
        """The routes that slices are cut by and briefed on."""
        return self.routes if self.is_mapped else []

    @cached_property
    def routes_by_path(self) -> dict[str, list[Route]]:
        """Each route, under the files that declare it, handle it and are its templates."""
        found: dict[str, list[Route]] = {}
        for route in self.planned_routes:
            for path in {route.path, handler_path(route), *route.templates}:
                found.setdefault(path, []).append(route)
        return found

    @cached_property
    def control_files(self) -> list[str]:
        return find_control_files(self.snapshot, self.planned_routes)

    @cached_property
    def overview(self) -> str:
        return describe_repository(self.snapshot, self.planned_routes, self.control_files)

    @cached_property
    def route_index(self) -> RouteIndex:
        return RouteIndex(self.snapshot, self.routes_by_path)
