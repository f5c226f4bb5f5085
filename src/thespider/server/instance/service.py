"""Changing the instance's settings."""

from thespider.server.audit_log.service import log_action
from thespider.server.auth.providers import PROVIDERS, find_provider
from thespider.server.context import RequestContext
from thespider.server.errors import bad_request
from thespider.server.instance.queries import Mail, load_mail_settings, update_instance
from thespider.server.instance.schemas import MailChanges
from thespider.server.instance.smtp import SMTP_ADVICE, can_send_mail
from thespider.server.validation import Body


async def change_settings(context: RequestContext, body: Body) -> None:
    """Store the fields that the body has. Only a provider that is configured can be switched on."""
    changes = body.model_dump(exclude_unset=True)
    for provider in PROVIDERS:
        if changes.get(f"{provider}_enabled") and not find_provider(provider):
            issuer = ", and THESPIDER_OIDC_ISSUER" if provider == "oidc" else ""
            raise bad_request(f"Start the server with THESPIDER_{provider.upper()}_CLIENT_ID and _SECRET{issuer}")
    await update_instance(context.db, changes)
    await log_action(context, "instance.change", **body.given())


async def change_mail_settings(context: RequestContext, body: MailChanges) -> Mail:
    settings = context.services.settings
    if body.email_enabled and not can_send_mail(settings):
        raise bad_request(f"emailEnabled: mail needs an SMTP server; {SMTP_ADVICE}")
    await change_settings(context, body)
    mail = await load_mail_settings(context.db, settings)  # the sender may have been stored earlier
    if mail["emailEnabled"] and not mail["emailFromAddress"]:
        raise bad_request("emailFromAddress: mail needs a sender's address")
    return mail
