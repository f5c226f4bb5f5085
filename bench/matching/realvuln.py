"""Reading a RealVuln data folder: each application's labelled flaws, and its reviewers' logs."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from thespider.formats.importers.read import read_import
from thespider.matching import ReportSummary

TOLERANCE = 10  # lines; RealVuln's own rule
SAFE_TOLERANCE = 2


@dataclass(frozen=True)
class Flaw:
    id: str
    path: str
    lines: range | None  # None: the file as a whole
    cwes: frozenset[str]


@dataclass(frozen=True)
class Point:
    """What the labels know of a report."""

    path: str
    line: int
    cwe: str | None

    @classmethod
    def of(cls, summary: ReportSummary) -> "Point":
        return cls(summary.files[0].path, summary.files[0].line or 0, next(iter(summary.cwes), None))


@dataclass
class Application:
    name: str
    flaws: list[Flaw]
    logs: dict[str, list[list[ReportSummary]]]  # reviewer -> the reports of each of its runs
    has_code: bool = False  # its reports are as a run makes them, and its scanners are ours
    frontier: list[str] = field(default_factory=list)  # the models that a run would use, whose silence says most

    @property
    def models(self) -> list[str]:
        return [reviewer for reviewer in self.logs if "-agentic-" in reviewer]

    @property
    def scanners(self) -> list[str]:
        return [reviewer for reviewer, runs in self.logs.items() if any(summary.by_rule for summary in runs[0])]

    def slices(self, panel: list[str], run: int) -> list[list[ReportSummary]]:
        """That run of each member that has any; one with fewer runs starts again from its first."""
        return [runs[run % len(runs)] for reviewer in panel if (runs := self.logs.get(reviewer))]

    def reviewers(self, panel: list[str]) -> dict[str, bool]:
        """Whether each member counts as a scanner, as every imported log does."""
        return {member: not self.has_code or member not in self.models for member in panel}

    def label(self, summary: ReportSummary, tolerance: int) -> Flaw | None:
        """The flaw that the report describes, if one is nearer than all others."""
        near = fitting(Point.of(summary), self.flaws, tolerance)
        return near[0][1] if near and (len(near) == 1 or near[0][0] < near[1][0]) else None


def fitting(point: Point, flaws: list[Flaw], tolerance: int) -> list[tuple[int, Flaw]]:
    """The flaws in that file that accept that CWE, with their distances, nearest first."""
    measured = [
        (max(0, flaw.lines.start - point.line, point.line - flaw.lines.stop + 1) if flaw.lines else 0, flaw)
        for flaw in flaws
        if flaw.path == point.path and point.cwe in flaw.cwes
    ]
    return sorted((near for near in measured if near[0] <= tolerance), key=lambda near: (near[0], near[1].id))


def read_applications(data: Path) -> list[Application]:
    slice_ids = count(1)
    applications = []
    for folder in sorted((data / "ground-truth").iterdir()):
        rows = json.loads((folder / "ground-truth.json").read_bytes())["findings"]
        logs: dict[str, list[list[ReportSummary]]] = {}
        for file in sorted((data / "scan-results" / folder.name).glob("*/*.json")):
            if "metrics" not in file.name:
                logs.setdefault(file.parent.name, []).append(_read_log(file, next(slice_ids)))
        applications.append(Application(folder.name, [_flaw(row) for row in rows if row["is_vulnerable"]], logs))
    return applications


def _flaw(row: dict) -> Flaw:
    first, last = row["location"].get("start_line"), row["location"].get("end_line")
    lines = None if first is None else range(first, (last or first) + 1)
    return Flaw(row["id"], row["file"].removeprefix("./"), lines, frozenset(row["acceptable_cwes"]))


def _read_log(file: Path, slice_id: int) -> list[ReportSummary]:
    return [
        ReportSummary.of(report, reviewer=file.parent.name, scanner=True, slice_id=slice_id, campaign_id=1)
        for report in read_import(file.read_bytes(), None).reports
        if report.files
    ]
