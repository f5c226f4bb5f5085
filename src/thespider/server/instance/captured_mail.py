"""The mail that a development server keeps instead of sending."""

import msgspec

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all


class CapturedMail(msgspec.Struct, frozen=True):
    recipient: str
    subject: str
    body: str


async def capture_mail(db: Db, recipient: str, subject: str, body: str) -> None:
    await db.execute("INSERT INTO captured_mail VALUES ($1, $2, $3)", recipient, subject, body)


async def list_latest_mail(db: Db) -> list[CapturedMail]:
    query = "SELECT recipient, subject, body FROM captured_mail ORDER BY expires_at DESC LIMIT 100"
    return await fetch_all(db, CapturedMail, query)
