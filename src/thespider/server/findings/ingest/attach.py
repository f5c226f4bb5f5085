"""Attaching new reports to a finding."""

from dataclasses import dataclass

from thespider.matching import ReportSummary
from thespider.schemas.reports import Report
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.inputs import Delivery
from thespider.server.findings.sightings import record_sighting
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork


@dataclass(slots=True)
class IncomingReport:
    """A report that is not stored yet."""

    gist: ReportSummary
    body: bytes
    pass_code: str
    bucket_code: str

    @classmethod
    def of(cls, report: Report, body: bytes, delivery: Delivery, campaign_id: int) -> "IncomingReport":
        gist = ReportSummary.of(
            report,
            reviewer=delivery.model_code,
            scanner=delivery.scanner,
            slice_id=delivery.slice_id,
            campaign_id=campaign_id,
        )
        return cls(gist, body, delivery.pass_code, delivery.bucket_code)


def attach(
    work: UnitOfWork, snapshot: CampaignFacts, part: FindingRow, reports: list[tuple[int, IncomingReport, str]]
) -> None:
    """Each report comes with its new id, and why it belongs here."""
    finding, campaign_id = work.keeper(part), snapshot.campaign.id
    record_sighting(work, snapshot, part, "reported", [arrival.gist for _, arrival, _ in reports])
    for id, arrival, why in reports:
        gist = arrival.gist
        if finding.placed_by == campaign_id and finding.path in snapshot.facts.paths_of[gist.slice_id]:
            finding.bucket_code = arrival.bucket_code
        finding.count(gist, arrival.pass_code)
        origin = campaign_id, gist.slice_id, gist.scanner, work.workspace_id, gist.reviewer, arrival.pass_code
        work.reports.append((id, finding.id, *origin, why, arrival.body))
    part.keep({id: arrival.gist for id, arrival, _ in reports}, campaign_id)
    finding.updated_at = work.now
    work.reconsider(finding)
