"""Which models the daemons serve for a project, and what they need to know of a campaign."""

import msgspec

from thespider.schemas.daemons import CampaignBrief, ServedModel
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import not_found

IS_PRESENT = "seen_at > now() - interval '5 minutes'"  # of a row of `fleet_models`


async def note_presence(db: Db, project_ids: list[int], runners: dict[str, str]) -> None:
    await db.execute(
        """INSERT INTO fleet_models (workspace_id, project_id, model_code, runner)
           SELECT p.workspace_id, p.id, m.code, m.runner
           FROM projects p, unnest($2::text[], $3::text[]) m (code, runner) WHERE p.id = ANY ($1)
           ORDER BY p.id, m.code  -- daemons that call together lock in the same order
           ON CONFLICT (project_id, model_code) DO UPDATE SET runner = excluded.runner, seen_at = now()""",
        *(project_ids, list(runners), list(runners.values())),
    )


async def served_models(db: Db, project_id: int) -> list[ServedModel]:
    found = await db.fetch(
        f"""SELECT model_code, iso_seconds(seen_at) AS seen_at, {IS_PRESENT} AS present
            FROM fleet_models WHERE project_id = $1 ORDER BY model_code""",
        project_id,
    )
    return rows(found)


async def fleet_runners(db: Db, project_id: int) -> dict[str, str]:
    """For each model, the runner of the daemon that was heard last."""
    found = await db.fetch("SELECT model_code, runner FROM fleet_models WHERE project_id = $1", project_id)
    return {model["model_code"]: model["runner"] for model in found}


async def brief(db: Db, project_id: int, campaign_id: int) -> CampaignBrief:
    found = await db.fetchrow(
        """SELECT c.profile, c.depth, c.commit, base.commit AS base_commit, c.root, c.subfolder, c.exclude, c.notes,
                  c.passes, c.redact
           FROM campaigns c LEFT JOIN campaigns base ON base.root_id = c.id AND base.kind = 'base'
           WHERE c.id = $1 AND c.project_id = $2""",
        *(campaign_id, project_id),
    )
    if found is None:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    return msgspec.convert(row(found), CampaignBrief)
