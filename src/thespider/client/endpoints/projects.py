"""Projects, as audits know them."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from thespider.client.endpoints.base import Subject, ledger_path, project_path
from thespider.client.transport import READ_TIMEOUT

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Project
    from thespider.schemas.coverage import CoverageDetail
    from thespider.schemas.enums import Profile
    from thespider.schemas.findings import Scoreboard
    from thespider.schemas.workspaces import LedgerProject


class NewProject(TypedDict):
    name: str
    workspace: str | None  # its slug; not needed by who administers only one
    default_branch: str
    mode: Profile
    repository_url: str | None


class Projects(Subject):
    def get(self, project_id: int) -> Project:
        return self._transport.get(project_path(project_id))

    def find(self, selector: str, *, timeout: float = READ_TIMEOUT) -> Project:
        """Look a project up by `workspace/slug`."""
        return self._transport.get("/v1/project", {"selector": selector}, timeout=timeout)

    def create(self, project: NewProject) -> Project:
        return self._transport.post("/v1/projects", project)

    def set_slug(self, project_uid: str, slug: str) -> LedgerProject:
        return self._transport.call("PATCH", ledger_path("projects/{}", project_uid), {"slug": slug})

    def coverage(self, project_id: int, profile: Profile | None) -> CoverageDetail:
        """Ask how much of the default branch has been reviewed."""
        return self._transport.get(project_path(project_id, "/coverage"), {"profile": profile}, timeout=30)

    def scoreboard(self, project_id: int, profile: Profile | None) -> Scoreboard:
        """Get each reviewer's findings, precision and cost."""
        return self._transport.get(project_path(project_id, "/models"), {"profile": profile})

    def list(self) -> list[Project]:
        return self._transport.get("/v1/projects")
