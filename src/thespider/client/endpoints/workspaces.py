"""Workspaces, with their people and the ledger's view of their projects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from thespider.client.endpoints.base import Subject, ledger_path, without_none

if TYPE_CHECKING:
    from thespider.schemas.workspaces import Author, LedgerProject, Member, OwnWorkspace, Workspace


class Workspaces(Subject):
    def create(self, slug: str, name: str) -> Workspace:
        return self._transport.post(ledger_path("workspaces"), {"slug": slug, "name": name})

    def members(self, workspace_id: str) -> list[Member]:
        return self._transport.get(ledger_path("workspaces/{}/members", workspace_id))

    def authors(self, workspace_id: str) -> list[Author]:
        """List the members, and the former members who have work in the workspace."""
        return self._transport.get(ledger_path("workspaces/{}/authors", workspace_id))

    def projects(self, workspace_id: str) -> list[LedgerProject]:
        return self._transport.get(ledger_path("workspaces/{}/projects", workspace_id))

    def joined_project_ids(self, workspace_id: str) -> list[str]:
        """List the projects that the user is a member of."""
        return self._transport.get(ledger_path("workspaces/{}/projects/mine", workspace_id))

    def create_project(
        self, workspace_id: str, *, slug: str, name: str, description: str | None, member_ids: Sequence[str]
    ) -> LedgerProject:
        body = without_none({"slug": slug, "name": name, "description": description, "memberUserIds": member_ids})
        return self._transport.post(ledger_path("workspaces/{}/projects", workspace_id), body)

    def list(self) -> list[OwnWorkspace]:
        return self._transport.get(ledger_path("workspaces"))
