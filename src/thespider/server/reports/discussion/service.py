"""Taking part in a discussion. Each change is announced to the participants' open pages."""

from thespider.schemas.discussions import Comment, Discussion, Reaction
from thespider.schemas.ledger import Emoji
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, not_found
from thespider.server.live.events import notify_users
from thespider.server.reports.discussion import queries
from thespider.server.reports.discussion.queries import Thread


async def read_discussion(db: Db, thread: Thread) -> Discussion:
    return {
        "shared": thread.is_shared,
        "reactions": await queries.list_reactions(db, thread),
        "comments": await queries.list_comments(db, thread),
    }


async def get_writable_thread(db: Db, version_id: str, user_id: str) -> Thread:
    """Return the version's thread, or raise if the user may not add to it."""
    thread = await queries.get_thread(db, version_id, user_id)
    if not thread.is_joined:
        raise not_found("Report")
    if not thread.is_shared:
        raise bad_request("Send this version of the report to someone before discussing it")
    return thread


async def add_comment(db: Db, thread: Thread, author_name: str, body: str) -> Comment:
    comment_id = await queries.insert_comment(db, thread, author_name, body)
    await notify_users(db, set(thread.participants) - {thread.viewer_id}, "message")
    await _notify_participants(db, thread)
    return await queries.get_comment(db, thread, comment_id)


async def edit_comment(db: Db, thread: Thread, comment_id: str, body: str) -> Comment:
    await queries.update_comment(db, comment_id, body)
    await _notify_participants(db, thread)
    return await queries.get_comment(db, thread, comment_id)


async def delete_comment(db: Db, thread: Thread, comment_id: str) -> None:
    await queries.delete_comment(db, comment_id)
    await _notify_participants(db, thread)


async def toggle_reaction(db: Db, thread: Thread, emoji: Emoji, comment_id: str | None = None) -> list[Reaction]:
    """Add or take back the viewer's reaction to a comment or to the version, and return all of its reactions."""
    await queries.toggle_reaction(db, thread, emoji, comment_id)
    await _notify_participants(db, thread)
    return await queries.list_reactions(db, thread, comment_id)


async def _notify_participants(db: Db, thread: Thread) -> None:
    await notify_users(db, thread.participants, "report-discussion", id=thread.version_id)
