"""Sign-in routes of an application that nowhere limits attempts."""

import re
from collections.abc import Iterator
from functools import cache, partial

from thespider.agent.code_map.grammars import family_of
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.comments import without_comments
from thespider.agent.code_map.routes.records import IN_HANDLER, Route
from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.sast.results import Result
from thespider.agent.runners.scanners.sast.route_code import language_of, place_of
from thespider.agent.runners.scanners.sast.route_purposes import SIGN_IN, name_of, words_of_handler, words_of_path

_CHECKS_PASSWORD = re.compile(rb"(?i)(?:check|verify|compare|valid\w{0,3})_?(?:password|pw)|bcrypt\.compare")
_LIMITER = re.compile(
    rb"rate.?limit|throttl|lockout|lockable|brute|captcha|turnstile|failed.?(?:log|attempt)|login.?(?:attempt|fail)"
    rb"|limit_req|slow.?down|bucket4j|rack.{1,2}attack|\baxes\b|\bdefender\b|httprate|tollbooth|limiter|too.?many"
)
_CONFIGURATION = re.compile(
    r"(?:\.(?:conf|toml|ya?ml|properties)|requirements\w*\.txt|package\.json|Gemfile|pom\.xml)$"
)
_BROWSER_CODE = re.compile(r"(?:^|/)(?:public|static|assets|vendor)/")


def signs_in(route: Route, code: bytes) -> bool:
    """Whether the route takes a password to start a session."""
    if {"POST", "ANY"}.isdisjoint(route.methods):
        return False
    path, name = words_of_path(route), words_of_handler(route)
    if re.search(rf"\b(?:{SIGN_IN}|sessions?)$", path) or re.fullmatch(SIGN_IN, name):
        return b"pass" in code.lower() or any(guard.name.startswith("passport.") for guard in route.guards)
    is_open = all(guard.name == IN_HANDLER for guard in route.guards if guard.controls_access)
    is_about_passwords = re.search(r"password|regist|sign ?up", f"{name} {path}")
    return is_open and not is_about_passwords and b"session" in code and bool(_CHECKS_PASSWORD.search(code))


def find_unlimited(code_map: CodeMap, sign_ins: list[Route]) -> Iterator[Result]:
    has_limiter = cache(partial(_has_limiter, code_map))
    for route in sign_ins:
        if not (route.find_guard("rate-limit") or has_limiter(language_of(route))):
            evidence = f"{name_of(route)} checks a password, and nothing in the code limits attempts."
            weakness = load_rules("sast")["no-rate-limit"]
            yield Result("routes.no-rate-limit", weakness, place_of(route), evidence=evidence)


def _has_limiter(code_map: CodeMap, language: str | None) -> bool:
    for path in code_map.paths:
        is_server_code = family_of(path) == language and not _BROWSER_CODE.search(path)
        if not (is_server_code or _CONFIGURATION.search(path)):
            continue
        text = code_map.read(path).lower()
        if _LIMITER.search(text) and (not is_server_code or _LIMITER.search(without_comments(text, language))):
            return True
    return False
