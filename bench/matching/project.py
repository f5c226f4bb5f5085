"""A project's findings in memory, fed to the matcher as the server feeds them."""

from collections.abc import Sequence
from itertools import count

from thespider.matching import Finding, ReportSummary, canonical, match
from thespider.matching.weights import SHIPPED, Weights


class Project:
    def __init__(self, weights: Weights = SHIPPED) -> None:
        self.weights = weights
        self.findings: dict[int, Finding] = {}
        self.reasons: dict[ReportSummary, str] = {}
        self._ids = count(1)

    def submit(self, batch: Sequence[ReportSummary]) -> list[int]:
        """Match and store a batch, and return the finding of each of its reports."""
        ids = [0] * len(batch)
        for group in match(list(self.findings.values()), batch, self.weights):
            finding_id = group.finding_id or next(self._ids)
            finding = self.findings.setdefault(finding_id, Finding(id=finding_id, reports=[]))
            absorbed = [summary for other in group.absorbed for summary in self.findings.pop(other).reports]
            finding.reports = [*finding.reports, *absorbed, *(batch[position] for position in sorted(group.reports))]
            finding.place, finding.changed = canonical(finding.reports).place, False
            for position, reason in group.reports.items():
                ids[position], self.reasons[batch[position]] = finding_id, reason
        return ids
