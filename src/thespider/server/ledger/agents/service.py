"""Creating and changing agents and their tokens. Each change goes into the audit log."""

from datetime import timedelta

from thespider.server.audit_log.service import log_action
from thespider.server.auth.tokens import generate_secret, issue_token
from thespider.server.caller import digest
from thespider.server.context import RequestContext
from thespider.server.errors import conflict
from thespider.server.ledger.agents import queries
from thespider.server.ledger.agents.queries import OwnedAgent
from thespider.server.ledger.agents.schemas import Agent, CreatedAgent, Hook, NewAgent


async def create_agent(context: RequestContext, new: NewAgent) -> CreatedAgent:
    user_id = context.caller.user_id
    lifetime = timedelta(days=new.expires_in_days) if new.expires_in_days else None
    token_id, secret = await issue_token(context.db, user_id, "agent", new.name, lifetime=lifetime)
    agent_id = await queries.insert_agent(context.db, user_id, new.type, new.name, token_id)
    await log_action(context, "token.create", id=token_id, name=new.name, kind="agent")
    [agent] = await queries.list_agents(context.db, user_id, only_id=agent_id)
    return {**agent, "secret": secret}


async def set_disabled(context: RequestContext, agent: OwnedAgent, *, disabled: bool) -> Agent:
    changed = await queries.set_disabled(context.db, agent, disabled=disabled)
    await log_action(context, "agent.change", id=agent.id, name=changed["name"], disabled=disabled)
    return changed


async def archive_agent(context: RequestContext, agent: OwnedAgent) -> None:
    name = await queries.archive_agent(context.db, agent)
    await log_action(context, "agent.archive", id=agent.id, name=name)


async def rotate_token(context: RequestContext, agent: OwnedAgent) -> str:
    """Give the agent's token a new secret, and return it."""
    if agent.token_id is None:
        raise conflict("The agent has no token; enable it, then run `thespider hook install`")
    secret = generate_secret("agent")
    name = await queries.replace_token_digest(context.db, agent.token_id, digest(secret))
    await log_action(context, "token.rotate", id=agent.token_id, name=name, kind="agent")
    return secret


async def issue_hook_token(context: RequestContext, hook_key: str, hook: Hook) -> str:
    """Replace the token of the hook's agent, which is created on first use, and return the new secret."""
    db = context.db
    caller = context.caller
    agent = await queries.upsert_hook_agent(db, caller.user_id, hook_key, hook.type, hook.name)
    if agent.is_archived:
        raise conflict("The agent was archived; `thespider hook install` makes a new one", "agent_archived")
    if agent.is_disabled:
        raise conflict("The agent is disabled in the web app", "agent_disabled")
    await queries.delete_hook_token(db, caller.user_id, hook_key)
    token_id, secret = await issue_token(db, caller.user_id, "agent", hook.name)
    await queries.inherit_token_limits(db, token_id, parent_id=caller.token_id)
    await queries.set_agent_token(db, agent.id, token_id)
    await log_action(context, "token.create", id=token_id, name=hook.name, kind="agent")
    return secret
