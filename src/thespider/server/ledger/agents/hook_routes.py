"""Agent tokens for `thespider hook`, which has a personal token and no cookie.

Nothing is gained by it: the new token can only report usage, ends with the one that asked for it, and never belongs
to an agent that was made in the web app.
"""

from typing import Annotated

from fastapi import Path
from pydantic import Field

from thespider.schemas.agents import AgentSecret
from thespider.server.audit_log.service import log_action
from thespider.server.auth.tokens import issue_token
from thespider.server.errors import conflict
from thespider.server.http.access import Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import Body, Title

router = Router("/v1/hooks")

PERSONAL = Access("write", kinds=frozenset({"personal"}), switch="agents")

Key = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$")]

_REVOKE = "DELETE FROM tokens WHERE id = (SELECT token_id FROM agents WHERE user_id = $1 AND hook_key = $2)"
_ADOPT = """
UPDATE tokens t SET parent_id = parent.id, expires_at = parent.expires_at, project_ids = parent.project_ids
FROM tokens parent WHERE t.id = $1 AND parent.id = $2
"""


class Hook(Body):
    type: Annotated[str, Field(pattern=r"^(claude_code|codex)$")]
    name: Title


@router.put("/{key}", PERSONAL)
async def issue_hook_token(request: Request, key: Key, body: Hook) -> AgentSecret:
    """A new token for the agent with that key, which is created on first use. Its earlier token stops working."""
    db, caller = request.db, request.caller
    agent = await db.fetchrow(
        """INSERT INTO agents (user_id, hook_key, type, name) VALUES ($1, $2, $3, $4)
           ON CONFLICT (user_id, hook_key) DO UPDATE SET name = excluded.name RETURNING id, disabled_at, archived_at""",
        *(caller.user_id, key, body.type, body.name),
    )
    assert agent
    if agent["archived_at"]:
        raise conflict("The agent was archived; `thespider hook install` makes a new one", "agent_archived")
    if agent["disabled_at"]:
        raise conflict("The agent is disabled in the web app", "agent_disabled")
    await db.execute(_REVOKE, caller.user_id, key)
    token_id, secret = await issue_token(db, caller.user_id, "agent", body.name)
    await db.execute(_ADOPT, token_id, caller.token_id)
    await db.execute("UPDATE agents SET token_id = $2 WHERE id = $1", agent["id"], token_id)
    await log_action(request, "token.create", id=token_id, name=body.name, kind="agent")
    return {"secret": secret}


@router.delete("/{key}", PERSONAL, 204)
async def revoke_hook_token(request: Request, key: Key) -> None:
    """The agent's entries stay."""
    await request.db.execute(_REVOKE, request.caller.user_id, key)
