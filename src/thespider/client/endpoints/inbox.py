"""The reports that a user has received and sent."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict, Unpack

from thespider.client.endpoints.base import Subject, ledger_path

if TYPE_CHECKING:
    from thespider.schemas.inbox import Folder, MailCounts, MailItem, MailScope, OpenedMail


class Flags(TypedDict, total=False):
    starred: bool
    archived: bool
    trashed: bool


class Inbox(Subject):
    def get(self, message_id: str) -> OpenedMail:
        """Get a message with its report. It stays unread."""
        return self._transport.get(ledger_path("inbox/{}", message_id))

    def counts(self) -> MailCounts:
        return self._transport.get(ledger_path("inbox/counts"))

    def mark_read(self, message_id: str) -> None:
        self._transport.post(ledger_path("inbox/{}/read", message_id))

    def mark_unread(self, message_id: str) -> None:
        self._transport.post(ledger_path("inbox/{}/unread", message_id))

    def mark_all_read(self) -> None:
        self._transport.post(ledger_path("inbox/read-all"))

    def set_flags(self, scope: MailScope, target_id: str, **flags: Unpack[Flags]) -> None:
        """Set or clear flags of a received message, or of a batch that was sent."""
        self._transport.call("PATCH", ledger_path("inbox/flags"), {"scope": scope, "targetId": target_id, **flags})

    def list(self, folder: Folder, *, limit: int, offset: int) -> list[MailItem]:
        """List a folder's messages, newest first."""
        return self._transport.get(ledger_path("inbox"), {"folder": folder, "limit": limit, "offset": offset})
