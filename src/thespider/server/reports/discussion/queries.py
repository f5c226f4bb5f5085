"""The SQL of the comments and reactions on one version of a report."""

from typing import get_args

import msgspec

from thespider.schemas.discussions import Comment, Reaction
from thespider.schemas.ledger import Emoji
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional, fetch_value
from thespider.server.errors import not_found
from thespider.server.reports.inbox.queries import IS_UNREAD

# Row-level security shows a version to the report's readers and to its recipients.
_THREAD = """
SELECT id AS version_id, $2::text AS viewer_id, participants(id) AS participants,
       EXISTS (SELECT FROM deliveries WHERE version_id = v.id)
       OR EXISTS (SELECT FROM report_comments WHERE version_id = v.id)
       OR EXISTS (SELECT FROM report_reactions WHERE version_id = v.id) AS is_shared
FROM report_versions v WHERE id = $1
"""
_REACTIONS = """
SELECT comment_id, emoji, count(*), bool_or(user_id = $2) AS is_viewers,
       array_agg(u.name ORDER BY r.created_at) AS user_names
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
_TOGGLE_REACTION = """
WITH removed AS (
    DELETE FROM report_reactions
    WHERE version_id = $1 AND comment_id IS NOT DISTINCT FROM $2 AND user_id = $3 AND emoji = $4
    RETURNING 1)
INSERT INTO report_reactions SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM removed)
ON CONFLICT DO NOTHING
"""


class Thread(msgspec.Struct, frozen=True):
    """The discussion of one version, as one user sees it."""

    version_id: str
    viewer_id: str
    participants: list[str]
    is_shared: bool

    @property
    def is_joined(self) -> bool:
        return self.viewer_id in self.participants


class _ReactionGroup(msgspec.Struct):
    comment_id: str | None
    emoji: Emoji
    count: int
    is_viewers: bool
    user_names: list[str]


async def get_thread(db: Db, version_id: str, viewer_id: str) -> Thread:
    thread = await fetch_optional(db, Thread, _THREAD, version_id, viewer_id)
    if thread is None:
        raise not_found("Report")
    return thread


async def list_reactions(db: Db, thread: Thread, comment_id: str | None = None) -> list[Reaction]:
    """Return the reactions to a comment or, without one, to the version itself."""
    by_comment = await _group_reactions(db, thread)
    return by_comment.get(comment_id, [])


async def _group_reactions(db: Db, thread: Thread) -> dict[str | None, list[Reaction]]:
    by_comment: dict[str | None, list[Reaction]] = {}
    for group in await fetch_all(db, _ReactionGroup, _REACTIONS, thread.version_id, thread.viewer_id, get_args(Emoji)):
        reaction = Reaction(
            emoji=group.emoji, count=group.count, reactedByMe=group.is_viewers, userNames=group.user_names
        )
        by_comment.setdefault(group.comment_id, []).append(reaction)
    return by_comment


async def list_comments(db: Db, thread: Thread, only_id: str | None = None) -> list[Comment]:
    reactions = await _group_reactions(db, thread)
    comments = await fetch_all(db, Comment, _COMMENTS, thread.version_id, thread.viewer_id, only_id)
    for comment in comments:
        comment["reactions"] = reactions.get(comment["id"], [])
    return comments


async def get_comment(db: Db, thread: Thread, comment_id: str) -> Comment:
    comments = await list_comments(db, thread, only_id=comment_id)
    if not comments:
        raise not_found("Comment")
    return comments[0]


async def insert_comment(db: Db, thread: Thread, author_name: str, body: str) -> str:
    """Store the viewer's comment, make the version unread in the other participants' inboxes, and return its id."""
    query = "INSERT INTO report_comments (version_id, user_id, author_name, body) VALUES ($1, $2, $3, $4) RETURNING id"
    comment_id = await fetch_value(db, str, query, thread.version_id, thread.viewer_id, author_name, body)
    await db.execute("SELECT announce_comment($1)", thread.version_id)
    return comment_id


async def update_comment(db: Db, comment_id: str, body: str) -> None:
    await db.execute("UPDATE report_comments SET body = $2, updated_at = now() WHERE id = $1", comment_id, body)


async def delete_comment(db: Db, comment_id: str) -> None:
    await db.execute("DELETE FROM report_comments WHERE id = $1", comment_id)


async def toggle_reaction(db: Db, thread: Thread, emoji: Emoji, comment_id: str | None) -> None:
    await db.execute(_TOGGLE_REACTION, thread.version_id, comment_id, thread.viewer_id, emoji)


async def find_unread_delivery_id(db: Db, thread: Thread) -> str | None:
    """Return the id of the viewer's message that a comment has made unread."""
    query = f"""
        SELECT id FROM deliveries
        WHERE version_id = $1 AND user_id = $2 AND commented_at IS NOT NULL AND {IS_UNREAD}"""
    return await fetch_value(db, str | None, query, thread.version_id, thread.viewer_id)
