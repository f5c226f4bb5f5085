"""Storing a plan as a campaign and its slices."""

from datetime import UTC, datetime

import msgspec

from thespider.schemas.campaigns import Preview, Project
from thespider.schemas.plans import CampaignPlan, SnapshotPlan
from thespider.server.campaigns.reuse import find_reusable, reuse_branch, reuse_key, tree_hash
from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.campaigns.termination import cancel_superseded
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, conflict

_NO_REVIEWER = "no model or scanner reviews these source files"


async def next_campaign_id(db: Db) -> int:
    return int(await db.fetchval("SELECT nextval('campaigns_id_seq')"))


async def preview(db: Db, project: Project, plan: CampaignPlan) -> Preview:
    reused, estimate, start = list[int](), 0.0, 0
    for snapshot in filter(None, (plan.head, plan.base)):
        sources = await find_reusable(db, project["id"], plan, snapshot)
        reused += [start + position for position, source in enumerate(sources) if source]
        estimate += sum(part.estimate_usd for part, source in zip(snapshot.slices, sources, strict=True) if not source)
        start += len(sources)
    return {"reused": reused, "estimate_usd": estimate}


async def start_campaign(db: Db, project: Project, user_id: str, plan: CampaignPlan) -> int:
    root_id = await next_campaign_id(db)
    snapshots = {root_id: plan.head} | ({await next_campaign_id(db): plan.base} if plan.base else {})
    for campaign_id, snapshot in snapshots.items():
        is_head = campaign_id == root_id
        inserted = await db.fetchval(
            """INSERT INTO campaigns (id, workspace_id, project_id, root_id, kind, profile, depth, branch, commit,
                                      committed_at, dirty, pull_request, subfolder, exclude, notes, redact, detached,
                                      budget_usd, user_id, root, passes, scheduled_for, options)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21,
                       $22, $23)
               ON CONFLICT DO NOTHING RETURNING true""",
            *(campaign_id, project["workspace_id"], project["id"], root_id, plan.purpose if is_head else "base"),
            *(plan.profile, plan.depth, snapshot.branch, snapshot.commit, _committed_at(snapshot), snapshot.dirty),
            *(is_head and plan.base is not None, plan.subfolder, plan.exclude, plan.notes, plan.redact),
            *(plan.detached, plan.budget_usd, user_id, plan.root, plan.passes, plan.scheduled_for if is_head else None),
            snapshot.options,
        )
        if not inserted:
            raise conflict(f"The audit of {plan.scheduled_for} is planned already", "already_planned")
        await db.execute(
            "INSERT INTO campaign_facts VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            *(campaign_id, project["workspace_id"], tree_hash(snapshot), snapshot.coverage, snapshot.whereabouts),
            *(plan.renames, plan.branches, snapshot.newly_shipped),
        )
    if plan.head.rewound:
        query = "UPDATE campaigns SET rewound = true WHERE project_id = $1 AND branch = $2 AND commit = ANY ($3)"
        await db.execute(query, project["id"], plan.head.branch, plan.head.rewound)
    # The merge base first, so that old flaws tend to have their findings before the head reports them.
    for campaign_id, snapshot in reversed(snapshots.items()):
        await _store_slices(db, project, plan, snapshot, campaign_id, root_id)
    if plan.base:
        await cancel_superseded(db, project["id"], root_id)
    await wake_matcher(db)
    return root_id


def _committed_at(snapshot: SnapshotPlan) -> datetime | None:
    if snapshot.committed_at is None:
        return None
    try:
        instant = datetime.fromisoformat(snapshot.committed_at)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise bad_request(f"committed_at: {error}") from error


async def _store_slices(
    db: Db, project: Project, plan: CampaignPlan, snapshot: SnapshotPlan, campaign_id: int, root_id: int
) -> None:
    sources = await find_reusable(db, project["id"], plan, snapshot)
    planned = [
        (
            *(part.bucket_code, part.pass_code, part.pass_name, part.model_code, part.model_name, part.scanner),
            *(msgspec.json.encode(part.files).decode(), part.estimate_usd, part.failure),
            *(None if source else reuse_key(plan, part), part.runner, source),
        )
        for part, source in zip(snapshot.slices, sources, strict=True)
    ]
    if not planned:
        return
    await db.execute(
        """INSERT INTO slices (workspace_id, project_id, campaign_id, root_id, bucket_code, pass_code, pass_name,
                               model_code, model_name, scanner, files, estimate_usd, status, failure, message, final,
                               reuse_key, runner, reuse_branch, reused_from, rules, report_count)
           SELECT $1, $2, $3, $4, p.bucket_code, p.pass_code, p.pass_name, p.model_code, p.model_name, p.scanner,
                  p.files::json, p.estimate_usd,
                  CASE WHEN p.failure IS NULL AND p.source IS NULL THEN 'pending' ELSE 'matching' END,
                  p.failure, CASE p.failure WHEN 'no_reviewer' THEN $5 END, p.failure IS NOT NULL,
                  p.reuse_key, p.runner, $6, p.source, source.rules, coalesce(source.report_count, 0)
           FROM unnest($7::text[], $8::text[], $9::text[], $10::text[], $11::text[], $12::boolean[], $13::text[],
                       $14::float8[], $15::text[], $16::text[], $17::text[], $18::bigint[]) WITH ORDINALITY
                AS p (bucket_code, pass_code, pass_name, model_code, model_name, scanner, files, estimate_usd, failure,
                      reuse_key, runner, source, position)
           LEFT JOIN slices source ON source.id = p.source
           ORDER BY p.position""",
        *(project["workspace_id"], project["id"], campaign_id, root_id, _NO_REVIEWER),
        reuse_branch(plan) if plan.base else None,
        *zip(*planned, strict=True),
    )
