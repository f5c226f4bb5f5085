"""Telling what a guard is for, from its name or else from its code."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from thespider.agent.code_map.routes.syntax import Block, Expression, texts_of
from thespider.agent.code_map.routes.records import Guard, GuardKind

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_NAME = 100
MAX_CODE = 20_000  # bytes of a function that are searched

# The first that matches a name's words decides.
_KINDS: list[tuple[GuardKind, str]] = [
    ("other", r"(csrf|forgery) exempt|(ignore|disable|skip) (anti ?forgery|csrf)|passport (initialize|session)$"),
    ("csrf", r"[cx]s[u]?rf|(anti)?forgery|authenticity"),
    ("rate-limit", r"rate ?limit\w*|throttl\w+|(?<!body )(?<!size )limiter|slow down|brute\w*|limit req\w*"),
    (
        "opt-out",
        r"anonymous\w*|allow any|permit all|^(is )?public( route| access| endpoint| api)?$|public access|guest"
        r"|(no|skip|without|optional|optionally|maybe|try|not) (\w+ )?(auth\w*|log(ged)? ?in|jwt|signed in)"
        r"|(auth\w*|login|jwt)( \w+)? (not required|optional|exempt|false|loose)|unauthenticated|logged out"
        r"|(if|already) (authenticated|logged in|signed in)",
    ),
    (
        "authentication",
        r"^(require )?authoriz(e|ation)$|is authenticated|role user$|^(use guards|depends|security)? ?(jwt )?auth guard",
    ),
    (
        "authorization",
        r"admins?|administrator|roles?|perms?|permissions?|authori[sz]\w+|authz|can|policy|staff|superuser|sudo"
        r"|owner(ship)?|acl|rbac|(has|requires?|check) scopes?|secured|granted|authority|passes test|moderator"
        r"|privileges?|abilit(y|ies)|(check|has|requires?|verify|ensure) (\w+ )?access|access (control|required)|deny all",
    ),
    (
        "authentication",
        r"authn?|oauth|authed|authenticat\w+|logged ?in|signed in|jwt|bearer|protect(ed)?|restrict(ed)?|api ?key"
        r"|(requires?|ensure|check|needs?|must) (\w+ )?(log ?in|sign ?in|user|session|token|client|account)$"
        r"|(log ?in|sign ?in|user|session|token) (required|only|check|guard)|(verify|validate) (access |id )?(token|session|user)$"
        r"|(?<!set )current (active )?user|http basic",
    ),
]
_PATTERNS = [(kind, re.compile(rf"\b(?:{pattern})\b")) for kind, pattern in _KINDS]
# These load or prepare something, whatever the rest of their name says.
_PREPARES = re.compile(r"(set|load|find|log|track|store|clear|cache|prepare|parse|init|add|attach|inject) (?!and auth)")
_TELLING_RECEIVER = re.compile(r"(?i)\w{0,12}(?:auth|jwt|passport|limiter|csrf|acl|permission|guard)(?:_?middleware)?s?")

REFUSES = re.compile(
    rb"(?i)\b40[13]\b|unauthori[sz]ed|forbid|permission_?denied|access_?denied|not_?authenticated"
    rb"|(?:redirect|location)[^\n]{0,80}(?:log_?in|sign_?in)"
)
_CALLS_CHECK = re.compile(
    rb"(?i)\b(?:authorize[!_]?\w{0,30}|authenticate_\w{1,30}!|denyAccessUnlessGranted|(?:require|ensure|check|verify|assert|must)_?"
    rb"(?:is_?|be_?)?(?:auth|login|logged|signed|admin|perm|role|access|owner|staff|base_?function)\w{0,30})(?:\(| [:@])"
)
ASKS_FOR_RIGHTS = re.compile(
    rb"(?i)is_?(?:\w{1,8}_?)?(?:admin|staff|superuser|owner|moderator|allowed|granted)|\.admin\b|['\"]admin['\"]|roles?\b|permission"
    rb"|has_?perm|\bauthorize(?!d)|\bcan(?:not)?[?(_]|(?-i:\bcan[A-Z])|_admin|privilege|denyAccess"
)
_LIMITS_RATE = re.compile(rb"(?i)\b429\b|too_?many_?requests")


def words_of(name: str) -> str:
    """Split a name at its underscores and capitals: `isLoggedIn` gives `is logged in`."""
    return " ".join(_WORD.findall(name[: 2 * _MAX_NAME])).lower()


def kind_of_name(name: str) -> GuardKind:
    words = words_of(name)
    if _PREPARES.match(words):
        return "other"
    return next((kind for kind, pattern in _PATTERNS if pattern.search(words)), "other")


def kind_of_code(function: Block) -> GuardKind:
    """Tell whether the function turns requests away, and on what grounds."""

    def search() -> GuardKind:
        code = function.source[:MAX_CODE].partition(function.name.encode() or b"(")[2]
        if REFUSES.search(code) or _CALLS_CHECK.search(code):
            return "authorization" if ASKS_FOR_RIGHTS.search(code) else "authentication"
        return "rate-limit" if _LIMITS_RATE.search(code) else "other"

    return function.program.once(("kind", function), search, "other")


def guard_named(name: str, at: Expression | Block, function: Block | None = None) -> Guard:
    kind = kind_of_name(name)
    if kind == "other" and function:
        kind = kind_of_code(function)
    return Guard(name[:_MAX_NAME], kind, at.path, at.line)


def guard_of(expression: Expression) -> Guard:
    """Describe a decorator or middleware."""
    if text := expression.text():
        return guard_named(text, expression)
    details = ", ".join(_list_details(expression))
    suffix = f"({details})" if details else ""
    function = expression.function()
    is_error_handler = function is not None and len(function.parameters) == 4 and function.name == ""
    name = expression.name if expression.block.language == "csharp" else expression.dotted
    name = name or "(inline)"
    telling = expression.name
    if expression.receiver and _TELLING_RECEIVER.fullmatch(expression.receiver.name):
        telling = name
    kind = kind_of_name(telling + suffix if _takes_rights(telling) else telling)
    origin = expression.followed()
    if kind == "other" and origin.kind == "call":  # as in `const check = passport.authenticate("jwt")`
        kind = kind_of_name(origin.name)
    if kind == "other" and function and not is_error_handler:
        kind = kind_of_code(function)
    return Guard((name + suffix)[:_MAX_NAME], kind, expression.path, expression.line)


def _takes_rights(name: str) -> bool:
    """Whether its arguments say what it asks for."""
    return kind_of_name(name) in ("authentication", "authorization") or words_of(name) in ("require", "requires", "ensure")


def _list_details(call: Expression) -> list[str]:
    details = []
    for item in call.items[:3] if call.kind == "call" else ():
        if item.kind == "name" and item.key and item.name.lower() in ("true", "false"):
            details.append(f"{item.key}={item.name}")
        elif item.kind == "name":
            details.append(item.dotted)
        else:
            details += texts_of(item)[:3]
    return details


def guards_of(expressions: Iterable[Expression | None]) -> list[Guard]:
    """Describe each of these, or its elements if it is a list."""
    guards = []
    for expression in filter(None, expressions):
        guards += map(guard_of, expression.elements()[:MAX_GUARDS])
    return guards[:MAX_GUARDS]


def shared(guards: Iterable[Guard]) -> list[Guard]:
    return [replace(guard, is_shared=True) for guard in guards]


MAX_GUARDS = 50
