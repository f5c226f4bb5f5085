"""Telling from its code whether a handler or middleware turns requests away."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from thespider.agent.code_map.records import CallSite
from thespider.agent.code_map.routes.records import IN_HANDLER, Guard, GuardKind
from thespider.agent.code_map.routes.syntax import Block

_MAX_CALLS = 40
_MAX_CALLEES = 4

_REFUSES = re.compile(
    rb"(?i)(?<![\d.])40[13](?!\d)|unauthori[sz]ed|forbid|permission_?denied|access_?denied|not_?authenticated"
    rb"|auth\w{0,12}(?:fail|exception)"
)
_SENDS_TO_SIGN_IN = re.compile(rb"(?i)(?:redirect|location)[^\n]{0,80}(?:log_?in|sign_?in)")
_CALLS_CHECK = re.compile(
    rb"(?i)\b(?:authorize[!_]?\w{0,30}|authenticate_\w{1,30}!|denyAccessUnlessGranted|jwt\.verify"
    rb"|(?:require|ensure|check|verify|assert|must)_?(?:is_?|be_?)?"
    rb"(?:auth|login|logged|signed|admin|perm|role|access|owner|staff)\w{0,30})(?:\(| [:@])"
)
KNOWS_CALLER = re.compile(
    rb"(?i)current_?(?:user|account)|(?:req|request|ctx|state|locals|g|self|Current)\.(?:user|auth|account)"
    rb"|\bUser\.(?:Identity|Find)|(?<!db\.)session(?:\[|\.(?!add|commit|delete|exec|query))|in session|@user"
    rb"|authorization|bearer|jwt|token|api_?key|secret|signature|principal|authenticat|\bauth\b|logged_?in"
    rb"|get_?user_?id"
)
ASKS_FOR_RIGHTS = re.compile(
    rb"(?i)is_?(?:\w{1,8}_?)?(?:admin|staff|superuser|owner|moderator|allowed|granted)|\.admin\b|['\"]admin['\"]"
    rb"|role|permission|has_?perm|\bauthorize(?!d)|\bcan(?:not)?[?(_]|(?-i:\bcan[A-Z])|privilege|denyAccess"
)
_TESTS_CALLER = re.compile(
    rb"(?i)(?:\bnot |!|unless )\(?[\w.$>@(\[\"'-]{0,40}(?:user|auth|logged|signed|session|token|admin|role|perm|can)"
    rb"|not in session|(?:user|token|session|role|api_?key)\w{0,9}['\")\]]{0,3} (?:is None|[=!]==?)"
    rb"|\bif[ (][^\n]{0,60}(?:user|auth|logged|admin|role)[^\n]{0,60}\s{1,40}return (?:next|f|func|fn|view\w*)\("
)
_ASKS_ABOUT_CALLER = re.compile(
    rb"(?i)\b(?:if \(?not |if ?\(?!|unless )[\w.$>]{0,40}\b(?:is|has)_?(?:admin|owner|perm|role)"
)
_READS_SESSION = re.compile(rb"(?i)session|cookie")
_LIMITS_RATE = re.compile(rb"(?i)\b429\b|too_?many_?requests")


def find_check(handler: Block) -> Guard | None:
    """Return the check in a handler. A helper that may refuse the request counts as an unclear one."""
    code = handler.source
    # A redirect to the sign-in page also ends a sign-up or a password reset.
    turns_away = _SENDS_TO_SIGN_IN.search(code) and (KNOWS_CALLER.search(code) or _READS_SESSION.search(code))
    if turns_away or _REFUSES.search(code) or _CALLS_CHECK.search(code) or _ASKS_ABOUT_CALLER.search(code):
        return Guard(IN_HANDLER, _grounds(code), handler.path, handler.line)
    helper = find_refusing_helper(handler)
    return Guard(f"{helper.name}()", "unclear", helper.path, helper.line) if helper else None


def kind_of_code(middleware: Block) -> GuardKind:
    """Tell what middleware is for. Much of it refuses requests for reasons other than who sent them."""

    def search() -> GuardKind:
        code = middleware.source
        if _CALLS_CHECK.search(code) or (_refuses(code) and _TESTS_CALLER.search(code)):
            return _grounds(code)
        if _refuses(code):
            return "unclear"
        if _LIMITS_RATE.search(code):
            return "rate-limit"
        return "unclear" if middleware.kind == "function" and find_refusing_helper(middleware) else "other"

    return middleware.program.once(("kind", middleware), search, "other")


def find_refusing_helper(function: Block) -> Block | None:
    def search() -> Block | None:
        return next((helper for helper in _list_helpers(function) if helper.name and _refuses(helper.source)), None)

    return function.program.once(("helper", function), search, None)


def _list_helpers(function: Block) -> Iterator[Block]:
    """Yield the functions of the application that it calls first."""
    code_map = function.program.code_map
    calls = code_map.files[function.path].calls
    first = bisect_left(calls, function.scope.start, key=lambda call: call.start)
    for call in calls[first : first + _MAX_CALLS]:
        if call.end <= function.scope.end:
            callees = code_map.callees(CallSite(function.path, call))[:_MAX_CALLEES]
            yield from filter(None, map(function.program.block_of, callees))


def _refuses(code: bytes) -> bool:
    return bool(_REFUSES.search(code) or _SENDS_TO_SIGN_IN.search(code))


def _grounds(code: bytes) -> GuardKind:
    return "authorization" if ASKS_FOR_RIGHTS.search(code) else "authentication"
