"""Ruff's security and real-bug rules, for Python."""

import re
import shutil
from pathlib import Path

import msgspec

from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.programs import installed_program, installed_version, run_scanner
from thespider.agent.runners.scanners.ruff_notebooks import python_cells
from thespider.agent.runners.scanners.rule_catalog import Weakness, cite, load_rules, mark_decision, place_in_notebook
from thespider.agent.runners.scanners.suppressions import find_ruff_suppression
from thespider.agent.runners.scanners.tooling import is_tooling
from thespider.agent.source.anchors import Outline
from thespider.agent.source.languages import file_suffix
from thespider.agent.source.python_files import is_python
from thespider.schemas.enums import SEVERITIES, Profile
from thespider.schemas.reports import Report

_FLAGS = (
    "check", "--isolated", "--no-cache", "--no-fix", "--ignore-noqa", "--no-respect-gitignore", "--exit-zero",
    # With an older target, newer syntax counts as a syntax error.
    "--output-format=json", "--target-version=py314",
)  # fmt: skip
_BARE_OPENERS = ('"""', 'f"""', "'''", "f'''")  # nothing to recognise the place by


class _Place(msgspec.Struct):
    row: int
    column: int


class _Result(msgspec.Struct):
    code: str | None
    filename: str
    location: _Place
    end_location: _Place
    message: str
    name: str | None = None
    noqa_row: int | None = None
    cell: int | None = None


class _Unreadable(Exception):
    """Ruff cannot be given a file. The message says why."""


class _Source(msgspec.Struct):
    path: str
    file: Path  # what ruff is given
    lines: list[str]
    outline: Outline | None = None  # of a notebook
    origins: list[list[int]] = []  # for each cell, which of `lines` it holds

    def renumber_rows(self, result: _Result) -> None:
        """Make the result's rows count `lines`. Ruff counts from the top of each cell."""
        if self.origins:
            rows = self.origins[(result.cell or 1) - 1]
            for place in (result.location, result.end_location):
                place.row = rows[min(place.row, len(rows)) - 1]
            if result.noqa_row:
                result.noqa_row = rows[min(result.noqa_row, len(rows)) - 1]

    def file_line(self, row: int) -> int:
        return self.outline.file_line(row) if self.outline else row


class Ruff:
    def version(self) -> str:
        return installed_version("ruff")

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return is_python(path, read)

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        table = load_rules(f"ruff_{review.profile}")
        scan = Scan(rules=sorted(table))
        sources = {}
        with scratch_folder() as scratch:
            for number, path in enumerate(paths):
                try:
                    source = _prepare_source(review.snapshot.resolve(), path, scratch / str(number))
                except _Unreadable as cause:
                    scan.unread[path] = str(cause)
                else:
                    sources[str(source.file)] = source
            results = _run(review, list(sources), scan.rules, deadline) if sources else []
        for result in results:
            if result.filename not in sources:
                raise ScanFailure("invalid_output", f"ruff reported on {result.filename}, which it was not given")
            source = sources[result.filename]
            source.renumber_rows(result)
            if result.code not in table:
                scan.unread.setdefault(source.path, f"line {source.file_line(result.location.row)}: {result.message}")
            elif report := _make_report(result, table[result.code], source.path, source.lines, review):
                if source.outline:
                    place_in_notebook(report, source.outline)
                scan.reports.append(report)
        return scan


def _prepare_source(snapshot: Path, path: str, copy: Path) -> _Source:
    """Read a file for ruff. It goes by the suffix, so it gets a copy of a script, and of a notebook's Python."""
    file = snapshot / path
    if file_suffix(path) == "ipynb":
        outline = Outline(path, file.read_bytes())
        if not outline.notebook:
            raise _Unreadable("it is not a notebook in valid JSON")
        text, origins = python_cells(outline.notebook)
        copy.with_suffix(".ipynb").write_text(text)
        return _Source(path, copy.with_suffix(".ipynb"), outline.lines, outline, origins)
    try:
        lines = file.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise _Unreadable("it is not UTF-8, nor in an encoding that it declares") from error
    if not path.endswith((".py", ".pyi")):
        file = shutil.copyfile(file, copy.with_suffix(".py"))
    return _Source(path, file, lines)


def _run(review: Review, files: list[str], rules: list[str], deadline: float) -> list[_Result]:
    # An absolute path cannot be read as a flag, or as `@file` with more flags in it.
    argv = [installed_program("ruff"), *_FLAGS, f"--select={','.join(rules)}", *files]
    finished = run_scanner(argv, review, deadline, review.snapshot)
    # A file that ruff skips is only a warning.
    if finished.exit_code or re.search(rb"^(?:warning: Failed to|error)", finished.stderr, re.MULTILINE):
        raise ScanFailure("crashed", f"ruff failed with {finished.complaint}", finished.output)
    try:
        return msgspec.json.decode(finished.stdout, type=list[_Result])
    except msgspec.DecodeError as error:
        raise ScanFailure("invalid_output", f"ruff's output cannot be read: {error}", finished.output) from error


def _make_report(result: _Result, weakness: Weakness, path: str, lines: list[str], review: Review) -> Report | None:
    rule = result.code or ""
    row = min(result.location.row, len(lines))
    code = _flagged_code(lines, row, result.end_location.row)
    # Tests use weak hashes, raw SQL and pickles on purpose.
    needs_attacker = (review.profile, weakness.severity) == ("security", "medium")
    expected_in_tests = weakness.severity == "low" or needs_attacker
    if (
        "seems safe" in result.message  # a shell, but with a constant command
        or (weakness.only_if and not re.search(weakness.only_if, code))
        or (expected_in_tests and path in review.test_code)
    ):
        return None
    if lines[row - 1].strip() in _BARE_OPENERS and row < result.end_location.row:
        row += 1
    citation = cite(path, row, lines[row - 1], result.location.column)
    report = weakness.report(rule, citation, f"ruff {rule}: {result.message}", _find_suppression(result, lines))
    report.title = report.title.format(message=result.message.partition("; ")[0].removesuffix("."))[:120]
    rank = SEVERITIES.index(weakness.severity)
    if weakness.raise_if and re.search(weakness.raise_if, code):
        report.severity = SEVERITIES[rank - 1]
        report.confidence = "high"
    elif (weakness.lower_if and re.search(weakness.lower_if, code)) or (needs_attacker and is_tooling(path)):
        report.severity = SEVERITIES[rank + 1]
        report.confidence = "low"
    if (review.profile, weakness.severity, report.severity) == ("security", "low", "low"):
        mark_decision(report, f"{rule} {path}")
    return report


def _flagged_code(lines: list[str], first: int, last: int) -> str:
    """Return the flagged lines in lower case, for the patterns of the rule tables."""
    if lines[first - 1].rstrip().endswith("("):
        last += 1  # what is flagged is often just a function's name, so the next line may hold its arguments
    return "".join(f"{line[:1000]}\n" for line in lines[first - 1 : min(last, first + 20)]).lower()


def _find_suppression(result: _Result, lines: list[str]) -> str | None:
    row = result.location.row
    return find_ruff_suppression((result.code, result.name), lines, row, result.noqa_row or row)
