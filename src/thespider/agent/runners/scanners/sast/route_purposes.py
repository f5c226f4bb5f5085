"""What a route seems to be for, from its methods, its path and its handler's name."""

import re

from thespider.agent.code_map.routes.guard_kinds import words_of
from thespider.agent.code_map.routes.records import Route

SIGN_IN = r"log ?in|sign ?in|log ?on|authenticate"
_PUBLIC = re.compile(
    rf"\b(?:{SIGN_IN}|log ?out|log ?off|sign ?out|sign ?up|regist\w+|forgot\w*|lost|reset\w*|recover\w*|verif\w+"
    r"|confirm\w*|activat\w+|invit\w+|auth|oauth|oidc|openid|saml|sso|callback|session|token|otp|totp|mfa|fa|captcha"
    r"|csrf|health\w*|readyz?|livez?|alive|heartbeat|status|version|metric|static|asset|public|favicon|robots|sitemap"
    r"|manifest|well known|home|about|contact|terms|privacy|help|doc|swagger|openapi|rss|atom|feed|\w*hook|ipn"
    r"|(?:un)?subscribe|setup|install\w*|error|not found|denied|shared?|embed|badge|js|css|icon|logo|avatar|locale"
    r"|language|lang|i n|redirect|guest|demo|cart|checkout|newsletter|feedback)s?\b"
)
_STATIC_FILE = re.compile(r"\.(?:js|css|xml|txt|ico|png|svg)/?$")
_SECRET_IN_URL = re.compile(r"(?i)[:{<][\w:]{0,30}(?:uuid|token|code|key|hash|secret|signature)")
_ADMIN = re.compile(r"(?i:/_?admin(?:istration|istrator)?)(?![a-z])")
_SENSITIVE = re.compile(
    r"\b(?:debug|delete|remove|export|import|upload|backup|dump|exec\w*|secrets?|logs|users|accounts|credentials)\b"
)
_ACCOUNTS = re.compile(r"\b(?:(?:add|create|new) ?)?(?:user|account|customer|member)s?(?: (?:add|create|new))?$")
_READS = {"GET", "HEAD", "OPTIONS", "ANY"}


def name_of(route: Route) -> str:
    return f"{','.join(route.methods)} {route.url}"


def words_of_path(route: Route) -> str:
    return words_of(re.sub(r"[:{<]\w+", "", route.url))


def words_of_handler(route: Route) -> str:
    return words_of(route.handler.function.name or "") if route.handler else ""


def is_public(route: Route) -> bool:
    """Whether it is meant for anyone, or for whoever has its secret address."""
    if route.is_opted_out or route.methods == ("OPTIONS",):
        return True
    if not re.search(r"[a-zA-Z]", route.url) or _STATIC_FILE.search(route.url):
        return True
    if not route.is_guarded and (_SECRET_IN_URL.search(route.url) or _may_be_sign_up(route)):
        return True
    return words_of_handler(route) == "info" or bool(
        _PUBLIC.search(f"{words_of_path(route)} {words_of_handler(route)}")
    )


def _may_be_sign_up(route: Route) -> bool:
    has_variable = re.search(r"[:{<]", route.url)
    is_about_accounts = _ACCOUNTS.search(words_of_path(route))
    return route.methods == ("POST",) and bool(is_about_accounts) and not (has_variable or is_for_admins(route))


def writes(route: Route) -> bool:
    return not _READS.issuperset(route.methods)


def is_for_admins(route: Route) -> bool:
    return bool(_ADMIN.search(route.url))


def is_sensitive(route: Route) -> bool:
    return bool(_SENSITIVE.search(words_of_path(route)))
