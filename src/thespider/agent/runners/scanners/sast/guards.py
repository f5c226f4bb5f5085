"""Routes that lack a guard which the rest of the application says they should have."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from thespider.agent.code_map.grammars import family_of, normalize
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite, FunctionRef
from thespider.agent.code_map.routes.guard_kinds import ASKS_FOR_RIGHTS, REFUSES, words_of
from thespider.agent.code_map.routes.records import IN_HANDLER, Guard, Route
from thespider.agent.code_map.routes.syntax import MAX_CODE
from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.sast.results import Result, Step
from thespider.agent.snapshot.file_roles import is_named_like_test

RULES = ("routes.missing-authentication", "routes.missing-authorization", "routes.no-rate-limit")

_MAX_CALLS = 40
_SIGN_IN = r"log ?in|sign ?in|log ?on|authenticate"
_PUBLIC = re.compile(
    rf"\b(?:{_SIGN_IN}|log ?out|log ?off|sign ?out|sign ?up|regist\w+|forgot\w*|reset\w*|recover\w*|verif\w+"
    r"|confirm\w*|activat\w+|invit\w+|auth|oauth|oidc|openid|saml|sso|callback|session|token|otp|totp|mfa|fa|captcha"
    r"|csrf|health\w*|readyz?|livez?|alive|heartbeat|status|version|metric|static|asset|public|favicon|robots|sitemap"
    r"|manifest|well known|home|about|contact|terms|privacy|help|doc|swagger|openapi|rss|atom|feed|\w*hook|ipn"
    r"|(?:un)?subscribe|setup|install\w*|error|not found|denied|shared?|embed|badge|js|css|icon|logo|avatar|locale"
    r"|language|lang|i n|redirect|guest|demo|cart|checkout)s?\b"
)
_SECRET_IN_URL = re.compile(r"(?i)[:{<][\w:]{0,30}(?:uuid|token|code|key|hash|secret|signature)")
_ADMIN = re.compile(r"(?i:/_?admin(?:istration|istrator)?)(?![a-z])")
_SENSITIVE = re.compile(
    r"\b(?:debug|delete|remove|export|import|upload|backup|dump|exec\w*|secrets?|logs|users|accounts)\b"
)
_READS = {"GET", "HEAD", "OPTIONS", "ANY"}
_KNOWS_CALLER = re.compile(
    rb"(?i)current_?(?:user|account)|(?:req|request|ctx|state|locals|g|self|Current)\.(?:user|auth|account)|\bUser\.(?:Identity|Find)"
    rb"|(?<!db\.)session(?:\[|\.(?!add|commit|delete|exec|query))|@user|authorization|bearer|jwt|token|api_?key|secret|signature"
    rb"|principal|authenticat|\bauth\b|logged_?in|get_?user_?id"
)
_TOUCHES_DATA = re.compile(
    rb"(?i)\b(?:db|sql|query|objects|cursor|collection|prisma|knex|os|fs|subprocess)\b|repo|service|dao\b|store|_or_404"
    rb"|\b(?:find|get_?all|get_?by|select|insert|create|update|delete|remove|destroy|save|exec|open|send_?file|where)"
)
_CHECKS_PASSWORD = re.compile(rb"(?i)(?:check|verify|compare|valid\w{0,3})_?(?:password|pw)|bcrypt\.compare")
_LIMITER = re.compile(
    rb"rate.?limit|throttl|lockout|lockable|brute|captcha|turnstile|failed.?(?:log|attempt)|login.?(?:attempt|fail)|limit_req"
    rb"|slow.?down|bucket4j|rack.{1,2}attack|\baxes\b|\bdefender\b|httprate|tollbooth|limiter|too.?many"
)
_CONFIGURATION = re.compile(
    r"(?:\.(?:conf|toml|ya?ml|properties)|requirements\w*\.txt|package\.json|Gemfile|pom\.xml)$"
)
_BROWSER_CODE = re.compile(r"(?:^|/)(?:public|static|assets|vendor)/")


def find_unguarded(code_map: CodeMap, routes: Sequence[Route]) -> Iterator[Result]:
    """Compare each route with its siblings: the routes of the same file that are under the same guards."""
    code = _Code(code_map)
    routes = [route for route in _most_guarded(routes) if not is_named_like_test(route.path)]
    families = defaultdict(list)
    for route in routes:
        families[_home_of(route), _common_guards(route)].append(route)
    everywhere = _Siblings(routes)
    for family in families.values():
        siblings = _Siblings(family)
        for route in family:
            if route.is_opted_out or _is_public(route):
                continue
            check = _check_authorization if route.is_guarded else _check_authentication
            if result := check(route, siblings, everywhere, code):
                yield result
    yield from _check_sign_in(routes, code)


def _most_guarded(routes: Sequence[Route]) -> list[Route]:
    """Keep one of the routes that differ only in how their router is mounted, as by the application and by a test."""
    chosen = {}
    for route in sorted(routes, key=lambda route: len(route.guards)):
        chosen[route.path, route.line, route.methods, route.handler] = route
    return sorted(chosen.values(), key=lambda route: (route.path, route.line))


def _is_guarded_at_handler(route: Route) -> bool:
    """Whether its framework puts guards where the handler is, and not where the route is declared."""
    return route.handler is not None and (family_of(route.handler.path) == "python" or route.framework == "rails")


def _home_of(route: Route) -> str:
    return route.handler.path if route.handler and _is_guarded_at_handler(route) else route.path


def _common_guards(route: Route) -> frozenset[str]:
    """Return what siblings must have in common. A guard that they lack may be what protects this route."""
    return frozenset(
        guard.name for guard in route.guards if guard.kind == "unclear" or (guard.is_shared and guard.controls_access)
    )


class _Siblings:
    def __init__(self, routes: list[Route]) -> None:
        private = [route for route in routes if not (route.is_opted_out or _is_public(route))]
        self.reads = _Tally([route for route in private if not _writes(route)])
        self.writes = _Tally([route for route in private if _writes(route)])
        self.all = _Tally(private)
        self.admin = _Tally([route for route in private if _is_for_admins(route)])
        self.ordinary = _Tally([route for route in private if not _is_for_admins(route)])
        self.ordinary_guards = {guard.name for route in self.ordinary.guarded for guard in route.guards}


class _Tally:
    def __init__(self, routes: list[Route]) -> None:
        self.count = len(routes)
        self.guarded = [route for route in routes if route.is_guarded]
        self.authorized = [route for route in routes if _find_guard(route, "authorization")]

    def mostly(self, routes: list[Route], share: float, at_least: int) -> bool:
        return len(routes) >= max(at_least, share * (self.count - 1))


def _words(route: Route) -> str:
    return words_of(re.sub(r"[:{<]\w+", "", route.url))


def _is_public(route: Route) -> bool:
    last = route.url.rstrip("/").rpartition("/")[2]
    if not re.search(r"[a-zA-Z]", route.url) or re.search(r"\.(?:js|css|xml|txt|ico|png|svg)$", last):
        return True
    if not route.is_guarded and _SECRET_IN_URL.search(route.url):
        return True
    name = route.handler.function.name if route.handler else None
    return bool(_PUBLIC.search(f"{_words(route)} {words_of(name or '')}")) or route.methods == ("OPTIONS",)


def _writes(route: Route) -> bool:
    return not _READS.issuperset(route.methods)


def _is_for_admins(route: Route) -> bool:
    return bool(_ADMIN.search(route.url))


def _find_guard(route: Route, kind: str) -> Guard | None:
    return next((guard for guard in route.guards if guard.kind == kind), None)


def _check_authentication(route: Route, siblings: _Siblings, everywhere: _Siblings, code: "_Code") -> Result | None:
    alike = siblings.writes if _writes(route) else siblings.reads
    is_risky = _writes(route) or bool(_SENSITIVE.search(_words(route)))
    if _is_for_admins(route):
        examples = siblings.admin.guarded or siblings.all.guarded
        if not (examples or _find_guard(route, "unclear")):
            examples = everywhere.admin.guarded or everywhere.all.guarded
    elif alike.mostly(alike.guarded, 0.8, 3):
        examples = alike.guarded
    elif is_risky and siblings.all.mostly(siblings.all.guarded, 0.4, 2):
        examples = siblings.all.guarded
    else:
        return None
    if not examples or route.handler is None or code.mentions(route.handler, _KNOWS_CALLER, ASKS_FOR_RIGHTS):
        return None
    if not (_is_for_admins(route) or _TOUCHES_DATA.search(code.of(route.handler))):
        return None
    return _report("missing-authentication", route, examples, "has no guard")


def _check_authorization(route: Route, siblings: _Siblings, everywhere: _Siblings, code: "_Code") -> Result | None:
    if route.handler is None or _find_guard(route, "authorization"):
        return None
    alike = siblings.admin if siblings.admin.count > 1 else everywhere.admin
    if not _is_for_admins(route) or code.mentions(route.handler, ASKS_FOR_RIGHTS):
        return None
    is_usual = all(tally.mostly(tally.authorized, 0.7, 1) for tally in (alike, everywhere.admin))
    if is_usual and not _find_guard(route, "unclear"):
        return _report("missing-authorization", route, alike.authorized, "only asks for a signed-in user")
    # Where most of an application is under /admin, its only users are administrators.
    if everywhere.admin.authorized or len(everywhere.ordinary.guarded) < everywhere.admin.count:
        return None
    names = {guard.name for guard in route.guards if guard.controls_access or guard.kind == "unclear"}
    if not names <= everywhere.ordinary_guards:
        return None
    fault = "has only the guards of an ordinary user's routes"
    result = _report("missing-authorization", route, everywhere.ordinary.guarded[:1], fault)
    return replace(result, weakness=replace(result.weakness, title="An administration route is open to every user"))


def _report(weakness: str, route: Route, examples: list[Route], fault: str) -> Result:
    evidence = f"{_name(route)} {fault}."
    related = []
    wanted = weakness.removeprefix("missing-")
    for example in examples[:2]:
        named = [guard for guard in example.guards if guard.controls_access]
        guard = next((guard for guard in named if guard.kind == wanted), named[0])
        has = "checks in its handler" if guard.name == IN_HANDLER else f"has {guard.name}"
        evidence += f" {_name(example)} {has}."
        related.append(Step(guard.path, guard.line))
    return Result(f"routes.{weakness}", load_rules("sast")[weakness], _place(route), (), tuple(related), evidence)


def _name(route: Route) -> str:
    return f"{','.join(route.methods)} {route.url}"


def _place(route: Route) -> Step:
    """Return the line where a guard would go."""
    if route.handler and _is_guarded_at_handler(route):
        return Step(route.handler.path, route.handler.function.line)
    return Step(route.path, route.line)


def _check_sign_in(routes: list[Route], code: "_Code") -> Iterator[Result]:
    for route in routes:
        if {"POST", "ANY"}.isdisjoint(route.methods) or _find_guard(route, "rate-limit"):
            continue
        language = family_of(route.handler.path if route.handler else route.path)
        if _signs_in(route, code) and not code.has_limiter(language):
            evidence = f"{_name(route)} checks a password, and nothing in the code limits attempts."
            yield Result("routes.no-rate-limit", load_rules("sast")["no-rate-limit"], _place(route), evidence=evidence)


def _signs_in(route: Route, code: "_Code") -> bool:
    text = code.of(route.handler) if route.handler else b""
    name = words_of(route.handler.function.name or "") if route.handler else ""
    has_passport = any(guard.name.startswith("passport.") for guard in route.guards)
    if re.search(rf"\b(?:{_SIGN_IN})$", _words(route)) or re.fullmatch(_SIGN_IN, name):
        return has_passport or b"pass" in text.lower()
    is_open = all(guard.name == IN_HANDLER for guard in route.guards if guard.controls_access)
    is_about_passwords = re.search(r"password|regist|sign ?up", f"{name} {_words(route)}")
    return is_open and not is_about_passwords and b"session" in text and bool(_CHECKS_PASSWORD.search(text))


class _Code:
    def __init__(self, code_map: CodeMap) -> None:
        self._code_map = code_map
        self._read: Callable[[str], bytes] = cache(lambda path: normalize(code_map.read(path)))
        self.has_limiter = cache(self._has_limiter)

    def of(self, ref: FunctionRef) -> bytes:
        return self._read(ref.path)[ref.function.start : min(ref.function.end, ref.function.start + MAX_CODE)]

    def mentions(self, handler: FunctionRef, *patterns: re.Pattern[bytes]) -> bool:
        """Whether the handler has one of the patterns, or calls a function that turns requests away."""
        function = handler.function
        if any(pattern.search(self.of(handler).partition(b"(")[2]) for pattern in patterns):
            return True
        calls = self._code_map.files[handler.path].calls
        first = bisect_left(calls, function.start, key=lambda call: call.start)
        for call in calls[first : first + _MAX_CALLS]:
            callees = self._code_map.callees(CallSite(handler.path, call)) if call.end <= function.end else []
            if any(REFUSES.search(self.of(callee)) for callee in callees[:4]):
                return True
        return False

    def _has_limiter(self, language: str | None) -> bool:
        for path in self._code_map.paths:
            is_server_code = family_of(path) == language and not _BROWSER_CODE.search(path)
            if (is_server_code or _CONFIGURATION.search(path)) and _LIMITER.search(self._code_map.read(path).lower()):
                return True
        return False
