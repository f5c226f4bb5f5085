"""Search results as `/api/v1` answers them."""

from typing_extensions import TypedDict

from thespider.schemas.entries import Entry


class FoundReport(TypedDict):
    id: str
    name: str


class ReceivedReport(TypedDict):
    id: str  # of the message in the caller's mailbox
    name: str
    senderName: str


class Found(TypedDict):
    workEntries: list[Entry]
    reports: list[FoundReport]
    receivedReports: list[ReceivedReport]
