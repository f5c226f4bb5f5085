"""Taking in our own export, whose findings keep their grouping and their status."""

from collections import Counter
from dataclasses import fields

import msgspec

from thespider.schemas.reports import ExportedFinding, ExportedReport, Report
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.ingest.attach import IncomingReport, attach
from thespider.server.findings.inputs import Delivery
from thespider.server.findings.sightings import add_reviewers, record_sighting, take_place
from thespider.server.findings.store.model import FindingRow, cited_code
from thespider.server.findings.store.reports import decode_report
from thespider.server.findings.store.unit_of_work import UnitOfWork
from thespider.server.findings.triage import JUDGEMENTS

_REPORT_FIELDS = [field.name for field in fields(Report)]


async def restore(work: UnitOfWork, snapshot: CampaignFacts, delivery: Delivery) -> None:
    """A finding is known again by its fingerprint, and a report by its reviewer and its every word."""
    exported, campaign = delivery.submission.findings, snapshot.campaign
    known = await _known(work, exported)
    query = "SELECT finding_id, model_code, body FROM reports WHERE finding_id = ANY ($1)"
    stored = await work.db.fetch(query, [finding.id for finding in known.values()])
    # Encoded again, because an older version wrote fewer fields.
    held = Counter((id, reviewer, msgspec.json.encode(decode_report(body))) for id, reviewer, body in stored)
    finding_ids = iter(await work.new_ids("findings", len({each.fingerprint for each in exported} - known.keys())))
    report_ids = iter(await work.new_ids("reports", sum(len(each.reports) for each in exported)))
    reviewers = {report.model_code: delivery.scanner for each in exported for report in each.reports}
    for each in exported:
        if is_new := each.fingerprint not in known:
            bucket_code = each.bucket_code or delivery.bucket_code
            created = work.create(next(finding_ids), campaign.id, each.fingerprint, bucket_code)
            created.move_home(snapshot.branch, campaign.default_branch)
            known[each.fingerprint] = created
        finding, unknown = known[each.fingerprint], []
        for arrival in (_arrival(report, delivery, campaign.id) for report in each.reports):
            held[key := (finding.id, arrival.gist.reviewer, arrival.body)] -= 1
            if held[key] < 0:
                unknown.append((next(report_ids), arrival, "grouped so in an export"))
        if unknown:
            attach(work, snapshot, finding, unknown)
            _keep_newest(snapshot, finding)
            add_reviewers(work, finding, reviewers)
        else:
            record_sighting(work, snapshot, finding, "reused")
        finding.pinned, finding.suppression = True, None
        if is_new and each.status != "new":
            work.move(finding, each.status, "Imported from an export.")
            finding.confirmed, work.taught = JUDGEMENTS.get(each.status), True
        elif finding.status_changed_at is None and each.status != "new":
            # Else whoever may import, such as a CI token, could triage.
            work.note(finding, f"An imported export has it as {each.status}.")
    await work.save()


def _keep_newest(snapshot: CampaignFacts, finding: FindingRow) -> None:
    """An export holds the reports of many campaigns, oldest first, and the older ones cite lines that have moved."""
    newest = {
        (gist.reviewer, gist.files[0].path, cited_code(gist.files[0]) or gist.title) if gist.files else id: id
        for id, gist in finding.gists.items()
    }
    if len(newest) < len(finding.gists):
        finding.current_reports = sorted(newest.values())
        finding.gists = {id: finding.gists[id] for id in finding.current_reports}
        if finding.placed_by == snapshot.campaign.id:
            take_place(snapshot, finding)


async def _known(work: UnitOfWork, exported: list[ExportedFinding]) -> dict[str, FindingRow]:
    query = "SELECT ARRAY(SELECT id FROM findings WHERE project_id = $1 AND fingerprint = ANY ($2))"
    findings = await work.load(await work.db.fetchval(query, work.project_id, [each.fingerprint for each in exported]))
    await work.read_reports(findings)
    return {finding.fingerprint: work.keeper(finding) for finding in findings}


def _arrival(report: ExportedReport, delivery: Delivery, campaign_id: int) -> IncomingReport:
    body = msgspec.json.encode(Report(**{name: getattr(report, name) for name in _REPORT_FIELDS}))
    arrival = IncomingReport.of(report, body, delivery, campaign_id)
    arrival.gist.reviewer, arrival.pass_code = report.model_code, report.pass_code
    return arrival
