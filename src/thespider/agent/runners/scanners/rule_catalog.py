"""Our tables of what each scanner rule means: the TOML files in `rules/`."""

import functools
import hashlib
import tomllib
from pathlib import Path

import msgspec

from thespider.agent.source.anchors import Outline
from thespider.schemas.enums import Severity
from thespider.schemas.reports import DECISION, Citation, Report

MAX_QUOTE = 300


class Weakness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rules: tuple[str, ...]
    title: str
    severity: Severity
    cwe: int
    category: str
    recommendation: str
    confidence: str = "medium"
    # Patterns for the flagged code in lower case: it is reported only if, or rated a step up or down if, they match.
    only_if: str | None = None
    raise_if: str | None = None
    lower_if: str | None = None

    def report(self, rule: str, citation: Citation, evidence: str, suppression: str | None) -> Report:
        return Report(
            title=self.title,
            severity=self.severity,
            confidence=self.confidence,
            categories=[self.category],
            cwes=[f"CWE-{self.cwe}"],
            files=[citation],
            evidence=evidence,
            recommendation=self.recommendation,
            rule=rule,
            suppression=suppression,
        )


@functools.cache
def load_rules(table: str) -> dict[str, Weakness]:
    """Read `rules/TABLE.toml`, and return its entries by rule."""
    entries = tomllib.loads((Path(__file__).parent / "rules" / f"{table}.toml").read_text(encoding="utf-8"))["weakness"]
    by_rule = {}
    for weakness in msgspec.convert(entries, list[Weakness]):
        for rule in weakness.rules:
            by_rule[rule] = weakness
    return by_rule


def cite(path: str, number: int, line: str, column: int = 0) -> Citation:
    """Cite a line and quote it, or of a very long one the part around the column."""
    start = max(0, column - MAX_QUOTE // 3) if len(line) > MAX_QUOTE else 0
    return Citation(path=path, line=number, quote=line[start : start + MAX_QUOTE].strip() or None)


def mark_decision(report: Report, decision: str) -> None:
    """Make the report share a finding with the others of this decision and its severity. Each keeps its own place."""
    report.tool_fingerprint = DECISION + hashlib.sha256(decision.encode(errors="replace")).hexdigest()[:32]


def place_in_notebook(report: Report, outline: Outline) -> None:
    """Turn a report on a row of a notebook's text into one on the file. The anchor tells which row of a line it is."""
    for citation in report.files:
        if row := citation.line:
            citation.line = outline.file_line(row)
            citation.anchor = outline.anchor(row)
            citation.symbol = outline.symbol(row)
