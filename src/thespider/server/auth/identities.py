"""The ways in that are linked to an account: its password, and its accounts with providers."""

from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.providers import Identity, Provider
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, act_as
from thespider.server.db.rows import fetch_all, fetch_column, fetch_value
from thespider.server.errors import bad_request, conflict


class LinkedAccount(TypedDict):
    id: str
    accountId: str
    providerId: str
    userId: str
    scopes: list[str]
    createdAt: str
    updatedAt: str


async def list_linked_accounts(db: Db, user_id: str) -> list[LinkedAccount]:
    query = """
        SELECT id, account_id AS "accountId", provider AS "providerId", user_id AS "userId", scopes,
               iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt"
        FROM identities WHERE user_id = $1 ORDER BY created_at, provider"""
    return await fetch_all(db, LinkedAccount, query, user_id)


async def find_linked_user_id(db: Db, provider: Provider, identity: Identity) -> str | None:
    query = "SELECT identity_holder($1, $2, $3)"
    return await fetch_value(db, str | None, query, provider.name, provider.issuer, identity.account_id)


async def link_identity(context: RequestContext, user_id: str, provider: Provider, identity: Identity) -> None:
    """Let that identity open the user's account. From here on the transaction acts for that user."""
    db = context.db
    await act_as(db, user_id)
    query = """
        INSERT INTO identities (user_id, provider, issuer, account_id, scopes) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT DO NOTHING RETURNING true"""
    is_new = await fetch_value(
        db, bool | None, query, user_id, provider.name, provider.issuer, identity.account_id, provider.scopes
    )
    if is_new:
        await log_action_by(context, user_id, "identity.link", provider=provider.name, accountId=identity.account_id)
    elif await find_linked_user_id(db, provider, identity) != user_id:
        raise conflict("One of the two accounts is already linked to another", "already_linked")


async def unlink_identity(context: RequestContext, provider_name: str) -> None:
    """Remove one of the caller's ways in, unless it is their last."""
    db = context.db
    user_id = context.caller.user_id
    query = "SELECT provider FROM identities WHERE user_id = $1 ORDER BY id FOR UPDATE"
    linked = set(await fetch_column(db, str, query, user_id))
    if provider_name not in linked:
        raise bad_request(f"No {provider_name} account is linked", "ACCOUNT_NOT_FOUND")
    if len(linked) == 1:
        raise bad_request("This is your only way to sign in", "FAILED_TO_UNLINK_LAST_ACCOUNT")
    await db.execute("DELETE FROM identities WHERE user_id = $1 AND provider = $2", user_id, provider_name)
    await log_action(context, "identity.unlink", provider=provider_name)
