"""Running `semgrep-core` on files that we list, in a folder that holds nothing of the checkout's settings."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import certifi
import msgspec
from msgspec.structs import replace

from thespider.agent.code_map.grammars import MAX_PROGRAM_BYTES, normalize
from thespider.agent.code_map.reading import read_file
from thespider.agent.process import Finished, environment, run_process, scratch_folder
from thespider.agent.runners.limits import limit_failure
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.sast.excerpts import Span, empty_functions, split_into_pieces
from thespider.agent.runners.scanners.sast.install import find_engine
from thespider.agent.runners.scanners.sast.matches import FileResult, read_output
from thespider.agent.runners.scanners.sast.rewriting import rewrite_for_engine
from thespider.agent.runners.scanners.sast.self_nesting import flatten_self_nesting
from thespider.agent.source.languages import file_suffix

SemgrepRule = dict[str, Any]

RULE_SECONDS = 10  # for one rule on one file
_RETRY_SECONDS = 120  # for all pieces of one file
_RETRY_SHARES = 4
_MAX_PROCESSES = 4
_BYTES_WORTH_A_PROCESS = 50_000
_MAX_OUTPUT = 512 << 20
_TOO_LARGE = f"it is larger than {MAX_PROGRAM_BYTES >> 20} MiB"
_FLAGS = (
    "-json_nodots", "-timeout_threshold", "1", "-max_memory", "2000",
    # Its limit for one function counts the whole process's CPU time, so threads would use up each other's.
    "-j", "1",
    # Past its defaults, of 50 and 25, it drops data without a word.
    "-max_tainted_vars", "1000", "-max_taint_set_size", "100",
)  # fmt: skip
_COLLECTOR = "s=4M,o=400"  # OCaml's garbage collector runs less often


class Input(msgspec.Struct, frozen=True):
    """How the engine is to read a file."""

    analyzers: Iterable[str]  # Semgrep's languages
    left_out: tuple[Span, ...] = ()  # functions
    is_flattened: bool = False  # only for following data, as a pattern may be about such an assignment


class _Copy(msgspec.Struct, frozen=True):
    """A file in the engine's folder. It is named by a number, so that no name can mean anything to the engine."""

    name: str
    path: str
    size: int  # without spaces
    analyzers: Iterable[str]


