"""Searching the ledger."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thespider.client.endpoints.base import Subject, ledger_path

if TYPE_CHECKING:
    from thespider.schemas.search import Found


class Search(Subject):
    def find(self, words: str, *, limit: int | None = None, offset: int | None = None) -> Found:
        """Find the entries and reports that have all the words. An older server lists no received reports."""
        return self._transport.get(ledger_path("search"), {"q": words, "limit": limit, "offset": offset})
