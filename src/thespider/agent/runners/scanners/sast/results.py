"""What the analysis finds, and turning that into reports."""

import functools
import re
from collections.abc import Callable, Iterable

import msgspec

from thespider.agent.runners.scanners.rule_catalog import Weakness, cite
from thespider.agent.source.encodings import split_lines
from thespider.schemas.reports import Citation, Report

_SUPPRESSION = re.compile(r"thespider: ?ignore\[([\w\s,.-]+)\]")
# These lines are signs of one decision, which is mended once: the first in a file is reported, and cites the others.
_ONE_FLAW_PER_FILE = {
    "python.broken-hash-for-security",
    "python.cookie-httponly",
    "python.plaintext-password",
    "python.plaintext-password-check",
    "python.seeded-account",
}
_MAX_SIGNS = 10


class Step(msgspec.Struct, frozen=True):
    path: str
    line: int
    note: str | None = None  # what happens to the data here
    column: int = 0


class Result(msgspec.Struct, frozen=True):
    rule: str
    weakness: Weakness
    place: Step
    flow: tuple[Step, ...] = ()  # from the source to `place`
    evidence: str | None = None

    @property
    def paths(self) -> set[str]:
        return {step.path for step in (self.place, *self.flow)}


def make_reports(results: Iterable[Result], read: Callable[[str], bytes]) -> list[Report]:
    """Report each weakness once for a line, by the first result that has it."""
    lines_of = functools.cache(lambda path: split_lines(read(path)) or [""])

    def cite_step(step: Step) -> Citation:
        lines = lines_of(step.path)
        number = min(step.line, len(lines))
        citation = cite(step.path, number, lines[number - 1], step.column)
        citation.step = step.note
        return citation

    reports: dict[tuple[str, int, int], Report] = {}
    firsts: dict[tuple[str, int], Report] = {}
    for result in results:
        place = result.place
        key = (place.path, place.line, result.weakness.cwe)
        if key in reports:
            continue
        citation = cite_step(place)
        flow = list(map(cite_step, result.flow))
        suppression = _find_suppression(result.rule, lines_of(place.path), place.line)
        evidence = result.evidence or _describe_flow(flow) or f"The rule {result.rule} matches: {citation.quote}"
        report = result.weakness.report(result.rule, citation, evidence, suppression)
        report.files += flow
        if result.rule in _ONE_FLAW_PER_FILE and not suppression:
            first = firsts.setdefault((place.path, result.weakness.cwe), report)
            if first is not report:
                if citation not in first.files and len(first.files) < _MAX_SIGNS:
                    first.files.append(citation)
                continue
        reports[key] = report
    return list(reports.values())


def _describe_flow(flow: list[Citation]) -> str:
    if not flow:
        return ""
    source, sink = flow[0], flow[-1]
    return f"A value from {source.path} (`{source.quote}`) arrives unchecked in {sink.path} (`{sink.quote}`)."


def _find_suppression(rule: str, lines: list[str], number: int) -> str | None:
    """Find a comment that names the rule, on the line or the one above."""
    for line in lines[max(number - 2, 0) : number]:
        for comment in _SUPPRESSION.finditer(line):
            if rule in re.split(r"[\s,]+", comment[1]):
                return line[comment.start() :].strip()[:200]
    return None
