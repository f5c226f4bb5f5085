"""Telling what a guard is for, from its name or else from its code."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from thespider.agent.code_map.routes.checks import kind_of_code
from thespider.agent.code_map.routes.records import Guard, GuardKind
from thespider.agent.code_map.routes.syntax import Block, Expression, texts_of

MAX_GUARDS = 50
_MAX_NAME = 100
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_DEMANDS = r"(is|has|requires?|ensures?|check|verify|must|needs?|only|restrict|assert|with|get current|logged in)"
_RANKS = r"(admins?|administrat(or|ive)|staff|super ?user|sudo|owner(ship)?|moderator|manager)"
# The first that matches a name's words decides.
_KINDS: list[tuple[GuardKind, str]] = [
    ("other", r"(csrf|forgery) exempt|(ignore|disable|skip) (anti ?forgery|csrf)|passport (initialize|session)$"),
    ("other", r"cors"),
    ("csrf", r"[cx]su?rf|(anti)?forgery|authenticity"),
    ("rate-limit", r"rate ?limit\w*|throttl\w+|(?<!body )(?<!size )limiter|slow down|brute\w*|limit req\w*"),
    ("opt-out", r"anonymous\w*|allow any|permit all|^(is )?public( route| endpoint| api)?$|public access|guests?"),
    ("opt-out", r"(no|skip|without|optional|optionally|maybe|try|not) (\w+ )?(auth\w*|log(ged)? ?in|jwt|signed in)"),
    ("opt-out", r"(auth\w*|login|jwt)( \w+)? (not required|optional|exempt|false|loose)|unauthenticated|logged out"),
    ("opt-out", r"(if|already) (authenticated|logged in|signed in)|(optional|try)( get)? (current )?user"),
    ("authentication", r"^(require )?authoriz(e|ation)$|is authenticated|role user$"),
    ("authorization", rf"^{_RANKS}$|({_DEMANDS}|auth\w*|jwt|role) (\w+ ){{0,3}}{_RANKS}"),
    ("authorization", rf"{_RANKS}( \w+)? (required|only|auth\w*|check|guard|middleware|access)"),
    ("authorization", r"roles?|perms?|permissions?|authori[sz]\w+|authz|can|polic(y|ies)|acl|rbac|secured|granted"),
    ("authorization", r"authority|passes test|privileges?|abilit(y|ies)|access (control|required)|deny all"),
    ("authorization", rf"{_DEMANDS} (\w+ )?(access|scopes?)$"),
    ("authentication", r"authn?|oauth|authed|authenticat\w+|logged ?in|signed in|jwt|bearer|api ?key|http basic"),
    ("authentication", rf"{_DEMANDS} (\w+ )?(log ?in|sign ?in|user|session|token|client|account)$|validate token"),
    ("authentication", r"(log ?in|sign ?in|user|session|token) (required|only|check|guard)|current (active )?user"),
    ("authentication", r"protect(ed)?|restrict(ed)?"),
]
_PATTERNS = [(kind, re.compile(rf"\b(?:{pattern})\b")) for kind, pattern in _KINDS]
# These load or prepare something, whatever the rest of their name says.
_PREPARES = re.compile(r"(set|load|find|log|track|store|clear|cache|prepare|parse|init|add|attach) (?!and auth|in )")
_TELLING_RECEIVER = re.compile(
    r"(?i)\w{0,12}(?:auth|authentication|jwt|passport|limiter|bruteforce|csrf|acl|permission)(?:_?middleware)?s?"
)


def words_of(name: str) -> str:
    """Split a name at its underscores and capitals: `isLoggedIn` gives `is logged in`."""
    return " ".join(_WORD.findall(name[: 2 * _MAX_NAME])).lower()


def kind_of_name(name: str) -> GuardKind:
    words = words_of(name)
    if _PREPARES.match(words):
        return "other"
    return next((kind for kind, pattern in _PATTERNS if pattern.search(words)), "other")


def guard_named(name: str, at: Expression | Block, function: Block | None = None) -> Guard:
    kind = kind_of_name(name)
    if kind == "other" and function:
        kind = kind_of_code(function)
    return Guard(name[:_MAX_NAME], kind, at.path, at.line)


def guard_of(expression: Expression) -> Guard:
    """Describe a decorator or middleware."""
    if text := expression.text():
        named = expression.block.program.find_class(text, expression.block) if "\\" in text else None
        return guard_named(text.rpartition("\\")[2], expression, named)
    details = ", ".join(_list_details(expression))
    suffix = f"({details})" if details else ""
    name = expression.name if expression.block.language == "csharp" else expression.dotted
    label = (name or "(inline)") + suffix
    return Guard(label[:_MAX_NAME], _classify(expression, suffix), expression.path, expression.line)


def _classify(expression: Expression, details: str) -> GuardKind:
    name = expression.dotted if expression.name == "class" else expression.name
    if expression.receiver and _TELLING_RECEIVER.fullmatch(expression.receiver.name):
        name = f"{expression.receiver.name}.{name}"
    kind = kind_of_name(name + details if _takes_rights(name) else name)
    origin = expression.followed()
    if kind == "other" and origin.kind == "call":  # as in `const check = passport.authenticate("jwt")`
        kind = kind_of_name(origin.name)
    found = expression.callee() if expression.kind == "call" else expression.follow()
    function = found if isinstance(found, Block) and found.kind == "class" else expression.function()
    is_error_handler = function and function.parameters and function.parameters[0].name in ("err", "error")
    if kind == "other" and function and not is_error_handler:
        kind = kind_of_code(function)
    return kind


def _unwrap(middleware: Expression) -> Expression:
    """Return the middleware inside an adapter such as `asyncHandler(requireLogin)`."""
    inner = middleware.argument(0)
    if middleware.kind != "call" or inner is None or inner.kind not in ("name", "call", "function"):
        return middleware
    is_adapter = guard_of(middleware).kind == "other" and inner.text() is None and guard_of(inner).kind != "other"
    return inner if is_adapter else middleware


def _takes_rights(name: str) -> bool:
    """Whether its arguments say what it asks for."""
    return kind_of_name(name) in ("authentication", "authorization") or words_of(name) in (
        "require",
        "requires",
        "ensure",
    )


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
        guards += [guard_of(_unwrap(element)) for element in expression.elements()[:MAX_GUARDS]]
    return guards[:MAX_GUARDS]


def shared(guards: Iterable[Guard]) -> list[Guard]:
    return [replace(guard, is_shared=True) for guard in guards]
