"""Reports that cite two ends of one flaw: steps of a traced flow, or parts of one route.

A link holds only within the version of the file that the worker saw, so it never needs moving.
"""

import re
from typing import Literal

import msgspec

from thespider.matching.cwe import CLOSELY_RELATED, relatedness
from thespider.matching.identity import QUOTE_LIMIT
from thespider.matching.locations import cites_function_header
from thespider.matching.types import ReportSummary
from thespider.schemas.reports import Citation, RoutePart

_MAX_STEPS = 12
_XSS = ("CWE-79",)
_PRINTED = re.compile(r"(?:\{\{\{?|<%[-=]|[$#!]\{|\{!!)\s{0,9}\$?([A-Za-z_][\w.]{0,80})")
_WORD = re.compile(r"\w+")

Link = Literal["flow", "route", "template"]


class Lead(msgspec.Struct, frozen=True):
    """Lines away from a report's own place, at which another reviewer may cite the same flaw."""

    path: str
    line: int
    end: int


def list_steps(report: ReportSummary) -> list[Citation]:
    """Return the first steps of the flow that a worker saw, source first."""
    return [citation for citation in report.files[1 : _MAX_STEPS + 1] if citation.step and citation.blob]


def has_leads(report: ReportSummary) -> bool:
    files = report.files
    return bool(files and files[0].blob and (files[0].route_parts or list_steps(report)))


def list_leads(report: ReportSummary, reach: int) -> list[Lead]:
    """Return where to look for linked reports. A step's function may begin `reach` lines above it."""
    leads = [Lead(step.path, step.line - reach, step.line + reach) for step in list_steps(report) if step.line]
    return leads + [Lead(part.path, part.line, part.end_line) for part in report.files[0].route_parts or ()]


def find_link(ours: ReportSummary, theirs: ReportSummary) -> Link | None:
    """Return what leads from either report's place to the other's."""
    return _follow(ours, theirs) or _follow(theirs, ours)


def _follow(ours: ReportSummary, theirs: ReportSummary) -> Link | None:
    own, cited = ours.files[0], theirs.files[0]
    if not cited.line or cited.grounded is False:
        return None
    # Only their own place counts: several flaws may share a step.
    if any(_is_at_step(cited, step) for step in list_steps(ours)):
        return "flow"
    for part in own.route_parts or ():
        if part.role == "template":
            if _is_within(cited, part) and _names_printed_value(ours, cited):
                return "template"
        elif part.role == "renderer":
            if _is_within(cited, part) and _names_printed_value(theirs, own):
                return "template"
        elif _is_within(cited, part) or (part.role == "handler" and _starts_within(theirs, part)):
            return "route"
    return None


def _is_within(citation: Citation, part: RoutePart) -> bool:
    is_same_file = citation.path == part.path and citation.blob == part.blob
    return is_same_file and part.line <= (citation.line or 0) <= part.end_line


def _starts_within(report: ReportSummary, part: RoutePart) -> bool:
    return any(_is_within(source, part) for source in list_steps(report)[:1])


def _is_at_step(cited: Citation, step: Citation) -> bool:
    if cited.path != step.path or cited.blob != step.blob or not (cited.line and step.line):
        return False
    if cited.line == step.line:
        return True
    if cited.symbol != step.symbol:
        return False
    return cited.line < step.line <= (cited.end_line or 0) or (cited.line < step.line and cites_function_header(cited))


def _names_printed_value(report: ReportSummary, in_template: Citation) -> bool:
    """Whether the report is of XSS through a value that the template's line prints. Other values are other flaws."""
    if relatedness(tuple(report.cwes[:1]), _XSS) < CLOSELY_RELATED:
        return False
    printed = {
        name.rstrip(".").rpartition(".")[2] for name in _PRINTED.findall((in_template.quote or "")[:QUOTE_LIMIT])
    }
    quote = (report.files[0].quote or "")[:QUOTE_LIMIT]
    return not printed.isdisjoint(_WORD.findall(f"{report.title[:QUOTE_LIMIT]} {report.text} {quote}"))
