"""Discussing a version of a report."""

from typing import Annotated

from fastapi import Depends

from thespider.schemas.discussions import Comment, Discussion, Reaction
from thespider.schemas.ledger import Emoji
from thespider.server.errors import bad_request, not_found
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.discussion.queries import Thread
from thespider.server.validation import Body, length

router = Router("/api/v1/report-contents/{version_id}")


class CommentText(Body):
    body: Annotated[str, length(1, 10_000)]


class Toggle(Body):
    emoji: Emoji


async def _joined(request: Request, version_id: str) -> Thread:
    thread = await Thread.open(request.db, version_id, request.caller.user_id)
    if thread.user_id not in thread.participants:
        raise not_found("Report")
    if not thread.shared:
        raise bad_request("Send this version of the report to someone before discussing it")
    return thread


Joined = Annotated[Thread, Depends(_joined)]


async def _named_comment(thread: Joined, comment_id: str) -> Comment:
    return await thread.comment(comment_id)


NamedComment = Annotated[Comment, Depends(_named_comment)]


async def _own_comment_id(comment: NamedComment) -> str:
    if not comment["editable"]:
        raise not_found("Comment")
    return comment["id"]


OwnCommentId = Annotated[str, Depends(_own_comment_id)]


@router.get("/discussion", READ)
async def get_discussion(request: Request, version_id: str) -> Discussion:
    thread = await Thread.open(request.db, version_id, request.caller.user_id)
    reactions = (await thread.reactions()).get(None, [])
    return {"shared": thread.shared, "reactions": reactions, "comments": await thread.comments()}


@router.put("/reactions", WRITE)
async def toggle_reaction(thread: Joined, body: Toggle) -> list[Reaction]:
    return await thread.toggle(body.emoji)


@router.post("/comments", WRITE, 201)
async def add_comment(request: Request, thread: Joined, body: CommentText) -> Comment:
    return await thread.add_comment(request.caller.name, body.body)


@router.patch("/comments/{comment_id}", WRITE)
async def edit_comment(request: Request, thread: Joined, own_id: OwnCommentId, body: CommentText) -> Comment:
    await request.db.execute(
        "UPDATE report_comments SET body = $2, updated_at = now() WHERE id = $1", own_id, body.body
    )
    await thread.announce()
    return await thread.comment(own_id)


@router.delete("/comments/{comment_id}", WRITE, 204)
async def delete_comment(request: Request, thread: Joined, own_id: OwnCommentId) -> None:
    await request.db.execute("DELETE FROM report_comments WHERE id = $1", own_id)
    await thread.announce()


@router.put("/comments/{comment_id}/reactions", WRITE)
async def toggle_comment_reaction(thread: Joined, comment: NamedComment, body: Toggle) -> list[Reaction]:
    return await thread.toggle(body.emoji, comment["id"])
