"""The local account, for whoever can read the key in the server's home. Loopback alone proves nothing."""

import hmac
import uuid
from dataclasses import dataclass

from typing_extensions import TypedDict

from thespider.server.accounts.tokens import issue_token
from thespider.server.db.pool import act_as
from thespider.server.http.access import PUBLIC
from thespider.server.http.call import Call
from thespider.server.http.errors import forbidden
from thespider.server.http.router import Router
from thespider.wire.reports import Name

router = Router("/v1")

LOCAL_EMAIL = "admin@thespider.localhost"


@dataclass
class LocalKey:
    key: str
    name: Name


class LocalAccount(TypedDict):
    token: str


@router.post("/local-account", PUBLIC, 201)
async def open_local_account(call: Call, body: LocalKey) -> LocalAccount:
    """A token with every scope for this instance's local admin, who is created with a workspace on first use."""
    key = call.services.settings.local_key
    if not key or not hmac.compare_digest(key.encode(), body.key.encode()):
        raise forbidden("This is not your local server")
    db = call.db
    user_id = await db.fetchval(
        """INSERT INTO users (name, email, is_admin) VALUES ($1, $2, true)
           ON CONFLICT (email) DO UPDATE SET is_admin = true, disabled = false RETURNING id""",
        *(body.name[:100], LOCAL_EMAIL),
    )
    workspace_id = str(uuid.uuid4())
    await act_as(db, user_id, [workspace_id])
    await db.execute(
        """WITH created AS (
               INSERT INTO workspaces (id, slug, name) VALUES ($1, 'local', 'Local')
               ON CONFLICT DO NOTHING RETURNING id)
           INSERT INTO members (workspace_id, user_id, role) SELECT id, $2, 'owner' FROM created""",
        *(workspace_id, user_id),
    )
    _, secret = await issue_token(db, user_id, "personal", "This computer", scopes=("read", "write", "admin"))
    return {"token": secret}
