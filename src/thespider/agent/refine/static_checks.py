"""What a change breaks that shows without running it: a file's syntax, or a scanner's rules."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import msgspec

from thespider.agent.code_map.grammars import find_error_line, grammar_of, normalize
from thespider.agent.git.repository import SYMLINK, path_name
from thespider.agent.process import scratch_folder
from thespider.agent.refine.parsing import syntax_error
from thespider.agent.refine.work_tree import Change, Version
from thespider.agent.runners.base import Review, ReviewResult, Runner
from thespider.agent.runners.scanners.base import Scanner
from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS, create_scanner
from thespider.agent.snapshot.overlay import Overlay
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.encodings import as_utf_8
from thespider.agent.source.languages import file_suffix
from thespider.schemas.enums import Profile
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Report

_Files = dict[str, bytes]  # by path


class _Check(msgspec.Struct, frozen=True):
    scanner: Runner
    profile: Profile


class StaticChecker:
    """Finds the errors that a change brings.

    It asks the built-in scanners under both profiles, whoever audits, and the configured ones under the audit's.
    """

    def __init__(self, reviewers: Sequence[Runner], profile: Profile, stop: threading.Event) -> None:
        built_in = list(map(create_scanner, DEFAULT_SCANNERS))
        self._checks = [_Check(scanner, "bugs") for scanner in built_in]
        self._checks += [_Check(scanner, "security") for scanner in built_in]
        for reviewer in reviewers:
            if isinstance(reviewer, Scanner) and reviewer.model.command:
                self._checks.append(_Check(reviewer, profile))
        self._stop = stop

    def find_new_error(self, change: Change, tests: frozenset[str], tree: Snapshot) -> str | None:
        """Describe the first thing that is wrong after the change and was not before. Raises TimeoutError.

        `tree` is the code without the change.
        """
        before = _contents({path: edit.before for path, edit in change.items()})
        after = _contents({path: edit.after for path, edit in change.items()})
        for find_error in (syntax_error, _grammar_error):
            if cause := _new_syntax_error(before, after, find_error):
                return cause
        for check in self._checks:
            # Tests use dangerous calls on purpose, but no undefined names.
            lenient = tests if check.profile == "security" else frozenset()
            if cause := self._new_scanner_error(check, before, after, lenient, tree):
                return cause
        return None

    def _new_scanner_error(
        self, check: _Check, before: _Files, after: _Files, tests: frozenset[str], tree: Snapshot
    ) -> str | None:
        code = check.scanner.model.code
        deleted = before.keys() - after.keys()
        before = _scannable_files(check, before)
        after = _scannable_files(check, after)
        if not after:
            return None
        earlier = self._scan(check, before, tests, tree, ())
        now = self._scan(check, after, tests, tree, deleted)
        for path in after.keys() - set(now.reviewed):
            was_readable = path in earlier.reviewed if path in before else now.rules is not None
            if was_readable:
                return now.message
        unknown = before.keys() - set(earlier.reviewed)
        known = Counter(_error_key(check, report) for report in _errors(earlier))
        for report in _errors(now):
            if report.files[0].path in unknown:
                continue
            key = _error_key(check, report)
            known[key] -= 1
            if known[key] < 0:
                return f"it brings a new error of {code} to {report.files[0].path}: {report.title}"
        return None

    def _scan(
        self, check: _Check, files: _Files, tests: frozenset[str], tree: Snapshot, deleted: Collection[str]
    ) -> ReviewResult:
        if not files:
            return ReviewResult()
        with scratch_folder() as scratch:
            contents = {path: as_utf_8(path, content) for path, content in files.items()}
            snapshot = Overlay(scratch / "files", tree, {**dict.fromkeys(deleted), **contents})
            review = Review(
                snapshot=snapshot.unpack(files),
                files=[FilePart(path=path, blob=snapshot.files[path].blob) for path in files],
                profile=check.profile,
                instructions="",
                stop=self._stop,
                test_code=tests,
                tree=snapshot,
            )
            result = check.scanner.review(review)
        if result.failure == "cancelled":
            raise TimeoutError
        return result


def _contents(versions: dict[str, Version | None]) -> _Files:
    """Return the contents of those that are regular files."""
    return {
        path_name(os.fsencode(path)): version.content
        for path, version in versions.items()
        if version and version.mode != SYMLINK
    }


def _grammar_error(path: str, content: bytes) -> str | None:
    """Ask the code map's parser, which needs no compiler on this machine. Python's own is always at hand."""
    grammar = grammar_of(path)
    if grammar is None or grammar == "python":
        return None
    line = find_error_line(grammar, normalize(as_utf_8(path, content)))
    return f"syntax error at or after line {line}" if line else None


def _new_syntax_error(before: _Files, after: _Files, find_error: Callable[[str, bytes], str | None]) -> str | None:
    """Describe the first file that the change leaves unparsable.

    A file that did not parse before is in a dialect, such as JSX, and a new file of its kind may be too.
    """
    dialects = {path for path, content in before.items() if find_error(path, content)}
    for path, content in after.items():
        is_excused = path in dialects if path in before else file_suffix(path) in map(file_suffix, dialects)
        if is_excused:
            continue
        if error := find_error(path, content):
            return f"{path} does not parse: {error}"
    return None


def _scannable_files(check: _Check, files: _Files) -> _Files:
    def is_taken(path: str) -> bool:
        return check.scanner.takes(path, check.profile, lambda: files[path])

    return {path: files[path] for path in filter(is_taken, files)}


def _errors(result: ReviewResult) -> list[Report]:
    return [report for report in result.reports if report.files and report.severity in ("critical", "high")]


def _error_key(check: _Check, report: Report) -> tuple[str | None, str | None]:
    """Return what two reports share if they are the same error.

    Our own titles tell one undefined name from another. Another tool's may hold code that the fix has edited.
    """
    return report.rule, None if check.scanner.model.command else report.title
