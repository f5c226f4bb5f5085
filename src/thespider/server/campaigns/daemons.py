"""Which models the daemons serve for a project, and what they need to know of a campaign."""

import msgspec

from thespider.schemas.daemons import CampaignBrief, ServedModel
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional
from thespider.server.errors import not_found

IS_PRESENT = "seen_at > now() - interval '5 minutes'"  # of a row of `fleet_models`

_RECORD_PRESENCE = """
INSERT INTO fleet_models (workspace_id, project_id, model_code, runner)
SELECT p.workspace_id, p.id, m.code, m.runner
FROM projects p, unnest($2::text[], $3::text[]) m (code, runner) WHERE p.id = ANY ($1)
ORDER BY p.id, m.code  -- daemons that call together lock in the same order
ON CONFLICT (project_id, model_code) DO UPDATE SET runner = excluded.runner, seen_at = now()"""
_SERVED_MODELS = f"""
SELECT model_code, iso_seconds(seen_at) AS seen_at, {IS_PRESENT} AS present
FROM fleet_models WHERE project_id = $1 ORDER BY model_code"""
_BRIEF = """
SELECT c.profile, c.depth, c.commit, base.commit AS base_commit, c.root, c.subfolder, c.exclude, c.notes, c.passes,
       c.redact, c.options ->> 'base_tip' AS base_tip
FROM campaigns c LEFT JOIN campaigns base ON base.root_id = c.id AND base.kind = 'base'
WHERE c.id = $1 AND c.project_id = $2"""


class _RunnerRow(msgspec.Struct):
    model_code: str
    runner: str


async def record_presence(db: Db, project_ids: list[int], runners: dict[str, str]) -> None:
    await db.execute(_RECORD_PRESENCE, project_ids, list(runners), list(runners.values()))


async def list_served_models(db: Db, project_id: int) -> list[ServedModel]:
    return await fetch_all(db, ServedModel, _SERVED_MODELS, project_id)


async def get_daemon_runners(db: Db, project_id: int) -> dict[str, str]:
    """Return, for each model, the runner of the daemon that was heard last."""
    query = "SELECT model_code, runner FROM fleet_models WHERE project_id = $1"
    return {row.model_code: row.runner for row in await fetch_all(db, _RunnerRow, query, project_id)}


async def get_brief(db: Db, project_id: int, campaign_id: int) -> CampaignBrief:
    columns = await fetch_optional(db, dict, _BRIEF, campaign_id, project_id)
    if columns is None:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    return msgspec.convert(columns, CampaignBrief)  # this also types the JSON of `passes`
