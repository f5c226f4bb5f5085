"""The SQL that only the ledger's pages need."""

from collections.abc import Iterable
from decimal import Decimal

from typing_extensions import TypedDict

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.db.where import Where
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES, COST_IS_PARTIAL, TOTAL_COST


class Name(TypedDict):
    id: str
    name: str
    image: str | None


class AuditSummary(TypedDict):
    """An audit's agent entries, summed. Its keys are like an agent entry's, so that one template draws both."""

    id: int  # the campaign's
    projectId: str | None
    ownerUserId: str
    attempts: int
    minutes: float | Decimal
    totalCostUsd: float | Decimal | None
    costIsPartial: bool
    activeAt: str


async def load_names(db: Db, ids: Iterable[str]) -> dict[str, Name]:
    """Return users and agents by id, former members and archived agents too.

    Pass only ids from rows that the caller may see.
    """
    query = """SELECT id, name, image_url AS image FROM users WHERE id = ANY ($1)
               UNION ALL SELECT id, name, NULL FROM agents WHERE id = ANY ($1)"""
    return {row["id"]: row for row in await fetch_all(db, Name, query, list(set(ids)))}


async def list_audits(db: Db, where: Where, limit: int, offset: int) -> list[AuditSummary]:
    """Return one row for each audit, since it has an entry for each attempt, often thousands."""
    query = f"""SELECT campaign_id AS id, min(project_uid) AS "projectId", min(user_id) AS "ownerUserId",
                       count(*) AS attempts, sum({AGENT_MINUTES}) AS minutes, sum({TOTAL_COST}) AS "totalCostUsd",
                       bool_or({COST_IS_PARTIAL}) AS "costIsPartial", iso(max(active_at)) AS "activeAt"
                FROM agent_entries e WHERE {where} GROUP BY campaign_id
                ORDER BY max(active_at) DESC, campaign_id DESC LIMIT {limit:d} OFFSET {offset:d}"""
    return await fetch_all(db, AuditSummary, query, *where.arguments)
