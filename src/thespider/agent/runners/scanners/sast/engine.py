"""Running `semgrep-core` on files that we list, in a folder that holds nothing of the checkout's settings."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from thespider.agent.code_map.grammars import normalize
from thespider.agent.process import run_process, scratch_folder
from thespider.agent.runners.limits import limit_failure
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.sast.class_fields import arrow_fields_as_methods
from thespider.agent.runners.scanners.sast.install import find_engine
from thespider.agent.source.languages import file_suffix

SemgrepRule = dict[str, Any]

RULE_SECONDS = 10  # for one rule on one file
_MAX_MEMORY_MB = 2000
_MAX_JOBS = 8
_MAX_NAME = 80
_MAX_OUTPUT = 512 << 20
_TRANSIENT_ERRORS = ("Timeout", "Out of memory", "Stack overflow")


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


class _Output(msgspec.Struct):
    results: list[_Result]
    errors: list[_Error]


class Engine:
    """Runs rules until `deadline`, which is on the monotonic clock."""

    def __init__(self, read: Callable[[str], bytes], deadline: float, stop: threading.Event) -> None:
        self._read = read
        self._deadline = deadline
        self._stop = stop

    def run(self, rules: Sequence[SemgrepRule], analyzers: Mapping[str, Iterable[str]]) -> dict[str, FileResult]:
        """Run the rules on each of these paths, which is read as each of its `analyzers`: Semgrep's languages."""
        # Numbered copies, so that no file's name can mean anything to the engine.
        paths_by_copy = {f"{number}.{file_suffix(path)[:20]}": path for number, path in enumerate(analyzers)}
        targets = []
        with scratch_folder() as scratch:
            for copy, path in paths_by_copy.items():
                (scratch / copy).write_bytes(arrow_fields_as_methods(path, normalize(self._read(path))))
                for analyzer in analyzers[path]:
                    target = {"path": {"fpath": copy, "ppath": f"/{path}"}, "analyzer": analyzer, "products": ["sast"]}
                    targets.append(("CodeTarget", target))
            (scratch / "rules.json").write_bytes(msgspec.json.encode({"rules": rules}))
            (scratch / "targets.json").write_bytes(msgspec.json.encode(("Targets", targets)))
            output = self._run_process(scratch)

        results = {path: FileResult() for path in analyzers}
        for result in output.results:
            results[paths_by_copy[result.path]].matches.append(_read_match(result))
        for error in output.errors:
            if not error.location or error.location.path not in paths_by_copy:
                message = f"the rule {error.rule_id} is invalid" if error.rule_id else "Semgrep's engine failed"
                raise ScanFailure("crashed", f"{message}: {error.message}")
            _record_error(results[paths_by_copy[error.location.path]], error)
        return results

    def _run_process(self, scratch: Path) -> _Output:
        argv = [
            str(find_engine()),
            *("-rules", "rules.json", "-targets", "targets.json", "-json_nodots"),
            *("-timeout", str(RULE_SECONDS), "-timeout_threshold", "1", "-max_memory", str(_MAX_MEMORY_MB)),
            *("-j", str(min(os.cpu_count() or 1, _MAX_JOBS))),
        ]
        timeout = self._deadline - time.monotonic()
        finished = run_process(argv, cwd=scratch, timeout=timeout, stop=self._stop, max_output=_MAX_OUTPUT)
        if failure := limit_failure(finished.ending, timeout):
            raise ScanFailure(*failure)
        try:
            return msgspec.json.decode(finished.stdout, type=_Output)
        except msgspec.DecodeError as error:
            raise ScanFailure("crashed", f"Semgrep's engine failed ({error}) with {finished.complaint}") from error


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
    if kind in _TRANSIENT_ERRORS:
        result.is_transient = True
        result.error = f"{kind.lower()} in the rule {error.rule_id}" if error.rule_id else kind.lower()
    elif result.error is None:
        result.error = f"line {error.location.start.line} does not parse"
