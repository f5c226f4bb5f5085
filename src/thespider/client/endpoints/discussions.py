"""Comments and reactions on one version of a report. `version_id` is its `reportContentId`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thespider.client.endpoints.base import Subject, ledger_path

if TYPE_CHECKING:
    from thespider.schemas.discussions import Comment, Discussion, Reaction
    from thespider.schemas.ledger import Emoji


class Discussions(Subject):
    def get(self, version_id: str) -> Discussion:
        return self._transport.get(ledger_path("report-contents/{}/discussion", version_id))

    def add_comment(self, version_id: str, text: str) -> Comment:
        return self._transport.post(ledger_path("report-contents/{}/comments", version_id), {"body": text})

    def edit_comment(self, version_id: str, comment_id: str, text: str) -> Comment:
        path = ledger_path("report-contents/{}/comments/{}", version_id, comment_id)
        return self._transport.call("PATCH", path, {"body": text})

    def delete_comment(self, version_id: str, comment_id: str) -> None:
        self._transport.call("DELETE", ledger_path("report-contents/{}/comments/{}", version_id, comment_id))

    def toggle_reaction(self, version_id: str, comment_id: str | None, emoji: Emoji) -> list[Reaction]:
        """Add the user's reaction or take it back, on a comment or else on the report."""
        if comment_id:
            path = ledger_path("report-contents/{}/comments/{}/reactions", version_id, comment_id)
        else:
            path = ledger_path("report-contents/{}/reactions", version_id)
        return self._transport.call("PUT", path, {"emoji": emoji})
