"""A report's comments and reactions as `/api/v1` answers them."""

from typing_extensions import TypedDict

from thespider.schemas.ledger import Emoji


class Reaction(TypedDict):
    emoji: Emoji
    count: int
    reactedByMe: bool
    userNames: list[str]


class Comment(TypedDict):
    id: str
    reportContentId: str
    authorUserId: str | None
    authorName: str
    authorImageUrl: str | None
    body: str
    createdAt: str
    updatedAt: str
    editable: bool
    reactions: list[Reaction]


class Discussion(TypedDict):
    shared: bool
    reactions: list[Reaction]
    comments: list[Comment]
