"""The instance's one GitHub App and its installations, as they are stored."""

import base64
import hmac
import logging
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from typing_extensions import TypedDict

from thespider.server.db.pool import Db, row, rows
from thespider.server.settings import Settings

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

log = logging.getLogger("thespider")


Id = Annotated[int, msgspec.Meta(ge=1, le=2**63 - 1)]


class Account(msgspec.Struct, frozen=True):
    id: Id
    login: str
    type: str = "User"


class App(msgspec.Struct, frozen=True):
    """As GitHub hands it over at the end of the manifest flow."""

    id: Id
    slug: str
    owner: Account
    client_id: str
    client_secret: str
    webhook_secret: str
    pem: str


class AppSummary(TypedDict):
    appId: int
    slug: str
    ownerLogin: str
    createdAt: str


class Installation(TypedDict):
    installationId: int
    accountLogin: str
    accountType: Literal["User", "Organization"]
    suspended: bool


def _cipher(settings: Settings) -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(hmac.digest(settings.secret_key.encode(), b"github app", "sha256")))


async def register(db: Db, settings: Settings, app: App) -> None:
    await db.execute("LOCK github_app")
    await forget(db)
    await db.execute(
        "INSERT INTO github_app (app_id, slug, owner_login, sealed) VALUES ($1, $2, $3, $4)",
        *(app.id, app.slug, app.owner.login, _cipher(settings).encrypt(msgspec.json.encode(app))),
    )


async def forget(db: Db) -> None:
    await db.execute("DELETE FROM github_app; DELETE FROM github_installations")


async def usable_app(db: Db, settings: Settings) -> App | None:
    if (sealed := await db.fetchval("SELECT sealed FROM github_app")) is None:
        return None
    from cryptography.fernet import InvalidToken

    try:
        return msgspec.json.decode(_cipher(settings).decrypt(sealed), type=App)
    except InvalidToken:
        log.warning("the GitHub App was stored under another secret key; restore that key or register the App again")
        return None


async def app_summary(db: Db) -> AppSummary | None:
    query = 'SELECT app_id "appId", slug, owner_login "ownerLogin", iso(created_at) "createdAt" FROM github_app'
    summary: AppSummary | None = row(await db.fetchrow(query))
    return summary


async def installations(db: Db) -> list[Installation]:
    query = """SELECT id "installationId", account_login "accountLogin", account_type "accountType", suspended
               FROM github_installations ORDER BY lower(account_login) COLLATE "C", id"""
    return rows(await db.fetch(query))


async def note_installation(db: Db, action: str, installation_id: int, account: Account) -> None:
    if action == "deleted":
        await db.execute("DELETE FROM github_installations WHERE id = $1", installation_id)
    elif action in ("created", "suspend", "unsuspend"):
        kind = "Organization" if account.type == "Organization" else "User"
        await db.execute(
            """INSERT INTO github_installations VALUES ($1, $2, $3, $4)
               ON CONFLICT (id) DO UPDATE SET account_login = $2, account_type = $3, suspended = $4""",
            *(installation_id, account.login, kind, action == "suspend"),
        )
