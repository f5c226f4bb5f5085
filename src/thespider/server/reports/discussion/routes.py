"""Discussing a version of a report."""

from typing import Annotated

from fastapi import Depends

from thespider.schemas.discussions import Comment, Discussion, Reaction
from thespider.schemas.ledger import Emoji
from thespider.server.errors import not_found
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.discussion import queries, service
from thespider.server.reports.discussion.queries import Thread
from thespider.server.validation import Body, length

router = Router("/api/v1/report-contents/{version_id}")


class CommentText(Body):
    body: Annotated[str, length(1, 10_000)]


class Toggle(Body):
    emoji: Emoji


async def _get_writable_thread(request: Request, version_id: str) -> Thread:
    return await service.get_writable_thread(request.db, version_id, request.caller.user_id)


WritableThread = Annotated[Thread, Depends(_get_writable_thread)]


async def _get_comment(request: Request, thread: WritableThread, comment_id: str) -> Comment:
    return await queries.get_comment(request.db, thread, comment_id)


AnyComment = Annotated[Comment, Depends(_get_comment)]


async def _get_own_comment(comment: AnyComment) -> Comment:
    if not comment["editable"]:
        raise not_found("Comment")
    return comment


OwnComment = Annotated[Comment, Depends(_get_own_comment)]


@router.get("/discussion", READ)
async def get_discussion(request: Request, version_id: str) -> Discussion:
    thread = await queries.get_thread(request.db, version_id, request.caller.user_id)
    return await service.read_discussion(request.db, thread)


@router.put("/reactions", WRITE)
async def toggle_reaction(request: Request, thread: WritableThread, body: Toggle) -> list[Reaction]:
    return await service.toggle_reaction(request.db, thread, body.emoji)


@router.post("/comments", WRITE, 201)
async def add_comment(request: Request, thread: WritableThread, body: CommentText) -> Comment:
    return await service.add_comment(request.db, thread, request.caller.name, body.body)


@router.patch("/comments/{comment_id}", WRITE)
async def edit_comment(request: Request, thread: WritableThread, comment: OwnComment, body: CommentText) -> Comment:
    return await service.edit_comment(request.db, thread, comment["id"], body.body)


@router.delete("/comments/{comment_id}", WRITE, 204)
async def delete_comment(request: Request, thread: WritableThread, comment: OwnComment) -> None:
    await service.delete_comment(request.db, thread, comment["id"])


@router.put("/comments/{comment_id}/reactions", WRITE)
async def toggle_comment_reaction(
    request: Request, thread: WritableThread, comment: AnyComment, body: Toggle
) -> list[Reaction]:
    return await service.toggle_reaction(request.db, thread, body.emoji, comment["id"])
