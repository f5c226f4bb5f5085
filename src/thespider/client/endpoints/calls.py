"""Accounting for paid calls of a model outside any slice."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from thespider.client.endpoints.base import Subject, project_path
from thespider.schemas.calls import BegunCall, NewCall

if TYPE_CHECKING:
    from thespider.schemas.claims import SliceResult


class Calls(Subject):
    def begin(self, project_id: int, call: NewCall) -> BegunCall:
        """Begin the call's attempt."""
        return msgspec.convert(self._transport.post(project_path(project_id, "/calls"), call, timeout=30), BegunCall)

    def end(self, project_id: int, attempt_id: int, result: SliceResult) -> None:
        """Record what the call used."""
        self._transport.call("PUT", project_path(project_id, f"/calls/{attempt_id}"), result, timeout=10)