class Engine:
    """Runs rules until `deadline`, which is on the monotonic clock."""

    def __init__(self, read: Callable[[str], bytes], deadline: float, stop: threading.Event) -> None:
        self._read = read
        self._deadline = deadline
        self._stop = stop

    def run(self, rules: Sequence[SemgrepRule], inputs: Mapping[str, Input]) -> dict[str, FileResult]:
        """Run the rules on each of these paths."""
        results = {path: FileResult(error=_TOO_LARGE) for path in inputs if self._is_too_large(path, inputs[path])}
        rest = {path: how for path, how in inputs.items() if path not in results}
        results.update(zip(rest, self._run_copies(rules, list(rest.items()), self._deadline), strict=True))
        for path, result in results.items():
            if result.has_timed_out:
                results[path] = self._try_again(rules, path, inputs[path]) or result
        return results

    def _try_again(self, rules: Sequence[SemgrepRule], path: str, how: Input) -> FileResult | None:
        """Give a slow file a second try, but only a share of the time that is left: the other files need the rest."""
        now = time.monotonic()
        seconds = min(_RETRY_SECONDS, (self._deadline - now) / _RETRY_SHARES)
        try:
            return self._run_in_pieces(rules, path, how, now + seconds)
        except ScanFailure as failure:
            if failure.kind != "timeout":
                raise
            return None

    def _is_too_large(self, path: str, how: Input) -> bool:
        """Whether parsing it could use up the time and memory of all the others. Regular expressions need little."""
        return set(how.analyzers) != {"regex"} and len(self._read(path)) > MAX_PROGRAM_BYTES

    def _run_in_pieces(self, rules: Sequence[SemgrepRule], path: str, how: Input, deadline: float) -> FileResult:
        """Follow data in a few functions at a time: a function's time includes those inside it."""
        pieces = split_into_pieces(read_file(path, self._read(path)), how.left_out) or [how.left_out]
        results = []
        if patterns := [rule for rule in rules if rule.get("mode") != "taint"]:
            results += self._run_copies(patterns, [(path, how)], deadline)
        if flows := [rule for rule in rules if rule.get("mode") == "taint"]:
            inputs = [(path, Input(how.analyzers, left_out, is_flattened=True)) for left_out in pieces]
            results += self._run_copies(flows, inputs, deadline)
        matches = list(dict.fromkeys(match for result in results for match in result.matches))
        return replace(next((result for result in results if result.error), FileResult()), matches=matches)

    def _run_copies(
        self, rules: Sequence[SemgrepRule], inputs: list[tuple[str, Input]], deadline: float
    ) -> list[FileResult]:
        program = find_engine(deadline)
        results: dict[str, FileResult] = {}  # by the copy's name
        with scratch_folder() as folder, ThreadPoolExecutor(_MAX_PROCESSES) as threads:
            (folder / "rules.json").write_bytes(msgspec.json.encode({"rules": rules}))
            copies = [self._copy(folder, number, path, how) for number, (path, how) in enumerate(inputs)]
            for share in threads.map(partial(self._scan, program, folder, deadline), _share_out(copies)):
                results |= share
        return [results[copy.name] for copy in copies]

    def _copy(self, folder: Path, number: int, path: str, how: Input) -> _Copy:
        name = f"{number}.{file_suffix(path)[:20]}"
        content = empty_functions(path, normalize(self._read(path)), how.left_out)
        content = rewrite_for_engine(path, content)
        if how.is_flattened:
            content = flatten_self_nesting(content)
        (folder / name).write_bytes(content)
        return _Copy(name, path, len(content) - content.count(b" "), how.analyzers)

    def _scan(self, program: Path, folder: Path, deadline: float, copies: list[_Copy]) -> dict[str, FileResult]:
        """Scan the copies. If the engine dies, halve them until the file that kills it is found."""
        finished = self._run_process(program, folder, deadline, copies)
        try:
            return read_output(finished.stdout, [copy.name for copy in copies])
        except msgspec.DecodeError as error:
            if not copies:
                remedy = f"if it is damaged, delete {program.parent} and it is installed again"
                raise ScanFailure("crashed", f"Semgrep's engine failed ({remedy}) with {finished.complaint}") from error
            self._scan(program, folder, deadline, [])  # it may be the engine or a rule, and no file
            if len(copies) == 1:
                return {copies[0].name: FileResult(error="the engine crashed on it", is_transient=True)}
            scan = partial(self._scan, program, folder, deadline)
            return scan(copies[::2]) | scan(copies[1::2])

    def _run_process(self, program: Path, folder: Path, deadline: float, copies: list[_Copy]) -> Finished:
        targets = []
        for copy in copies:
            path = {"fpath": copy.name, "ppath": f"/{copy.path}"}
            for analyzer in copy.analyzers:
                targets.append(("CodeTarget", {"path": path, "analyzer": analyzer, "products": ["sast"]}))
        with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as listing:
            listing.write(msgspec.json.encode(("Targets", targets)))
            options = ["-rules", "rules.json", "-targets", listing.name, "-timeout", str(RULE_SECONDS), *_FLAGS]
            argv: list[str | Path] = [program, *options]
            timeout = deadline - time.monotonic()
            # It connects to nothing, yet does not start if it finds no certificates, or no `uname` to look for them.
            env = environment() | {"SSL_CERT_FILE": certifi.where(), "OCAMLRUNPARAM": _COLLECTOR}
            finished = run_process(argv, cwd=folder, timeout=timeout, env=env, stop=self._stop, max_output=_MAX_OUTPUT)
        if failure := limit_failure(finished.ending, timeout):
            raise ScanFailure(*failure)
        return finished


def _share_out(copies: list[_Copy]) -> list[list[_Copy]]:
    """Deal the files to as many processes as pay for their start."""
    worthwhile = 1 + sum(copy.size for copy in copies) // _BYTES_WORTH_A_PROCESS
    count = min(worthwhile, len(copies), os.cpu_count() or 1, _MAX_PROCESSES)
    by_size = sorted(copies, key=lambda copy: copy.size)
    return [by_size[first::count] for first in range(count)]
