"""Routes that lack a guard which the rest of the application says they should have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite, FunctionRef
from thespider.agent.code_map.routes.checks import ASKS_FOR_RIGHTS, KNOWS_CALLER
from thespider.agent.code_map.routes.records import IN_HANDLER, Route
from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.sast.results import Result
from thespider.agent.runners.scanners.sast.route_code import HandlerCode, language_of, place_of
from thespider.agent.runners.scanners.sast.route_purposes import is_for_admins, is_public, is_sensitive, name_of, writes
from thespider.agent.runners.scanners.sast.sign_in_limits import find_unlimited, signs_in
from thespider.agent.snapshot.file_roles import is_named_like_test

RULES = (
    "routes.missing-authentication",
    "routes.missing-authorization",
    "routes.misplaced-guard",
    "routes.no-rate-limit",
)

_MISSING_AUTHENTICATION = 306
_TOUCHES_DATA = re.compile(
    rb"(?i)\b(?:db|sql|query|objects|cursor|collection|prisma|knex|os|fs|subprocess)\b|repo|service|dao\b|store|_or_404"
    rb"|\b(?:find|get_?all|get_?by|select|insert|create|update|delete|remove|destroy|save|exec|open|send_?file|where)"
)
_CHANGES_DATA = re.compile(
    rb"(?i)\b(?:insert into|delete from|update \w{1,40} set|drop table)\b"
    rb"|(?<!dto)(?<!object)(?<!response)(?<!axios)\.create\("
    rb"|\.(?:(?:insert|update|delete)_?(?:one|many)|insert|delete|destroy|save|commit|find\w{1,8}And\w{6})\("
    # Dictionaries, lists and hashes have these methods too.
    rb"|\b(?:db|collection|query|objects|prisma|(?-i:[A-Z]\w{1,40}))"
    rb"(?:\.\w{1,40}(?:\([^()]{0,80}\))?)?\.(?:update|remove)\("
)
_NAMES_PRIVATE_DATA = re.compile(rb"(?i)pass(?:word|wd|phrase)|\bssn\b|credit_?card|card_?number|salary|private_?key")
# Elsewhere, filters that the map does not read may guard every route.
_LANGUAGES_WITH_VISIBLE_GUARDS = ("python", "javascript")


def find_unguarded(code_map: CodeMap, routes: Sequence[Route]) -> Iterator[Result]:
    """Compare each route with its siblings: the routes of the same file that are under the same guards."""
    code = HandlerCode(code_map)
    routes = [route for route in _most_guarded(routes) if not is_named_like_test(route.path)]
    yield from filter(None, map(_check_order, routes))
    sign_ins = [route for route in routes if signs_in(route, code.of(route))]
    signing_in = set(sign_ins)
    private = [route for route in routes if not (is_public(route) or route in signing_in)]
    families = defaultdict(list)
    for route in private:
        families[place_of(route).path, _common_guards(route)].append(route)
    everywhere = _Siblings(private)
    checking_handlers = {route.handler for route in routes if route.handler and _checks_in_handler(route)}
    for family in families.values():
        siblings = _Siblings(family)
        for route in family:
            if route.handler is None or _has_unclear_check(route) or _check_order(route):
                continue
            if route.is_guarded:
                result = _check_authorization(route, code.of(route), siblings, everywhere)
            elif _hands_on(route, code_map, checking_handlers):
                continue
            else:
                result = _check_authentication(route, code.of(route), siblings, everywhere, sign_ins)
            if result:
                yield result
    yield from find_unlimited(code_map, sign_ins)


def drop_guarded(results: Iterable[Result], routes: Sequence[Route]) -> Iterator[Result]:
    """Leave out a pattern's claim that a handler asks for no sign-in, where the map sees a guard outside it."""
    handlers = [(route.handler, route.is_guarded) for route in _most_guarded(routes) if route.handler]
    guarded = {(handler.path, handler.function.line) for handler, is_guarded in handlers if is_guarded}
    guarded -= {(handler.path, handler.function.line) for handler, is_guarded in handlers if not is_guarded}
    for result in results:
        if result.weakness.cwe != _MISSING_AUTHENTICATION or (result.place.path, result.place.line) not in guarded:
            yield result


def _most_guarded(routes: Sequence[Route]) -> list[Route]:
    """Keep one of the routes that differ only in how their router is mounted, as by the application and by a test."""
    chosen = {}
    for route in sorted(routes, key=lambda route: len(route.guards)):
        chosen[route.path, route.line, route.methods, route.handler] = route
    return sorted(chosen.values(), key=lambda route: (route.path, route.line))


def _check_order(route: Route) -> Result | None:
    """Report a guard that never runs, unless another does its work."""
    for guard in route.misplaced_guards:
        is_replaced = route.find_guard("authorization") if guard.kind == "authorization" else route.is_guarded
        if not is_replaced:
            evidence = (
                f"{guard.name} (line {guard.line}) stands above the decorator of {name_of(route)}. "
                "The route has taken the function before the guard wraps it, so requests never pass the guard."
            )
            weakness = load_rules("sast")["misplaced-guard"]
            if guard.kind == "authorization":
                weakness = replace(weakness, cwe=862, category="authz")
            return Result("routes.misplaced-guard", weakness, place_of(route), evidence=evidence)
    return None


def _common_guards(route: Route) -> frozenset[str]:
    """Return what siblings must have in common. A guard that they lack may be what protects this route."""
    shared = [guard for guard in route.guards if guard.is_shared]
    return frozenset(guard.name for guard in shared if guard.controls_access or guard.kind == "unclear")


