"""A person correcting the matcher: merge and split."""

from dataclasses import replace

import asyncpg

from thespider.matching import canonical
from thespider.schemas.findings import Merged, Split
from thespider.server.audit_log.service import log_action
from thespider.server.context import RequestContext
from thespider.server.errors import bad_request
from thespider.server.findings.merging import fold
from thespider.server.findings.queries.listing import list_records
from thespider.server.findings.store.model import PROFILE_BITS, FindingRow, joined, natural_fingerprint
from thespider.server.findings.store.reports import GIST_COLUMNS, gist_of
from thespider.server.findings.store.unit_of_work import UnitOfWork
from thespider.server.findings.triage import ACCEPTED_RISKS, decider_of, open_for_change, require_right_to

# A campaign that made reports saw the findings that now hold them. One that only reused or carried saw both.
_SHARE_SIGHTINGS = """
WITH reported AS (SELECT DISTINCT finding_id, campaign_id FROM reports WHERE finding_id IN ($1, $2)),
     copied AS (
         INSERT INTO sightings SELECT $2, campaign_id, first_seen_at, last_seen_at, false, workspace_id, how
         FROM sightings WHERE finding_id = $1 AND (
             ($2, campaign_id) IN (SELECT * FROM reported)
             OR (how <> 'reported' AND campaign_id > (SELECT min(campaign_id) FROM reported WHERE finding_id = $2))))
DELETE FROM sightings WHERE finding_id = $1 AND how = 'reported' AND ($1, campaign_id) NOT IN (SELECT * FROM reported)
"""


async def merge(context: RequestContext, keeper_id: int, ids: list[int], decider_name: str | None = None) -> Merged:
    """The keeper's status stands for all."""
    work, (keeper, *others) = await open_for_change(context, [keeper_id, *ids])
    if not others:
        raise bad_request("Name at least one finding besides the keeper")
    if any(other.status not in ACCEPTED_RISKS for other in others):
        await require_right_to(context, keeper.status)
    await work.read_reports([keeper, *others])
    decider, merged = decider_of(context, decider_name), [other.id for other in others]
    for other in others:
        await fold(work, keeper, other, decider, f"merged by {decider.name}")
    keeper.dismissed_code = None
    await work.save()
    await log_action(
        context, "finding.merge", work.workspace_id, project_id=work.project_id, keeper=keeper.id, finding_ids=merged
    )
    [record] = await list_records(context.db, work.project_id, [keeper.id], context.origin)
    return {"finding": record, "merged": merged}


async def split(
    context: RequestContext, finding_id: int, report_ids: list[int], decider_name: str | None = None
) -> Split:
    """The reports become a finding of their own. It is `new`, since nobody has judged it alone."""
    work, (old,) = await open_for_change(context, [finding_id])
    reports = await context.db.fetch(f"SELECT {GIST_COLUMNS} FROM reports WHERE finding_id = $1 ORDER BY id", old.id)
    chosen = set(report_ids)
    if foreign := chosen - {report["id"] for report in reports}:
        raise bad_request(f"Report {min(foreign)} is not one of finding {old.id}", "report_not_in_finding")
    leaving, staying = ([each for each in reports if (each["id"] in chosen) is leaves] for leaves in (True, False))
    if not staying:
        raise bad_request(f"At least one report must stay in finding {old.id}", "split_needs_a_remainder")
    await work.read_reports([old])
    decider, [new_id] = decider_of(context, decider_name), await work.new_ids("findings", 1)
    first = gist_of(leaving[0])
    new = work.create(new_id, first.campaign_id, natural_fingerprint(first), old.bucket_code)
    new.move_home(old.home_branch, context.project["default_branch"])
    new.reviewers = old.reviewers
    await work.insert_early(new)
    query = "UPDATE reports SET finding_id = $1, joined_because = $2 WHERE id = ANY ($3)"
    await context.db.execute(query, new.id, f"split from finding {old.id} by {decider.name}", report_ids)
    await context.db.execute(_SHARE_SIGHTINGS, old.id, new.id)
    known_places = {part.anchor: replace(part) for part in (old, *old.parts) if part.anchor}
    await _rebuild(work, new, leaving, known_places, context.project["default_branch"])
    await _rebuild(work, old, staying, known_places, context.project["default_branch"])
    work.note(old, f"Finding {new.id} was split from this one.", decider)
    work.note(new, f"Split from finding {old.id}.", decider)
    work.taught = old.confirmed is not None
    await work.save()
    finding, split_from = await list_records(context.db, work.project_id, [new.id, old.id], context.origin)
    return {"finding": finding, "split_from": split_from}


async def _rebuild(
    work: UnitOfWork,
    finding: FindingRow,
    reports: list[asyncpg.Record],
    places: dict[str, FindingRow],
    default_branch: str,
) -> None:
    """Work a finding out afresh from the reports and sightings that it now has."""
    gists = {report["id"]: gist_of(report) for report in reports}
    for part in finding.parts:
        part.gists = {id: gist for id, gist in part.gists.items() if id in gists}
        part.current_reports = list(part.gists)
    in_parts = {id for part in finding.parts for id in part.gists}
    own = {id: gist for id, gist in gists.items() if id not in in_parts}
    if not own:  # only what was merged into it is left
        for part in finding.parts:
            part.gists, part.current_reports = {}, []
    finding.gists = {}
    finding.keep(own or gists)
    finding.parts = [part for part in finding.parts if part.gists]

    finding.report_count, finding.primary_file, finding.path = 0, None, None
    finding.models = finding.passes = finding.categories = finding.branches = ()
    if place := canonical(list(finding.gists.values())).place:
        followed = places.get(place.anchor or "")  # the code may have moved since it was reported
        finding.put_at((followed and followed.place) or place)
    for report in reports:
        finding.count(gists[report["id"]], report["pass_code"])

    seen = await work.db.fetch(
        """SELECT campaign_id, profile, branch, first_seen_at, last_seen_at
           FROM sightings JOIN campaigns c ON c.id = campaign_id WHERE finding_id = $1 ORDER BY campaign_id""",
        finding.id,
    )
    finding.first_campaign_id, finding.last_campaign_id = seen[0]["campaign_id"], seen[-1]["campaign_id"]
    finding.first_seen_at = min(each["first_seen_at"] for each in seen)
    finding.last_seen_at = max(each["last_seen_at"] for each in seen)
    finding.profiles = sum({PROFILE_BITS[each["profile"]] for each in seen})
    finding.branches = joined((), [each["branch"] for each in seen if each["branch"]])
    if finding.branches and finding.home_branch not in finding.branches:
        finding.move_home(seen[-1]["branch"] or "", default_branch)
    finding.placed_by = max(gist.campaign_id for gist in finding.gists.values())
    finding.pinned, finding.dismissed_code = True, None
    work.reconsider(finding)
