"""Folding a panel's reports into findings, and holding those against the labels."""

from collections import Counter
from dataclasses import dataclass
from statistics import median_low

from bench.matching.project import Project
from bench.matching.realvuln import SAFE_TOLERANCE, TOLERANCE, Application, Point, fitting
from thespider.matching import ReportSummary
from thespider.matching.weights import Weights

STRAY_DISTANCE = 25


@dataclass
class Folded:
    reports: list[ReportSummary]
    likelihood: float = 0.0
    real: bool = False

    @property
    def centre(self) -> Point:
        """Its most cited file and CWE, and its median line there."""
        points = [Point.of(summary) for summary in self.reports]
        [(path, _)] = Counter(point.path for point in points).most_common(1)
        cwes = Counter(point.cwe for point in points if point.cwe)
        line = median_low(point.line for point in points if point.path == path)
        return Point(path, line, max(cwes, key=cwes.__getitem__, default=None))


def fold(batches: list[list[ReportSummary]], weights: Weights) -> list[Folded]:
    project = Project(weights)
    for batch in batches:
        project.submit(batch)
    return [Folded(sorted(each.reports, key=lambda summary: summary.slice_id)) for each in project.findings.values()]


def judge(findings: list[Folded], application: Application) -> None:
    """Mark as real each finding that fits a flaw which no likelier finding has taken."""
    free = list(application.flaws)
    for finding in sorted(findings, key=lambda finding: -finding.likelihood):
        if near := fitting(finding.centre, free, TOLERANCE):
            finding.real = True
            free.remove(near[0][1])


def count_faults(findings: list[Folded], application: Application) -> Counter[str]:
    reported, owners, strays = set(), [], 0
    for finding in findings:
        labels = [flaw for summary in finding.reports if (flaw := application.label(summary, SAFE_TOLERANCE))]
        reported.update(labels)
        owners += [flaw for flaw, _ in Counter(labels).most_common(1)]
        centre = finding.centre
        strays += sum(
            point.cwe != centre.cwe and (point.path != centre.path or abs(point.line - centre.line) > STRAY_DISTANCE)
            for point in map(Point.of, finding.reports)
        )
    return Counter(
        reports=sum(len(finding.reports) for finding in findings),
        flaws=len(application.flaws),
        reported=len(reported),
        duplicates=len(owners) - len(set(owners)),
        hidden=len(reported - set(owners)),
        strays=strays,
    )