def _has_unclear_check(route: Route) -> bool:
    """Whether something of its own may refuse a request, on grounds that the map cannot tell."""
    return any(guard.kind == "unclear" and not guard.is_shared for guard in route.guards)


def _checks_in_handler(route: Route) -> bool:
    return any(guard.name == IN_HANDLER and guard.controls_access for guard in route.guards)


def _hands_on(route: Route, code_map: CodeMap, checking_handlers: set[FunctionRef]) -> bool:
    """Whether its handler calls another route's, which makes the check itself."""
    assert route.handler
    path, function = route.handler.path, route.handler.function
    calls = (call for call in code_map.files[path].calls if call.scope == function.start)
    callees = {callee for call in calls for callee in code_map.callees(CallSite(path, call))}
    return bool(callees & checking_handlers - {route.handler})


class _Siblings:
    def __init__(self, routes: list[Route]) -> None:
        self.all = _Tally(routes)
        self.reads = _Tally([route for route in routes if not writes(route)])
        self.writes = _Tally([route for route in routes if writes(route)])
        self.admin = _Tally([route for route in routes if is_for_admins(route)])
        self.ordinary = _Tally([route for route in routes if not is_for_admins(route)])
        self.ordinary_guards = {guard.name for route in self.ordinary.guarded for guard in route.guards}


class _Tally:
    def __init__(self, routes: list[Route]) -> None:
        self.count = len(routes)
        self.guarded = [route for route in routes if route.is_guarded]
        self.authorized = [route for route in routes if route.find_guard("authorization")]

    def mostly(self, routes: list[Route], share: float, at_least: int) -> bool:
        """Whether these make up that share of the routes other than the one in question."""
        return len(routes) >= max(at_least, share * (self.count - 1))


def _check_authentication(
    route: Route, code: bytes, siblings: _Siblings, everywhere: _Siblings, sign_ins: list[Route]
) -> Result | None:
    if KNOWS_CALLER.search(code) or ASKS_FOR_RIGHTS.search(code):
        return None
    if examples := _find_guarded_siblings(route, code, siblings, everywhere):
        return _report("missing-authentication", route, examples, "has no guard")
    sign_in = next((other for other in sign_ins if language_of(other) == language_of(route)), None)
    if sign_in is None or not _is_open_write(route, code):
        return None
    fault = f"creates or changes data and has no guard, although users sign in at {name_of(sign_in)}"
    return _retitle(_report("missing-authentication", route, [], fault), "Anyone can change data through this route")


def _find_guarded_siblings(route: Route, code: bytes, siblings: _Siblings, everywhere: _Siblings) -> list[Route]:
    """Return the routes which show that this one needs a guard, if there are enough for what it does."""
    if is_for_admins(route):
        nearby = siblings.admin.guarded or siblings.all.guarded
        if nearby or route.find_guard("unclear"):
            return nearby
        return everywhere.admin.guarded or everywhere.all.guarded
    if not _TOUCHES_DATA.search(code):
        return []
    alike = siblings.writes if writes(route) else siblings.reads
    if alike.mostly(alike.guarded, share=0.8, at_least=3):
        return alike.guarded
    is_risky = writes(route) or is_sensitive(route) or _NAMES_PRIVATE_DATA.search(code)
    return siblings.all.guarded if is_risky and siblings.all.mostly(siblings.all.guarded, share=0.4, at_least=2) else []


def _is_open_write(route: Route, code: bytes) -> bool:
    is_open = language_of(route) in _LANGUAGES_WITH_VISIBLE_GUARDS and not route.find_guard("unclear")
    return is_open and (writes(route) or route.methods == ("ANY",)) and bool(_CHANGES_DATA.search(code))


def _check_authorization(route: Route, code: bytes, siblings: _Siblings, everywhere: _Siblings) -> Result | None:
    if not is_for_admins(route) or route.find_guard("authorization") or ASKS_FOR_RIGHTS.search(code):
        return None
    alike = siblings.admin if siblings.admin.count > 1 else everywhere.admin
    is_usual = all(tally.mostly(tally.authorized, share=0.7, at_least=1) for tally in (alike, everywhere.admin))
    if is_usual and not route.find_guard("unclear"):
        return _report("missing-authorization", route, alike.authorized, "only asks for a signed-in user")
    # Where most of an application is under /admin, its only users are administrators.
    if everywhere.admin.authorized or len(everywhere.ordinary.guarded) < everywhere.admin.count:
        return None
    names = {guard.name for guard in route.guards if guard.controls_access or guard.kind == "unclear"}
    if not names <= everywhere.ordinary_guards:
        return None
    fault = "has only the guards of an ordinary user's routes"
    result = _report("missing-authorization", route, everywhere.ordinary.guarded[:1], fault)
    return _retitle(result, "An administration route is open to every user")


def _report(weakness: str, route: Route, examples: list[Route], fault: str) -> Result:
    """Name the siblings, and do not cite them: another reviewer's report on a sibling would join this finding."""
    evidence = f"{name_of(route)} {fault}."
    wanted = weakness.removeprefix("missing-")
    for example in examples[:2]:
        named = [guard for guard in example.guards if guard.controls_access]
        guard = next((guard for guard in named if guard.kind == wanted), named[0])
        has = "checks in its handler" if guard.name == IN_HANDLER else f"has {guard.name}"
        evidence += f" {name_of(example)} {has}."
    return Result(f"routes.{weakness}", load_rules("sast")[weakness], place_of(route), evidence=evidence)


def _retitle(result: Result, title: str) -> Result:
    return replace(result, weakness=replace(result.weakness, title=title))
