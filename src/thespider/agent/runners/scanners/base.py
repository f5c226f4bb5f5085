"""What all scanners share: which files they take, what counts as reviewed, and how test code ranks."""

import functools
import hashlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from thespider.agent.runners.base import ReadFile, Review, ReviewResult
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.agent.source import notebooks
from thespider.client.config import Model
from thespider.formats import secrets
from thespider.schemas.enums import FailureKind, Profile, Severity
from thespider.schemas.reports import Report, Usage

_IN_TEST_CODE: dict[Severity, Severity] = {"critical": "medium", "high": "low"}


class ScanFailure(Exception):
    """Nothing of the slice was reviewed."""

    def __init__(self, kind: FailureKind, message: str, raw_output: str = "") -> None:
        super().__init__(message)
        self.kind, self.raw_output = kind, raw_output


@dataclass
class Scan:
    rules: list[str]
    reports: list[Report] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # path -> why the tool could not read it
    failure: str | None = None  # the tool says that it did not finish


class Tool(Protocol):
    def version(self) -> str: ...

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool: ...

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        """`deadline` is on the monotonic clock. Raises ScanFailure."""


class Scanner:
    def __init__(self, model: Model, tool: Tool) -> None:
        self.model = model
        self._tool = tool
        self._chosen = compile_file_filter(model.files)

    def identity(self) -> str:
        return f"{self._tool.version()} {_rules_digest()}"

    def login(self) -> None:
        return None

    def takes(self, path: str, profile: Profile, read: ReadFile = bytes) -> bool:
        return self._tool.takes(path, profile, read) and self._chosen(path)

    def estimate_usd(self, size: int) -> float:
        return 0

    def review(self, review: Review) -> ReviewResult:
        outcome = ReviewResult(context=[], usage=Usage(cost_usd=0))
        paths = [part.path for part in review.files]
        try:
            scan = self._tool.scan(review, paths, time.monotonic() + self.model.timeout_seconds)
        except ScanFailure as failure:
            outcome.failure, outcome.message, outcome.raw_output = failure.kind, str(failure), failure.raw_output
            return outcome
        except OSError as error:
            outcome.failure, outcome.message = "crashed", f"{self.model.code} could not run: {error}"
            return outcome
        outcome.reports = [_ranked(report, review.test_code) for report in scan.reports]
        if scan.failure:
            outcome.failure, outcome.message = "crashed", scan.failure
            return outcome
        outcome.reviewed, outcome.rules = [path for path in paths if path not in scan.unread], scan.rules
        if scan.unread:
            causes = [f"{path} ({cause})" for path, cause in scan.unread.items()]
            more = f" and {len(causes) - 5} more" if len(causes) > 5 else ""
            outcome.failure, outcome.final = "invalid_output", True
            outcome.message = f"{self.model.code} could not read {', '.join(causes[:5])}{more}"
        return outcome


def _ranked(report: Report, test_code: frozenset[str]) -> Report:
    if report.files and report.files[0].path in test_code:
        report.severity = _IN_TEST_CODE.get(report.severity, "info")
    return report


@functools.cache
def _rules_digest() -> str:
    """Our tables and the code that applies them, so that any change to them ends reuse."""
    here = Path(__file__).parent
    secret_rules = Path(secrets.__file__).parent
    files = [*here.glob("*.py"), *here.glob("rules/*.toml"), *secret_rules.glob("*.py"), Path(notebooks.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]
