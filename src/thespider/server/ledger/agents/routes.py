"""Registering agents, and their tokens."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import Depends
from pydantic import Field
from typing_extensions import TypedDict

from thespider.schemas.agents import AgentName, AgentSecret
from thespider.server.audit_log.service import log_action
from thespider.server.auth.tokens import generate_secret, issue_token
from thespider.server.caller import digest
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import conflict, forbidden, not_found
from thespider.server.http.access import SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import OMITTED, Body, Bool, Int, Title

router = Router("/api/v1/agents")

MANAGE = Access(kinds=SESSIONS, switch="agents")

_AGENT = """a.id, a.type, a.name, iso(a.created_at) AS "createdAt", iso(a.disabled_at) AS "disabledAt",
    iso(a.archived_at) AS "archivedAt" """
# A hook's agent goes out of sight with its token, unless it is disabled: the hook then waits for its user to enable it.
_MANAGED = "a.archived_at IS NULL AND (a.token_id IS NOT NULL OR a.disabled_at IS NOT NULL)"


class NewAgent(Body):
    type: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,49}$", examples=["claude_code", "codex"])]
    name: Title
    expires_in_days: Annotated[Int, Field(ge=1, le=3650)] = OMITTED


class AgentChange(Body):
    disabled: Bool


class Agent(AgentName):
    createdAt: str
    disabledAt: str | None
    archivedAt: str | None


class AgentToken(TypedDict):
    lastUsedAt: str | None
    expiresAt: str | None


class ListedAgent(Agent):
    token: AgentToken


class CreatedAgent(ListedAgent, AgentSecret):
    pass


async def _agents(db: Db, user_id: str, agent_id: str | None = None) -> list[Any]:
    return rows(
        await db.fetch(
            f"""SELECT {_AGENT}, json_build_object('lastUsedAt', iso(last_used_at), 'expiresAt', iso(expires_at)) token
                FROM agents a LEFT JOIN tokens t ON t.id = a.token_id
                WHERE a.user_id = $1 AND {_MANAGED} AND a.id = coalesce($2, a.id) ORDER BY a.created_at DESC""",
            *(user_id, agent_id),
        )
    )


async def _own_token_id(request: Request, agent_id: str) -> str | None:
    query = f"SELECT token_id FROM agents a WHERE id = $1 AND user_id = $2 AND {_MANAGED} FOR NO KEY UPDATE"
    agent = await request.db.fetchrow(query, agent_id, request.caller.user_id)
    if agent is None:
        raise not_found("Agent")
    token_id: str | None = agent["token_id"]
    return token_id


OwnTokenId = Annotated[str | None, Depends(_own_token_id)]


@router.get("", Access(switch="agents"))
async def list_agents(request: Request, ownerUserId: str | None = None) -> list[ListedAgent]:
    """Your own, with a cookie; or as an instance admin, another user's."""
    if ownerUserId:
        request.caller.require_root()
    elif request.caller.kind != "session":
        raise forbidden("Agents are managed in the web app, not with a token")
    return await _agents(request.db, ownerUserId or request.caller.user_id)


@router.post("", MANAGE, 201)
async def create_agent(request: Request, body: NewAgent) -> CreatedAgent:
    user_id = request.caller.user_id
    lifetime = timedelta(days=body.expires_in_days) if body.expires_in_days else None
    token_id, secret = await issue_token(request.db, user_id, "agent", body.name, lifetime=lifetime)
    agent_id = await request.db.fetchval(
        "INSERT INTO agents (user_id, type, name, token_id) VALUES ($1, $2, $3, $4) RETURNING id",
        *(user_id, body.type, body.name, token_id),
    )
    await log_action(request, "token.create", id=token_id, name=body.name, kind="agent")
    created: CreatedAgent = (await _agents(request.db, user_id, agent_id))[0] | {"secret": secret}
    return created


@router.patch("/{agent_id}", MANAGE)
async def update_agent(request: Request, agent_id: str, token_id: OwnTokenId, body: AgentChange) -> Agent:
    await request.db.execute("UPDATE tokens SET disabled = $2 WHERE id = $1", token_id, body.disabled)
    query = f"UPDATE agents a SET disabled_at = CASE WHEN $2 THEN now() END WHERE id = $1 RETURNING {_AGENT}"
    agent: Agent = row(await request.db.fetchrow(query, agent_id, body.disabled))
    await log_action(request, "agent.change", id=agent_id, name=agent["name"], disabled=body.disabled)
    return agent


@router.delete("/{agent_id}", MANAGE, 204)
async def archive_agent(request: Request, agent_id: str, token_id: OwnTokenId) -> None:
    """Its token stops working. Its entries stay."""
    name = await request.db.fetchval("UPDATE agents SET archived_at = now() WHERE id = $1 RETURNING name", agent_id)
    await request.db.execute("DELETE FROM tokens WHERE id = $1", token_id)
    await log_action(request, "agent.archive", id=agent_id, name=name)


@router.post("/{agent_id}/token/rotate", MANAGE)
async def rotate_agent_token(request: Request, token_id: OwnTokenId) -> AgentSecret:
    if token_id is None:
        raise conflict("The agent has no token; enable it, then run `thespider hook install`")
    secret = generate_secret("agent")
    query = "UPDATE tokens SET digest = $2, last_used_at = NULL WHERE id = $1 RETURNING name"
    name = await request.db.fetchval(query, token_id, digest(secret))
    await log_action(request, "token.rotate", id=token_id, name=name, kind="agent")
    return {"secret": secret}
