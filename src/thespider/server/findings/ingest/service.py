"""Taking the reports of slices that have ended into a project's findings."""

from collections import defaultdict

import msgspec

from thespider.matching import ReportSummary, match
from thespider.server.db.pool import Db
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.ingest.attach import IncomingReport, attach
from thespider.server.findings.ingest.candidates import candidates
from thespider.server.findings.ingest.from_export import restore
from thespider.server.findings.ingest.splits import honour_splits
from thespider.server.findings.inputs import CampaignContext, Delivery
from thespider.server.findings.merging import fold
from thespider.server.findings.sightings import add_reviewers, path_in, record_sighting
from thespider.server.findings.store.model import FindingRow, natural_fingerprint
from thespider.server.findings.store.reports import GIST_COLUMNS, gist_of
from thespider.server.findings.store.unit_of_work import SCAN, UnitOfWork, force_custom_plan


async def ingest_reports(db: Db, campaign: CampaignContext, deliveries: list[Delivery]) -> None:
    """Store, match and sight. The caller holds `lock_project`, and has given the slices their new status."""
    await force_custom_plan(db)
    snapshot = await CampaignFacts.of(db, campaign)
    for delivery in deliveries:
        if delivery.submission.findings:
            await restore(UnitOfWork(db, campaign.workspace_id, campaign.project_id), snapshot, delivery)
    deliveries = [delivery for delivery in deliveries if not delivery.submission.findings]
    work = UnitOfWork(db, campaign.workspace_id, campaign.project_id)
    sighted = await _match(work, snapshot, await _arrivals(db, campaign, deliveries))
    sighted += await _sight_reused(work, snapshot, deliveries)
    sighted += await _reviewed_in_silence(work, snapshot, deliveries)
    paths = [path_in(snapshot, finding) for finding in sighted]
    reviewers = await snapshot.facts.reviewers(db, paths)
    for finding, path in zip(sighted, paths, strict=True):
        add_reviewers(work, work.keeper(finding), reviewers[path])
    await work.save()


async def _arrivals(db: Db, campaign: CampaignContext, deliveries: list[Delivery]) -> list[IncomingReport]:
    """The reports, less those that an earlier attempt at the same slice made word for word."""
    ids = [delivery.slice_id for delivery in deliveries if delivery.submission.reports]
    earlier = set(map(tuple, await db.fetch("SELECT slice_id, body FROM reports WHERE slice_id = ANY ($1)", ids)))
    arrivals = []
    for delivery in deliveries:
        for report in delivery.submission.reports:
            report.by_model |= not delivery.scanner
            if (delivery.slice_id, body := msgspec.json.encode(report)) not in earlier:
                arrivals.append(IncomingReport.of(report, body, delivery, campaign.id))
    return arrivals


async def _match(work: UnitOfWork, snapshot: CampaignFacts, arrivals: list[IncomingReport]) -> list[FindingRow]:
    if not arrivals:
        return []
    batch = [arrival.gist for arrival in arrivals]
    nearby = await candidates(work, snapshot, batch)
    groups = honour_splits(nearby, batch, match(nearby, batch))
    report_ids = await work.new_ids("reports", len(arrivals))
    finding_ids = iter(await work.new_ids("findings", sum(group.finding_id is None for group in groups)))
    sighted = []
    for group in groups:
        if group.finding_id is None:
            first = arrivals[min(group.reports)]
            natural = natural_fingerprint(first.gist)
            finding = work.create(next(finding_ids), snapshot.campaign.id, natural, first.bucket_code)
            finding.move_home(snapshot.branch, snapshot.campaign.default_branch)
        else:
            finding = work.findings[group.finding_id]
        for id, why in group.absorbed.items():
            await fold(work, finding, work.findings[id], SCAN, why)
        attach(work, snapshot, finding, [(report_ids[at], arrivals[at], why) for at, why in group.reports.items()])
        sighted.append(finding)
    return sighted


async def _sight_reused(work: UnitOfWork, snapshot: CampaignFacts, deliveries: list[Delivery]) -> list[FindingRow]:
    if not (sources := [delivery.reused_from for delivery in deliveries if delivery.reused_from]):
        return []
    reports = defaultdict[int, dict[int, ReportSummary]](dict)
    for record in await work.db.fetch(f"SELECT {GIST_COLUMNS} FROM reports WHERE slice_id = ANY ($1)", sources):
        reports[record["finding_id"]][record["id"]] = gist_of(record)
    findings = await work.load(reports)
    # Another branch, or a commit that was since reverted, has had the last word on these.
    displaced = {
        finding
        for finding in findings
        if snapshot.speaks_for(finding) and not finding.parts and reports[finding.id].keys() - finding.current_reports
    }
    await work.read_reports(finding for finding in findings if finding.is_dismissed or finding in displaced)
    for finding in findings:
        record_sighting(work, snapshot, finding, "reused", list(reports[finding.id].values()))
    for finding in displaced:
        finding.reinstate(reports[finding.id], snapshot.campaign.id)
        work.reconsider(finding)
    return findings


async def _reviewed_in_silence(
    work: UnitOfWork, snapshot: CampaignFacts, deliveries: list[Delivery]
) -> list[FindingRow]:
    """The findings that other slices have sighted in the files that these have now reviewed."""
    completed = [delivery for delivery in deliveries if not delivery.failure]
    paths = {path for delivery in completed for path in snapshot.facts.paths_of[delivery.slice_id]}
    if snapshot.facts.imported:
        query = "SELECT ARRAY(SELECT finding_id FROM sightings WHERE campaign_id = $1)"
        return await work.load(await work.db.fetchval(query, snapshot.campaign.id))
    query = "SELECT ARRAY(SELECT finding_id FROM sightings WHERE campaign_id = $1 AND finding_id = ANY ($2))"
    ids = await work.ids_with(paths) if paths else []
    return await work.load(await work.db.fetchval(query, snapshot.campaign.id, ids)) if ids else []
