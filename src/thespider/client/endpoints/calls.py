"""Accounting for paid calls of a model outside any slice."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thespider.client.endpoints.base import Subject, project_path

if TYPE_CHECKING:
    from thespider.schemas.calls import NewCall
    from thespider.schemas.claims import SliceResult


class Calls(Subject):
    def begin(self, project_id: int, call: NewCall) -> int:
        """Reserve the call's estimate, and return the id of its attempt."""
        return self._transport.post(project_path(project_id, "/calls"), call, timeout=30)["attempt_id"]

    def end(self, project_id: int, attempt_id: int, result: SliceResult) -> None:
        """Record what the call used."""
        self._transport.call("PUT", project_path(project_id, f"/calls/{attempt_id}"), result, timeout=10)
