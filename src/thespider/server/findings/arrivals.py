"""Attaching new reports to a finding."""

from dataclasses import dataclass

from thespider.matching import Gist
from thespider.server.campaigns.delivery import Delivery
from thespider.server.findings.sighting import sight
from thespider.server.findings.snapshots import Snapshot
from thespider.server.findings.stored import Stored
from thespider.server.findings.workset import Workset
from thespider.wire.reports import Report


@dataclass(slots=True)
class Arrival:
    """A report that is not stored yet."""

    gist: Gist
    body: bytes
    pass_code: str
    bucket_code: str

    @classmethod
    def of(cls, report: Report, body: bytes, delivery: Delivery, campaign_id: int) -> "Arrival":
        gist = Gist.of(
            report,
            reviewer=delivery.model_code,
            scanner=delivery.scanner,
            slice_id=delivery.slice_id,
            campaign_id=campaign_id,
        )
        return cls(gist, body, delivery.pass_code, delivery.bucket_code)


def attach(work: Workset, snapshot: Snapshot, part: Stored, reports: list[tuple[int, Arrival, str]]) -> None:
    """Each report comes with its new id, and why it belongs here."""
    finding, campaign_id = work.keeper(part), snapshot.campaign.id
    sight(work, snapshot, part, "reported", [arrival.gist for _, arrival, _ in reports])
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
