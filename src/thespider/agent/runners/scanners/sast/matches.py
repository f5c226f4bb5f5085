"""The engine's matches, and reading them from its JSON."""

from collections.abc import Collection
from typing import Any

import msgspec

from thespider.agent.runners.scanners.base import ScanFailure

_MAX_NAME = 80
_PARSE_ERRORS = ("PartialParsing", "Syntax error", "Other syntax error", "Lexical error", "AST builder error")


class Place(msgspec.Struct, frozen=True, array_like=True):
    line: int
    column: int
    offset: int


class Assignment(msgspec.Struct, frozen=True, array_like=True):
    variable: str
    line: int


class Match(msgspec.Struct, frozen=True, array_like=True):
    rule: str
    start: Place
    end_line: int
    message: str  # the rule's, with its metavariables filled in
    source: Place | None  # where a taint rule's data comes from
    assignments: tuple[Assignment, ...]  # those that carry it to the match


class FileResult(msgspec.Struct, array_like=True):
    matches: list[Match] = []
    error: str | None = None  # why the file was not read to its end
    is_transient: bool = False  # another try may not have that error

    @property
    def has_timed_out(self) -> bool:
        return bool(self.error and self.error.startswith("timeout"))


class _Position(msgspec.Struct):
    line: int
    col: int
    offset: int

    def as_place(self) -> Place:
        return Place(self.line, self.col, self.offset)


class _Location(msgspec.Struct):
    path: str
    start: _Position


class _Variable(msgspec.Struct):
    location: _Location
    content: str

    def as_assignment(self) -> Assignment:
        return Assignment(self.content[:_MAX_NAME], self.location.start.line)


class _Trace(msgspec.Struct):
    taint_source: tuple[str, tuple[_Location, str]]
    intermediate_vars: list[_Variable] = []


class _Extra(msgspec.Struct):
    message: str = ""
    dataflow_trace: _Trace | None = None


class _Result(msgspec.Struct):
    check_id: str
    path: str
    start: _Position
    end: _Position
    extra: _Extra


class _Error(msgspec.Struct):
    error_type: str | tuple[str, Any]
    message: str = ""
    location: _Location | None = None
    rule_id: str | None = None


class _Times(msgspec.Struct):
    fixpoint_timeouts: list[_Error] = []  # functions in which it gave up following data


class _Output(msgspec.Struct):
    results: list[_Result]
    errors: list[_Error]
    time: _Times = msgspec.field(default_factory=_Times)


def read_output(document: bytes, files: Collection[str]) -> dict[str, FileResult]:
    """Return the result for each of the files. Raises DecodeError if the engine did not get as far as its output."""
    output = msgspec.json.decode(document, type=_Output)
    results = {file: FileResult() for file in files}
    for result in output.results:
        results[result.path].matches.append(_read_match(result))
    for error in output.errors + output.time.fixpoint_timeouts:
        if not error.location or error.location.path not in results:
            message = f"the rule {error.rule_id} is invalid" if error.rule_id else "Semgrep's engine failed"
            raise ScanFailure("crashed", f"{message}: {' '.join(error.message.split())}")
        _record_error(results[error.location.path], error)
    return results


def _read_match(result: _Result) -> Match:
    source = None
    assignments: tuple[Assignment, ...] = ()
    if trace := result.extra.dataflow_trace:
        _, (location, _) = trace.taint_source
        source = location.start.as_place()
        assignments = tuple(variable.as_assignment() for variable in trace.intermediate_vars)
    return Match(result.check_id, result.start.as_place(), result.end.line, result.extra.message, source, assignments)


def _record_error(result: FileResult, error: _Error) -> None:
    assert error.location
    kind = error.error_type if isinstance(error.error_type, str) else error.error_type[0]
    if kind in _PARSE_ERRORS:
        result.error = result.error or f"line {error.location.start.line} does not parse"
    elif kind == "Fixpoint timeout":  # it counts CPU time, so another try would end alike
        result.error = result.error or f"timeout in the function at line {error.location.start.line}"
    else:
        result.is_transient = True
        result.error = f"{kind.lower()} in the rule {error.rule_id}" if error.rule_id else kind.lower()
