"""Routes that have a guard at a pull request's merge base, and lack it at its head."""

import hashlib
from collections import defaultdict

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.comparison import compare_guards
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.code_map.routes.records import IN_HANDLER, Guard, Route
from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.sast.results import Result
from thespider.agent.runners.scanners.sast.route_code import place_of
from thespider.agent.runners.scanners.sast.route_purposes import name_of, writes
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.schemas.counts import counted

RULES = ("routes.lost-authentication", "routes.lost-authorization", "routes.lost-csrf")

_NAMED_ROUTES = 10


def find_lost_guards(base: Snapshot, head: Snapshot) -> list[Result]:
    """Report each guard that went, at the first route that it protected."""
    routes_by_guard = defaultdict[Guard, list[Route]](list)
    for change in compare_guards(_list_routes(base), _list_routes(head)):
        guard = change.lost
        if guard and (guard.kind != "csrf" or writes(change.after)):
            routes_by_guard[guard].append(change.after)
    return [_report(guard, routes) for guard, routes in routes_by_guard.items()]


def _list_routes(snapshot: Snapshot) -> list[Route]:
    blobs = {path: file.blob for path, file in snapshot.files.items() if file.ships}
    return find_routes(CodeMap.build(blobs, snapshot.read))


def _report(guard: Guard, routes: list[Route]) -> Result:
    names = list(dict.fromkeys(map(name_of, routes)))
    listed = ", ".join(names[:_NAMED_ROUTES])
    if len(names) > _NAMED_ROUTES:
        listed += f" and {counted(len(names) - _NAMED_ROUTES, 'other route')}"
    protection = "a check in the handler" if guard.name == IN_HANDLER else guard.name
    evidence = f"Before this change, {protection} ({guard.path}:{guard.line}) protected {listed}."
    edit = hashlib.sha256(repr((guard.name, sorted(names))).encode()).hexdigest()[:16]
    weakness = f"lost-{guard.kind}"
    return Result(f"routes.{weakness}", load_rules("sast")[weakness], place_of(routes[0]), evidence=evidence, edit=edit)
