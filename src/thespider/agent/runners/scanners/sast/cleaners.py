"""The application's own functions that clean a value. To the engine, any call hands on what it was given."""

import re
from collections.abc import Iterator
from functools import cache

import msgspec

from thespider.agent.code_map.grammars import family_of, normalize
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite, FunctionRef
from thespider.agent.code_map.routes.comments import without_comments
from thespider.agent.runners.scanners.sast.flows import Entry, Leg

_MAX_CODE = 3000
_MAKES = re.compile(r"(?i)(?:make|create|generate|build|draw|to_?svg)(?!_?(?:response|html))")
_PATH_CWES = (22, 98)
_CHECKER = re.compile(r"(?i)check|(?<!in)valid|(?<!un)safe|assert|ensure")
_MATCHES = re.compile(rb"(?i)match(?:es|string)?\??\(|\.test\(|=~|ctype_alnum|isalnum")
_WORD = re.compile(rb"\w+")


class _Signs(msgspec.Struct, frozen=True):
    name: str
    code: bytes | None = None


_CHECKING_NAME = r"(?i)saniti[sz]|(?<!un)safe|(?<!in)secure|(?<!in)valid"
_ESCAPING = _Signs(r"(?i)saniti[sz]|(?:(?<!un)escape|encode|quote)\w*(?:ldap|filter|xpath)|(?:ldap|xpath)_?(?:esc|enc)")
# By CWE. Only for sinks that take one value: of several that reach a query or a page, the engine shows just one.
_SIGNS = {
    22: _Signs(
        _CHECKING_NAME,
        rb"(?is)saniti[sz]|secure_filename|basename|path\.Base\(|GetFileName\(|is_relative_to|commonpath|IsLocal\("
        rb"|(?:normalize|realpath|resolve|abspath|Abs\(|Clean\(|GetFullPath|canonical|expand_path)"
        rb".*(?:starts?_?with|HasPrefix)",
    ),
    90: _ESCAPING,
    601: _Signs(_CHECKING_NAME, rb"(?i)(?:==|!=|equals\().{0,40}(?:host|netloc|scheme)|(?:host|netloc)\w*\W{0,3}[=!]="),
    643: _ESCAPING,
    918: _Signs(_CHECKING_NAME),
}


class Cleaners:
    def __init__(self, code_map: CodeMap) -> None:
        self._map = code_map
        self._read = cache(lambda path: normalize(code_map.read(path)))

    def are_passed(self, leg: Leg, cwe: int) -> bool:
        """Whether the leg's value goes through a function whose name or code says that it mends this weakness."""
        if cwe in _PATH_CWES and any(map(self._checks_format, self._list_earlier_callees(leg))):
            return True
        if cwe not in _SIGNS:
            return False
        callees = (callee for site in self._list_carrying_calls(leg) for callee in self._map.callees(site))
        return any(self._cleans(callee, _SIGNS[cwe]) for callee in callees)

    def find_markup_library(self, leg: Leg) -> str | None:
        """Return the name of an imported function that makes markup from the value, which it probably escapes."""
        for site in self._list_carrying_calls(leg):
            call = site.call
            names = {each.local_name for each in self._map.files[leg.path].imports}
            names.update(each.name for each in self._map.files[leg.path].bindings if each.value.startswith('"'))
            if _MAKES.match(call.name) and (call.receiver or call.name) in names and not self._map.callees(site):
                return call.name
        return None

    def _list_carrying_calls(self, leg: Leg) -> Iterator[CallSite]:
        """Yield the calls that take the value, where it is assigned or within the sink."""
        match = leg.match
        assert match.source
        text = self._read(leg.path)
        names = {assignment.variable.lstrip("$@").encode() for assignment in match.assignments}
        lines = {assignment.line for assignment in match.assignments}
        for call in self._map.files[leg.path].calls if leg.path in self._map.files else ():
            is_in_sink = call.start >= match.start.offset and call.line <= match.end_line
            is_assigned = call.line in lines and not call.start < match.start.offset < call.end
            if not (call.arguments and (is_in_sink or is_assigned)):
                continue
            start, end = call.arguments[0].start, call.arguments[-1].end
            if start <= match.source.offset < end or names.intersection(_WORD.findall(text, start, end)):
                yield CallSite(leg.path, call)

    def _list_earlier_callees(self, leg: Leg) -> Iterator[FunctionRef]:
        """Yield the functions that are given just the value, between its source and the sink."""
        match = leg.match
        assert match.source
        text = self._read(leg.path)
        names = {assignment.variable.lstrip("$@").encode() for assignment in match.assignments}
        if isinstance(leg.start, Entry):
            names.update(map(str.encode, leg.start.function.function.parameters[leg.start.index].names))
        for call in self._map.files[leg.path].calls if leg.path in self._map.files else ():
            if match.source.offset < call.start < match.start.offset and len(call.arguments) == 1:
                (argument,) = call.arguments
                if text[argument.start : argument.end].lstrip(b"$@") in names:
                    yield from self._map.callees(CallSite(leg.path, call))

    def _checks_format(self, callee: FunctionRef) -> bool:
        return bool(_CHECKER.search(callee.function.name or "") and _MATCHES.search(self._code_of(callee)))

    def _code_of(self, callee: FunctionRef) -> bytes:
        code = self._read(callee.path)[callee.function.start : callee.function.end][:_MAX_CODE]
        return without_comments(code, family_of(callee.path))

    def _cleans(self, callee: FunctionRef, signs: _Signs) -> bool:
        if re.search(signs.name, callee.function.name or ""):
            return True
        return bool(signs.code and re.search(signs.code, self._code_of(callee)))
