"""The SQL of agents and their tokens."""

import msgspec

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_one, fetch_optional, fetch_value
from thespider.server.errors import not_found
from thespider.server.ledger.agents.schemas import Agent, ListedAgent

_AGENT = """a.id, a.type, a.name, iso(a.created_at) AS "createdAt", iso(a.disabled_at) AS "disabledAt",
    iso(a.archived_at) AS "archivedAt" """
# A hook's agent goes out of sight with its token, unless it is disabled: the hook then waits for its user to enable it.
_IS_MANAGED = "a.archived_at IS NULL AND (a.token_id IS NOT NULL OR a.disabled_at IS NOT NULL)"


class OwnedAgent(msgspec.Struct):
    id: str
    token_id: str | None


class HookAgent(msgspec.Struct):
    id: str
    is_disabled: bool
    is_archived: bool


async def list_agents(db: Db, user_id: str, only_id: str | None = None) -> list[ListedAgent]:
    query = f"""
        SELECT {_AGENT}, json_build_object('lastUsedAt', iso(last_used_at), 'expiresAt', iso(expires_at)) AS token
        FROM agents a LEFT JOIN tokens t ON t.id = a.token_id
        WHERE a.user_id = $1 AND {_IS_MANAGED} AND a.id = coalesce($2, a.id) ORDER BY a.created_at DESC"""
    return await fetch_all(db, ListedAgent, query, user_id, only_id)


async def lock_own_agent(db: Db, user_id: str, agent_id: str) -> OwnedAgent:
    query = f"SELECT id, token_id FROM agents a WHERE id = $1 AND user_id = $2 AND {_IS_MANAGED} FOR NO KEY UPDATE"
    agent = await fetch_optional(db, OwnedAgent, query, agent_id, user_id)
    if agent is None:
        raise not_found("Agent")
    return agent


async def insert_agent(db: Db, user_id: str, agent_type: str, name: str, token_id: str) -> str:
    query = "INSERT INTO agents (user_id, type, name, token_id) VALUES ($1, $2, $3, $4) RETURNING id"
    return await fetch_value(db, str, query, user_id, agent_type, name, token_id)


async def set_disabled(db: Db, agent: OwnedAgent, *, disabled: bool) -> Agent:
    """Disable or enable the agent, and its token with it."""
    await db.execute("UPDATE tokens SET disabled = $2 WHERE id = $1", agent.token_id, disabled)
    query = f"UPDATE agents a SET disabled_at = CASE WHEN $2 THEN now() END WHERE id = $1 RETURNING {_AGENT}"
    return await fetch_one(db, Agent, query, agent.id, disabled)


async def archive_agent(db: Db, agent: OwnedAgent) -> str:
    """Archive the agent, delete its token, and return its name."""
    name = await fetch_value(db, str, "UPDATE agents SET archived_at = now() WHERE id = $1 RETURNING name", agent.id)
    await db.execute("DELETE FROM tokens WHERE id = $1", agent.token_id)
    return name


async def replace_token_digest(db: Db, token_id: str, digest: bytes) -> str:
    """Give the token a new secret's digest, and return the token's name."""
    query = "UPDATE tokens SET digest = $2, last_used_at = NULL WHERE id = $1 RETURNING name"
    return await fetch_value(db, str, query, token_id, digest)


async def upsert_hook_agent(db: Db, user_id: str, hook_key: str, agent_type: str, name: str) -> HookAgent:
    query = """
        INSERT INTO agents (user_id, hook_key, type, name) VALUES ($1, $2, $3, $4)
        ON CONFLICT (user_id, hook_key) DO UPDATE SET name = excluded.name
        RETURNING id, disabled_at IS NOT NULL AS is_disabled, archived_at IS NOT NULL AS is_archived"""
    return await fetch_one(db, HookAgent, query, user_id, hook_key, agent_type, name)


async def delete_hook_token(db: Db, user_id: str, hook_key: str) -> None:
    query = "DELETE FROM tokens WHERE id = (SELECT token_id FROM agents WHERE user_id = $1 AND hook_key = $2)"
    await db.execute(query, user_id, hook_key)


async def inherit_token_limits(db: Db, token_id: str, parent_id: str) -> None:
    """Make the token end with its parent, and reach only the same projects."""
    query = """
        UPDATE tokens t SET parent_id = parent.id, expires_at = parent.expires_at, project_ids = parent.project_ids
        FROM tokens parent WHERE t.id = $1 AND parent.id = $2"""
    await db.execute(query, token_id, parent_id)


async def set_agent_token(db: Db, agent_id: str, token_id: str) -> None:
    await db.execute("UPDATE agents SET token_id = $2 WHERE id = $1", agent_id, token_id)
