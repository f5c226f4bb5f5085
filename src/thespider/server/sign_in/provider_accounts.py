"""Which account a provider's identity opens, and who gets a new one."""

from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.identities import find_linked_user_id, link_identity
from thespider.server.auth.providers import Identity, Provider
from thespider.server.context import RequestContext
from thespider.server.db.updates import update_row
from thespider.server.errors import forbidden
from thespider.server.instance.queries import list_allowed_domains, update_instance
from thespider.server.sign_in.setup import create_first_user
from thespider.server.users.invitations import join_by_invitation
from thespider.server.users.queries import MAX_NAME, create_user, find_user_id, refuse_local_address
from thespider.server.validation import is_email


async def find_or_create_user(
    context: RequestContext, provider: Provider, identity: Identity, *, may_set_up: bool, accept_language: str | None
) -> str:
    """Return the identity's user; else the one with its verified address; else a new one, if that address may join."""
    if user_id := await find_linked_user_id(context.db, provider, identity):
        return user_id
    if not (identity.email and is_email(identity.email)):
        raise forbidden("The provider has not verified this address", "email_not_verified")
    email = identity.email.lower()
    refuse_local_address(email)
    user_id = await find_user_id(context.db, email)
    if user_id is None:
        name = (identity.name or email.partition("@")[0])[:MAX_NAME]
        if may_set_up:
            user_id = await _set_up_instance(context, provider, name, email, accept_language)
        if user_id is None:
            user_id = await join_by_invitation(context, email, name)
        if user_id is None:
            user_id = await _join_by_domain(context, provider, identity, name, email)
        if identity.picture and identity.picture.startswith("https://"):
            await update_row(context.db, "users", "id", user_id, {"image_url": identity.picture})
    await link_identity(context, user_id, provider, identity)
    return user_id


async def _set_up_instance(
    context: RequestContext, provider: Provider, name: str, email: str, accept_language: str | None
) -> str | None:
    """Create the first user and return their id, or return None if there is one already."""
    user_id = await create_first_user(context, name, email, accept_language, verified=True)
    if user_id:
        # Whoever set the instance up through this provider has no other way back in.
        await update_instance(context.db, {f"{provider.name}_enabled": True})
    return user_id


async def _join_by_domain(
    context: RequestContext, provider: Provider, identity: Identity, name: str, email: str
) -> str:
    """Create a user whose domain needs no invitation, and return their id."""
    domain = email.partition("@")[2]
    if not identity.is_managed or domain not in await list_allowed_domains(context.db, provider.name):
        raise forbidden("This address has no account and no invitation", "signup_disabled")
    user_id = await create_user(context.db, name, email, is_admin=False, verified=True)
    await log_action_by(context, user_id, "user.join", domain=domain)
    return user_id
