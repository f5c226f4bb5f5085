"""How the guards of routes differ between two versions of a tree."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import msgspec

from thespider.agent.code_map.routes.records import Guard, Route


class GuardChange(msgspec.Struct, frozen=True):
    before: Route
    after: Route

    @property
    def lost(self) -> Guard | None:
        """The gravest guard that nothing has replaced. A new one that the map cannot make out may have."""
        before, after = self.before, self.after
        if any(kind == "unclear" for _, kind in _guards(after) - _guards(before)):
            return None
        if before.is_guarded and not after.is_guarded:
            return before.find_guard("authorization") or before.find_guard("authentication")
        if before.find_guard("authorization") and not after.find_guard("authorization"):
            return before.find_guard("authorization")
        return None if after.find_guard("csrf") else before.find_guard("csrf")


def compare_guards(before: Sequence[Route], after: Sequence[Route]) -> list[GuardChange]:
    """Pair the routes of two versions, also where a path or a handler was renamed, and keep those that differ."""
    changes = []
    old_left, new_left = list(before), list(after)
    for key in _PAIRINGS:
        candidates = defaultdict[Hashable, list[Route]](list)
        for route in old_left:
            candidates[key(route)].append(route)
        unpaired = []
        for route in new_left:
            twins = candidates.get(key(route)) if key(route) else None
            if not twins:
                unpaired.append(route)
            elif _guards(old := twins.pop(0)) != _guards(route):
                changes.append(GuardChange(old, route))
        old_left, new_left = [route for twins in candidates.values() for route in twins], unpaired
    return sorted(changes, key=lambda change: (change.after.path, change.after.line))


def _guards(route: Route) -> frozenset[tuple[str, str]]:
    return frozenset((guard.name, guard.kind) for guard in route.guards)


def _handler(route: Route) -> Hashable:
    function = route.handler.function if route.handler else None
    return (function.owner, function.name) if function and function.name else None


def _address(route: Route) -> Hashable:
    """None where a part is computed, since many routes then look the same."""
    return None if "{?}" in route.url else (route.framework, route.methods, route.url)


# The strictest first, so that a route which stayed as it was is never taken for another. None pairs with nothing.
_PAIRINGS: Sequence[Callable[[Route], Hashable]] = (
    lambda route: (route.path, route.methods, route.url, _handler(route), _guards(route)),
    lambda route: (route.methods, route.url, _handler(route), _guards(route)),
    lambda route: (route.path, route.methods, route.url, _handler(route)),
    lambda route: _address(route) and (route.path, _address(route)),
    lambda route: _address(route) and _handler(route) and (_address(route), _handler(route)),
    lambda route: _handler(route) and route.handler and (route.handler.path, route.methods, _handler(route)),
    _address,
)
