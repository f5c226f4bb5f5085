"""What all scanners share: which files they take, what counts as reviewed, and how test code ranks."""

import functools
import hashlib
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec.structs import replace

from thespider.agent.runners.base import ReadFile, Review, ReviewResult
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.agent.source import notebooks
from thespider.client.config import Model
from thespider.formats import secrets
from thespider.schemas.enums import FailureKind, Profile, Severity
from thespider.schemas.reports import Report, Usage

SLICE_BYTES = 1_500_000

_SEVERITY_IN_TESTS: dict[Severity, Severity] = {"critical": "medium", "high": "low"}
_SHOWN_UNREAD = 5


class ScanFailure(Exception):
    """Nothing of the slice was reviewed."""

    def __init__(self, kind: FailureKind, message: str, raw_output: str = "", *, final: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.raw_output = raw_output
        self.final = final  # another attempt would fail in the same way


class Scan(msgspec.Struct):
    """What a tool found in one slice."""

    rules: list[str]
    reports: list[Report] = []
    unread: dict[str, str] = {}  # path -> why the tool could not read it
    failure: str | None = None  # the tool says that it did not finish


class Tool(Protocol):
    """What differs from one scanner to the next. One that reads all of `review.tree` sets `whole_program = True`."""

    def version(self) -> str:
        """Return a text that changes whenever its results may. Earlier results are reused only while it is the same."""

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        """Return whether it scans that file."""

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        """Scan those files of `review.snapshot`. `deadline` is on the monotonic clock. Raises ScanFailure."""


class Scanner:
    """A tool as a runner."""

    def __init__(self, model: Model, tool: Tool) -> None:
        self.model = model
        self.whole_program: bool = getattr(tool, "whole_program", False)
        self._tool = tool
        # Versions of one program share most files, so the second to be scanned finds them in the cache.
        self._turn = threading.Lock() if self.whole_program else nullcontext()
        self._is_chosen = compile_file_filter(model.files)

    def identity(self) -> str:
        return f"{self._tool.version()} {_rules_digest()}"

    def login(self) -> None:
        return None

    def takes(self, path: str, profile: Profile, read: ReadFile = bytes) -> bool:
        return self._tool.takes(path, profile, read) and self._is_chosen(path)

    def estimate_usd(self, size: int) -> float:
        return 0

    def review(self, review: Review) -> ReviewResult:
        result = ReviewResult(context=[], usage=Usage(cost_usd=0))
        paths = [part.path for part in review.files]
        try:
            with self._turn:
                scan = self._tool.scan(review, paths, time.monotonic() + self._seconds_for(review))
        except ScanFailure as failure:
            return replace(
                result, failure=failure.kind, message=str(failure), raw_output=failure.raw_output, final=failure.final
            )
        except OSError as error:
            return replace(result, failure="crashed", message=f"{self.model.code} could not run: {error}")
        for report in scan.reports:
            if report.files and not review.history and _is_test_code(review, report.files[0].path):
                report.severity = severity_in_tests(report.severity)
        result.reports = scan.reports
        if scan.failure:
            return replace(result, failure="crashed", message=scan.failure)
        result.reviewed = [path for path in paths if path not in scan.unread]
        result.rules = scan.rules
        if scan.unread:
            message = f"{self.model.code} could not read {_describe_unread(scan.unread)}"
            return replace(result, failure="unscannable", message=message, final=True)
        return result

    def _seconds_for(self, review: Review) -> float:
        """Return the time limit. A whole program gets it once for each slice that it would otherwise fill."""
        if not (self.whole_program and review.tree):
            return self.model.timeout_seconds
        size = sum(file.size for file in review.tree.files.values() if file.source)
        return self.model.timeout_seconds * (1 + size // SLICE_BYTES)


def severity_in_tests(severity: Severity) -> Severity:
    return _SEVERITY_IN_TESTS.get(severity, "info")


def _is_test_code(review: Review, path: str) -> bool:
    if path in review.test_code:
        return True
    return review.tree is not None and path in review.tree.files and review.tree.is_test_code(path)


def _describe_unread(unread: dict[str, str]) -> str:
    causes = [f"{path} ({cause})" for path, cause in unread.items()]
    text = ", ".join(causes[:_SHOWN_UNREAD])
    if len(causes) > _SHOWN_UNREAD:
        text += f" and {len(causes) - _SHOWN_UNREAD} more"
    return text


@functools.cache
def _rules_digest() -> str:
    """Hash our rule tables and the code that applies them, so that any change to them ends reuse."""
    here = Path(__file__).parent
    secret_rules = Path(secrets.__file__).parent
    files = [*here.glob("*.py"), *here.glob("rules/*.toml"), *secret_rules.glob("*.py"), Path(notebooks.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]
