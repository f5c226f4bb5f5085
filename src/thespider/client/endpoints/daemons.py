"""What daemons tell the server and ask of it, beside claims."""

from __future__ import annotations

import msgspec

from thespider.client.endpoints.base import Subject, project_path
from thespider.schemas.daemons import CampaignBrief, Presence, ServedModel


class Daemons(Subject):
    def announce(self, presence: Presence) -> None:
        """Say what this daemon can work on."""
        self._transport.post("/v1/presence", presence, timeout=10)

    def served_models(self, project_id: int) -> list[ServedModel]:
        """List the models that daemons have offered for a project."""
        return msgspec.convert(self._transport.get(project_path(project_id, "/fleet")), list[ServedModel])

    def brief(self, project_id: int, campaign_id: int) -> CampaignBrief:
        """Get what is needed to make a campaign's snapshots and prompts again."""
        return msgspec.convert(
            self._transport.get(project_path(project_id, f"/campaigns/{campaign_id}/brief")), CampaignBrief
        )
