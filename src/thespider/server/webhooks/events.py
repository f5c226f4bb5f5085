"""Writing events to the outbox."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from thespider.server.campaigns.progress import get_campaign
from thespider.server.db.notifications import notify
from thespider.server.db.pool import Db, row
from thespider.server.findings.inputs import CampaignContext
from thespider.server.gate.new_findings import evaluate_gate
from thespider.server.gate.summaries import summarize_findings
from thespider.server.settings import Settings

OUTBOX_TOPIC = "webhooks"
MAX_FINDINGS = 20

_CAMPAIGN_KEYS = (
    *("id", "kind", "status", "profile", "branch", "commit", "base_commit", "dirty"),
    *("slice_count", "completed", "failed", "open_findings", "created_at", "finished_at", "web_url"),
)
# The lock keeps a webhook from being deleted before its deliveries are written.
_LISTENING = """SELECT id, events FROM webhooks WHERE workspace_id = $1 AND (project_id = $2 OR project_id IS NULL)
                FOR KEY SHARE"""
_PROJECT = """SELECT p.id, w.slug || '/' || p.slug AS selector, p.name
              FROM projects p JOIN workspaces w ON w.id = p.workspace_id WHERE p.id = $1"""
# Those that the campaign found first, or found again after a fix. One that ends twice, after a retry, repeats none.
_NEWLY_SEVERE = """
WITH sides AS (SELECT id, created_at FROM campaigns WHERE root_id = $1),
     told AS (SELECT coalesce(max(created_at), (SELECT min(created_at) FROM sides)) AS at
              FROM webhook_deliveries WHERE campaign_id = $1 AND event = 'findings.severe')
SELECT ARRAY(
    SELECT f.id FROM findings f, told
    WHERE f.id IN (SELECT finding_id FROM sightings WHERE campaign_id IN (SELECT id FROM sides) AND how = 'reported')
      AND f.severity <= 1 AND is_actionable(f.status)
      AND (f.first_campaign_id IN (SELECT id FROM sides) AND f.first_seen_at > told.at
           OR EXISTS (SELECT FROM finding_history WHERE finding_id = f.id AND created_at > told.at
                                                    AND from_status = 'fixed' AND user_id IS NULL))
    ORDER BY f.severity, f.likelihood DESC, f.id)"""


async def queue_campaign_events(db: Db, settings: Settings, settled: CampaignContext) -> None:
    """In the transaction that settles a campaign. A pull request has its events when both of its sides have ended."""
    webhooks = await db.fetch(_LISTENING, settled.workspace_id, settled.project_id)
    if not webhooks:
        return
    campaign = await get_campaign(db, settings.url, settled.project_id, settled.root_id)
    if campaign["status"] == "running":
        return
    about = {
        "project": row(await db.fetchrow(_PROJECT, settled.project_id)),
        "campaign": {key: value for key, value in campaign.items() if key in _CAMPAIGN_KEYS},
    }
    if ids := [id for id, events in webhooks if "campaign.finished" in events]:
        result, new = await evaluate_gate(db, campaign)
        gate = {"result": result, "new": len(new)}
        await queue(db, ids, "campaign.finished", about | {"gate": gate}, campaign["id"])
    ids = [id for id, events in webhooks if "findings.severe" in events]
    if ids and (severe := await db.fetchval(_NEWLY_SEVERE, campaign["id"])):
        findings = await summarize_findings(db, settings.url, settled.project_id, campaign["id"], severe[:MAX_FINDINGS])
        await queue(db, ids, "findings.severe", about | {"total": len(severe), "findings": findings}, campaign["id"])


async def queue(
    db: Db, webhook_ids: list[int], event: str, data: dict[str, Any], campaign_id: int | None = None
) -> list[str]:
    """Gives the deliveries' ids."""
    payload = msgspec.json.encode({"type": event, "timestamp": datetime.now(UTC), "data": data})
    queued = await db.fetch(
        """INSERT INTO webhook_deliveries (workspace_id, webhook_id, campaign_id, event, payload)
           SELECT workspace_id, id, $2, $3, $4 FROM webhooks WHERE id = ANY ($1) RETURNING id""",
        *(webhook_ids, campaign_id, event, payload),
    )
    await notify(db, OUTBOX_TOPIC)
    return [delivery["id"] for delivery in queued]
