"""Reading and using invitations."""

from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action_by
from thespider.server.caller import digest
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, rows
from thespider.server.errors import not_found
from thespider.server.users.queries import create_user


class Invitation(TypedDict):
    id: str
    email: str
    grantAdmin: bool
    grantTemplateAuthor: bool
    expiresAt: str
    acceptedAt: str | None  # always null, since an accepted invitation is gone
    createdAt: str


INVITATION = """id, email, grant_admin AS "grantAdmin", grant_template_author AS "grantTemplateAuthor",
                iso(expires_at) AS "expiresAt", NULL AS "acceptedAt", iso(created_at) AS "createdAt" """


async def list_pending_invitations(db: Db) -> list[Invitation]:
    return rows(await db.fetch(f"SELECT {INVITATION} FROM invitations WHERE expires_at > now() ORDER BY created_at"))


async def get_invited_email(db: Db, secret: str) -> str:
    query = "SELECT email FROM invitations WHERE digest = $1 AND expires_at > now() FOR UPDATE"
    if email := await db.fetchval(query, digest(secret)):
        return str(email)
    raise not_found("Invitation")


async def join_by_invitation(context: RequestContext, email: str, name: str) -> str | None:
    """The id of a new user with the invitation's grants, or None if that address has no invitation."""
    grants = await context.db.fetchrow(
        """DELETE FROM invitations WHERE email = $1 AND expires_at > now()
           RETURNING grant_admin AS is_admin, grant_template_author AS can_manage_templates""",
        email,
    )
    if grants is None:
        return None
    user_id = await create_user(context.db, name, email, verified=True, **dict(grants.items()))
    await log_action_by(context, user_id, "invitation.accept", isAdmin=grants["is_admin"])
    return user_id
