"""Sent and received reports as `/api/v1` answers them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from thespider.schemas.ledger import Day

Folder = Literal["inbox", "sent", "starred", "archive", "trash"]
MailScope = Literal["received", "sent"]


class Recipient(TypedDict):
    id: str
    name: str
    email: str
    imageUrl: str | None


class MailItem(TypedDict):
    id: str
    scope: MailScope
    batchId: str
    reportContentId: str
    senderName: str
    senderEmail: str
    senderImageUrl: str | None
    reportName: str
    dateFrom: Day
    dateTo: Day
    message: str | None
    readAt: str | None  # null again once someone else comments
    commentedAt: str | None  # when someone else last did
    createdAt: str
    starred: bool
    archived: bool
    trashed: bool
    recipientNames: list[str]
    recipientImageUrls: list[str | None]
    recipientCount: int


class MailCounts(TypedDict):
    inbox: int
    unread: int
    starred: int
    sent: int
    archive: int
    trash: int


class OpenedMail(MailItem):
    renderedMarkdown: str
    recipients: NotRequired[list[Recipient]]


class Delivered(TypedDict):
    delivered: int


class Send(TypedDict):
    id: str
    createdAt: str
    message: str | None
    version: int
    reportContentId: str
    deliveryId: str | None  # under /inbox, it has that version's text
    recipientNames: list[str]
    recipientCount: int
    readCount: int
