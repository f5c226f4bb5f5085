"""Registering agents, and their tokens."""

from typing import Annotated

from fastapi import Depends, Path

from thespider.schemas.agents import AgentSecret
from thespider.server.errors import forbidden
from thespider.server.http.access import SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.agents import queries, service
from thespider.server.ledger.agents.queries import OwnedAgent
from thespider.server.ledger.agents.schemas import Agent, AgentChange, CreatedAgent, Hook, ListedAgent, NewAgent

router = Router()

MANAGE = Access(kinds=SESSIONS, switch="agents")
# `thespider hook` has a personal token and no cookie. It gains no rights by making an agent token: that can only
# report usage, ends with the token that asked for it, and never belongs to an agent that was made in the web app.
MANAGE_HOOK = Access("write", kinds=frozenset({"personal"}), switch="agents")


async def _lock_own_agent(request: Request, agent_id: str) -> OwnedAgent:
    return await queries.lock_own_agent(request.db, request.caller.user_id, agent_id)


OwnAgent = Annotated[OwnedAgent, Depends(_lock_own_agent)]
HookKey = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


@router.get("/api/v1/agents", Access(switch="agents"))
async def list_agents(request: Request, ownerUserId: str | None = None) -> list[ListedAgent]:
    """Your own, with a cookie; or as an instance admin, another user's."""
    if ownerUserId:
        request.caller.require_root()
    elif request.caller.kind != "session":
        raise forbidden("Agents are managed in the web app, not with a token")
    return await queries.list_agents(request.db, ownerUserId or request.caller.user_id)


@router.post("/api/v1/agents", MANAGE, 201)
async def create_agent(request: Request, body: NewAgent) -> CreatedAgent:
    return await service.create_agent(request, body)


@router.patch("/api/v1/agents/{agent_id}", MANAGE)
async def update_agent(request: Request, agent: OwnAgent, body: AgentChange) -> Agent:
    return await service.set_disabled(request, agent, disabled=body.disabled)


@router.delete("/api/v1/agents/{agent_id}", MANAGE, 204)
async def archive_agent(request: Request, agent: OwnAgent) -> None:
    """Its token stops working. Its entries stay."""
    await service.archive_agent(request, agent)


@router.post("/api/v1/agents/{agent_id}/token/rotate", MANAGE)
async def rotate_agent_token(request: Request, agent: OwnAgent) -> AgentSecret:
    return {"secret": await service.rotate_token(request, agent)}


@router.put("/v1/hooks/{key}", MANAGE_HOOK)
async def issue_hook_token(request: Request, key: HookKey, body: Hook) -> AgentSecret:
    """A new token for the agent with that key, which is created on first use. Its earlier token stops working."""
    return {"secret": await service.issue_hook_token(request, key, body)}


@router.delete("/v1/hooks/{key}", MANAGE_HOOK, 204)
async def revoke_hook_token(request: Request, key: HookKey) -> None:
    """The agent's entries stay."""
    await queries.delete_hook_token(request.db, request.caller.user_id, key)
