"""RealVuln's reports as a run would have them: checked against the code, and beside our own scanners' reports."""

import json
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from bench.matching.realvuln import Application
from thespider.agent.briefing.application import Application as MappedCode
from thespider.agent.snapshot.builder import snapshot_work_tree
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.agent.source.encodings import split_lines
from thespider.agent.tracking.citations import CitationChecker
from thespider.matching import ReportSummary
from thespider.schemas.reports import Report

_SCANNER_SLICE_IDS = count(-1, -1)


def read_audits(applications: list[Application], audits: Path, frontier: list[str]) -> list[Application]:
    """Return those whose source is in `audits/NAME`, with the export of a run with no model in `audits/NAME.json`."""
    return [_audit(each, audits, frontier) for each in applications if (audits / each.name).is_dir()]


def _audit(application: Application, audits: Path, frontier: list[str]) -> Application:
    source = (audits / application.name).resolve()
    with TemporaryDirectory() as scratch:
        code = MappedCode(snapshot_work_tree(source, None, SkipRules(), Path(scratch, "snapshot")))
        checker = CitationChecker(code.snapshot, source, list(code.snapshot.files), exact=False)
        logs = {
            model: [[_check(summary, code, checker) for summary in run] for run in application.logs[model]]
            for model in application.models
        }
    logs |= _read_export(audits / f"{application.name}.json")
    frontier = [model for model in frontier if model in logs]
    return Application(application.name, application.flaws, logs, has_code=True, frontier=frontier)


def _check(summary: ReportSummary, code: MappedCode, checker: CitationChecker) -> ReportSummary:
    """The logs quote nothing, so each report is taken to quote the line that it cites, even if it miscounted."""
    citation = summary.files[0]
    if citation.path in code.snapshot.files and citation.line:
        lines = split_lines(code.snapshot.read(citation.path))
        citation = replace(citation, quote="".join(lines[citation.line - 1 : citation.line]).strip() or None)
    report = Report(title=summary.title, severity=summary.severity, files=[checker.check(citation)])
    files = code.route_index.add_parts(report).files
    return msgspec.structs.replace(summary, files=files, scanner=False, by_rule=False, rule=None)


def _read_export(file: Path) -> dict[str, list[list[ReportSummary]]]:
    rows = [row for finding in json.loads(file.read_bytes())["findings"] for row in finding["reports"] if row["files"]]
    logs = {}
    for scanner in sorted({row["model_code"] for row in rows}):
        reports = [msgspec.convert(row, Report) for row in rows if row["model_code"] == scanner]
        origin = {"reviewer": scanner, "scanner": True, "slice_id": next(_SCANNER_SLICE_IDS), "campaign_id": 1}
        logs[scanner] = [[ReportSummary.of(report, **origin) for report in reports]]
    return logs
