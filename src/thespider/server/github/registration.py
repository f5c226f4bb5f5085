"""Storing the instance's one GitHub App, encrypted, and following its installations."""

import base64
import hmac
import logging
from typing import TYPE_CHECKING

import msgspec

from thespider.server.db.pool import Db
from thespider.server.github import queries
from thespider.server.github.payloads import App, InstallationEvent
from thespider.server.settings import Settings

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

log = logging.getLogger("thespider")


def _cipher(settings: Settings) -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(hmac.digest(settings.secret_key.encode(), b"github app", "sha256")))


async def save_app(db: Db, settings: Settings, app: App) -> None:
    await queries.replace_app(db, app, _cipher(settings).encrypt(msgspec.json.encode(app)))


async def load_app(db: Db, settings: Settings) -> App | None:
    """Return the App, or None if there is none or it cannot be decrypted."""
    sealed = await queries.get_sealed_app(db)
    if sealed is None:
        return None
    from cryptography.fernet import InvalidToken

    try:
        return msgspec.json.decode(_cipher(settings).decrypt(sealed), type=App)
    except InvalidToken:
        log.warning("the GitHub App was stored under another secret key; restore that key or register the App again")
        return None


async def apply_installation_event(db: Db, event: InstallationEvent) -> None:
    if event.action == "deleted":
        await queries.delete_installation(db, event.installation.id)
    elif event.action in ("created", "suspend", "unsuspend"):
        await queries.save_installation(db, event.installation, suspended=event.action == "suspend")
