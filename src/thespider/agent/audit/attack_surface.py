"""The routes of a folder, from the same files that an audit of it would take. Nothing here needs a server."""

import msgspec

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.workdir import temp_workdir


class AttackSurface(msgspec.Struct, frozen=True):
    routes: list[Route]
    partly_read: list[str]  # files with syntax errors, which may declare more routes


def map_attack_surface(scope: Scope) -> AttackSurface:
    """Map the code that ships, and keep the routes that the scope's subfolder declares or serves."""
    subfolder = scope.rules.subfolder
    with temp_workdir() as workdir:
        snapshot = scope.freeze(None, workdir / "snapshot")
        blobs = {path: file.blob for path, file in snapshot.files.items() if file.ships}
        code_map = CodeMap.build(blobs, snapshot.read)
        routes = [route for route in find_routes(code_map) if _is_in(subfolder, route)]
    broken = [path for path, file in code_map.files.items() if file.has_errors and path.startswith(subfolder)]
    return AttackSurface(routes, broken)


def _is_in(folder: str, route: Route) -> bool:
    return route.path.startswith(folder) or (route.handler is not None and route.handler.path.startswith(folder))
