"""What the analysis finds, and turning that into reports."""

import functools
import re
from collections.abc import Callable, Container, Iterable

import msgspec

from thespider.agent.runners.scanners.rule_catalog import Weakness, cite, mark_decision
from thespider.agent.runners.scanners.suppressions import find_sast_suppression
from thespider.agent.runners.scanners.tooling import is_for_development
from thespider.agent.source.encodings import split_lines
from thespider.schemas.reports import Citation, Report

_UNVERIFIED_TLS = 295
_HEALTH_PROBE = re.compile(r"(?i)(?:^|/)(?:docker[_-])?health[_-]?check\.\w+$")
_MACHINE_RULES = ("containers.", "scripts.")
# How passwords are kept, what is hashed, cookies' flags, allowed origins and TLS checks: a file decides each once.
_POLICY_CWES = {256, 295, 328, 916, 942, 1004}
_APPLICATION_RULES = {"python.any-host", "python.cors-any-origin"}
_POLICY_RULES = {"python.seeded-account"}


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
    edit: str | None = None  # a hash of what a pull request did to cause it
    decision: str | None = None  # what it shares with other results of its rule, with which it stands or falls

    @property
    def paths(self) -> set[str]:
        return {step.path for step in (self.place, *self.flow)}


def make_reports(
    results: Iterable[Result], read: Callable[[str], bytes], test_code: Container[str] = ()
) -> list[Report]:
    """Report each weakness once for a line, by the first result that has it."""
    lines_of = functools.cache(lambda path: split_lines(read(path)) or [""])

    def cite_step(step: Step) -> Citation:
        lines = lines_of(step.path)
        number = min(step.line, len(lines))
        citation = cite(step.path, number, lines[number - 1], step.column)
        citation.step = step.note
        return citation

    reports: dict[tuple[str, int, int], Report] = {}
    for result in results:
        place = result.place
        key = (place.path, place.line, result.weakness.cwe)
        if key in reports or _is_harmless(result, test_code):
            continue
        citation = cite_step(place)
        flow = list(map(cite_step, result.flow))
        suppression = find_sast_suppression(result.rule, result.weakness.cwe, lines_of(place.path), place.line)
        evidence = result.evidence or _describe_flow(flow) or f"The rule {result.rule} matches: {citation.quote}"
        report = result.weakness.report(result.rule, citation, evidence, suppression)
        report.files += flow
        if result.edit:
            report.origin, report.edit = "change", result.edit
        if _is_about_own_machine(result):
            report.severity = "low"
        if decision := _name_decision(result, report):
            mark_decision(report, decision)
        reports[key] = report
    return list(reports.values())


def _is_harmless(result: Result, test_code: Container[str]) -> bool:
    """Whether it is a bare pattern in a test, or a minor setting of a probe or a developer's machine."""
    if result.place.path in test_code:
        return not result.flow
    if result.weakness.cwe == _UNVERIFIED_TLS and _HEALTH_PROBE.search(result.place.path):
        return True  # it asks its own container, and sends nothing
    return _is_about_own_machine(result) and result.weakness.severity not in ("critical", "high")


def _is_about_own_machine(result: Result) -> bool:
    path = result.place.path
    is_workflow = ".github/workflows/" in path  # it may hold the keys with which releases are published
    return result.rule.startswith(_MACHINE_RULES) and is_for_development(path) and not is_workflow


def _name_decision(result: Result, report: Report) -> str | None:
    """Name what the result shares with others that are judged and mended together, if anything."""
    path, code = result.place.path, report.files[0].quote
    if result.decision:
        return f"{result.rule} {result.decision}"
    if result.rule in _APPLICATION_RULES:
        return result.rule
    if result.weakness.cwe in _POLICY_CWES:
        return f"{result.weakness.cwe} {path}"
    if result.rule in _POLICY_RULES or report.severity == "low":
        return f"{result.rule} {path}"
    if result.flow or report.severity != "medium":
        return None
    if result.rule.startswith(_MACHINE_RULES):
        return f"{result.rule} {code}"
    return f"{result.rule} {path} {code}" if result.rule.startswith("templates.") else None


def _describe_flow(flow: list[Citation]) -> str:
    if not flow:
        return ""
    source, sink = flow[0], flow[-1]
    return f"A value from {source.path} (`{source.quote}`) arrives unchecked in {sink.path} (`{sink.quote}`)."
