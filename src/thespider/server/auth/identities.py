"""Which account a provider's identity opens."""

from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.providers import Identity, Provider
from thespider.server.db.pool import Db, act_as, rows
from thespider.server.db.updates import update_row
from thespider.server.errors import conflict, forbidden
from thespider.server.http.request import Request
from thespider.server.instance.queries import allowed_domains
from thespider.server.sign_in.setup import create_first_user
from thespider.server.users.invitations import join_by_invitation
from thespider.server.users.queries import create_user, refuse_local_address
from thespider.server.validation import is_email


class LinkedAccount(TypedDict):
    id: str
    accountId: str
    providerId: str
    userId: str
    scopes: list[str]
    createdAt: str
    updatedAt: str


async def list_linked_accounts(db: Db, user_id: str) -> list[LinkedAccount]:
    return rows(
        await db.fetch(
            """SELECT id, account_id AS "accountId", provider AS "providerId", user_id AS "userId", scopes,
                      iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt"
               FROM identities WHERE user_id = $1 ORDER BY created_at, provider""",
            user_id,
        )
    )


async def _holder(db: Db, provider: Provider, identity: Identity) -> str | None:
    user_id: str | None = await db.fetchval(
        "SELECT identity_holder($1, $2, $3)", provider.name, provider.issuer, identity.account_id
    )
    return user_id


async def link_identity(request: Request, user_id: str, provider: Provider, identity: Identity) -> None:
    await act_as(request.db, user_id)
    if await request.db.fetchval(
        """INSERT INTO identities (user_id, provider, issuer, account_id, scopes) VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT DO NOTHING RETURNING true""",
        *(user_id, provider.name, provider.issuer, identity.account_id, provider.scopes),
    ):
        await log_action_by(request, user_id, "identity.link", provider=provider.name, accountId=identity.account_id)
    elif await _holder(request.db, provider, identity) != user_id:
        raise conflict("One of the two accounts is already linked to another", "already_linked")


async def user_for(request: Request, provider: Provider, identity: Identity, *, may_set_up: bool) -> str:
    """The identity's user; else the one with its verified address; else a new one, if that address is welcome."""
    if user_id := await _holder(request.db, provider, identity):
        return user_id
    if not (identity.email and is_email(identity.email)):
        raise forbidden("The provider has not verified this address", "email_not_verified")
    email = identity.email.lower()
    refuse_local_address(email)
    user_id = await request.db.fetchval("SELECT id FROM users WHERE email = $1", email)
    if user_id is None:
        user_id = await _admit(request, provider, identity, email, may_set_up)
        if identity.picture and identity.picture.startswith("https://"):
            await update_row(request.db, "users", "id", user_id, {"image_url": identity.picture})
    await link_identity(request, user_id, provider, identity)
    return user_id


async def _admit(request: Request, provider: Provider, identity: Identity, email: str, may_set_up: bool) -> str:
    mailbox, _, domain = email.partition("@")
    name = (identity.name or mailbox)[:100]
    if may_set_up and (user_id := await create_first_user(request, name, email, verified=True)):
        # Whoever set the instance up through this provider has no other way back in.
        await update_row(request.db, "instance", "only_row", True, {f"{provider.name}_enabled": True})
        return user_id
    if user_id := await join_by_invitation(request, email, name):
        return user_id
    if not identity.is_managed or domain not in await allowed_domains(request.db, provider.name):
        raise forbidden("This address has no account and no invitation", "signup_disabled")
    user_id = await create_user(request.db, name, email, is_admin=False, verified=True)
    await log_action_by(request, user_id, "user.join", domain=domain)
    return user_id
