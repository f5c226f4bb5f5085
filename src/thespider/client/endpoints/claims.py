"""A worker's requests: taking slices, keeping their leases and handing in results."""

from __future__ import annotations

import msgspec

from thespider.client.endpoints.base import Subject, project_path
from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, SliceResult


class Claims(Subject):
    def take(self, request: ClaimRequest) -> list[Claim]:
        """Lease slices that are waiting."""
        return msgspec.convert(self._transport.post("/v1/claims", request, timeout=30), list[Claim])

    def renew(self, heartbeat: Heartbeat) -> list[int]:
        """Extend leases, and return the attempts that have lost theirs."""
        return self._transport.post("/v1/heartbeats", heartbeat, timeout=10)["lost"]

    def send_result(self, project_id: int, attempt_id: int, result: SliceResult | msgspec.Raw) -> bool:
        """End an attempt, and return whether its result became the slice's. The result may be encoded already."""
        path = project_path(project_id, f"/attempts/{attempt_id}/result")
        return self._transport.call("PUT", path, result)["stored"]
