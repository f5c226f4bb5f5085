"""The comments and reactions on one version of a report."""

from dataclasses import dataclass
from typing import get_args

from thespider.schemas.discussions import Comment, Reaction
from thespider.schemas.ledger import Emoji
from thespider.server.db.pool import Db, rows
from thespider.server.errors import not_found
from thespider.server.live.events import notify_users
from thespider.server.reports.inbox.queries import IS_UNREAD

# Row-level security shows a version to the report's readers and to its recipients.
_THREAD = """
SELECT participants(id), EXISTS (SELECT FROM deliveries WHERE version_id = v.id)
       OR EXISTS (SELECT FROM report_comments WHERE version_id = v.id)
       OR EXISTS (SELECT FROM report_reactions WHERE version_id = v.id)
FROM report_versions v WHERE id = $1
"""
_REACTIONS = """
SELECT comment_id, emoji, count(*), bool_or(user_id = $2) AS "reactedByMe",
       array_agg(u.name ORDER BY r.created_at) AS "userNames"
FROM report_reactions r JOIN users u ON u.id = r.user_id WHERE version_id = $1
GROUP BY comment_id, emoji ORDER BY array_position($3::text[], emoji)
"""
_COMMENTS = """
SELECT c.id, version_id AS "reportContentId", user_id AS "authorUserId", coalesce(u.name, author_name) AS "authorName",
       u.image_url AS "authorImageUrl", body, iso(c.created_at) AS "createdAt", iso(c.updated_at) AS "updatedAt",
       user_id IS NOT DISTINCT FROM $2 AS editable
FROM report_comments c LEFT JOIN users u ON u.id = c.user_id
WHERE version_id = $1 AND c.id = coalesce($3, c.id) ORDER BY c.created_at
"""


@dataclass(frozen=True)
class Thread:
    db: Db
    version_id: str
    user_id: str  # who is looking
    participants: list[str]
    shared: bool

    @classmethod
    async def open(cls, db: Db, version_id: str, user_id: str) -> "Thread":
        found = await db.fetchrow(_THREAD, version_id)
        if found is None:
            raise not_found("Report")
        return cls(db, version_id, user_id, *found)

    async def reactions(self) -> dict[str | None, list[Reaction]]:
        """By comment; those to the version itself are under None."""
        by_comment: dict[str | None, list[Reaction]] = {}
        for reaction in rows(await self.db.fetch(_REACTIONS, self.version_id, self.user_id, get_args(Emoji))):
            by_comment.setdefault(reaction.pop("comment_id"), []).append(reaction)
        return by_comment

    async def comments(self, only_id: str | None = None) -> list[Comment]:
        reactions = await self.reactions()
        found = rows(await self.db.fetch(_COMMENTS, self.version_id, self.user_id, only_id))
        return [comment | {"reactions": reactions.get(comment["id"], [])} for comment in found]

    async def comment(self, comment_id: str) -> Comment:
        for found in await self.comments(comment_id):
            return found
        raise not_found("Comment")

    async def add_comment(self, author_name: str, body: str) -> Comment:
        """Stores the comment, and makes the version unread in the other participants' inboxes."""
        comment_id = await self.db.fetchval(
            "INSERT INTO report_comments (version_id, user_id, author_name, body) VALUES ($1, $2, $3, $4) RETURNING id",
            *(self.version_id, self.user_id, author_name, body),
        )
        await self.db.execute("SELECT announce_comment($1)", self.version_id)
        await notify_users(self.db, set(self.participants) - {self.user_id}, "message")
        await self.announce()
        return await self.comment(comment_id)

    async def unread_delivery_id(self) -> str | None:
        """Finds the viewer's message that a comment has made unread."""
        query = f"""SELECT id FROM deliveries
                    WHERE version_id = $1 AND user_id = $2 AND commented_at IS NOT NULL AND {IS_UNREAD}"""
        delivery_id: str | None = await self.db.fetchval(query, self.version_id, self.user_id)
        return delivery_id

    async def toggle(self, emoji: Emoji, comment_id: str | None = None) -> list[Reaction]:
        await self.db.execute(
            """WITH removed AS (
                   DELETE FROM report_reactions
                   WHERE version_id = $1 AND comment_id IS NOT DISTINCT FROM $2 AND user_id = $3 AND emoji = $4
                   RETURNING 1)
               INSERT INTO report_reactions SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM removed)
               ON CONFLICT DO NOTHING""",
            *(self.version_id, comment_id, self.user_id, emoji),
        )
        await self.announce()
        return (await self.reactions()).get(comment_id, [])

    async def announce(self) -> None:
        await notify_users(self.db, self.participants, "report-discussion", id=self.version_id)
