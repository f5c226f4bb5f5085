"""A workspace's repository mappings."""

from thespider.server.audit_log.service import log_action
from thespider.server.errors import not_found
from thespider.server.github import mappings, queries
from thespider.server.github.schemas import ListedRepository, Mapping, NewMapping, UnmappedRepositories
from thespider.server.http.access import READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/api/v1/workspaces/{workspace_id}/github-mappings")

_EDIT = Access("admin", role="admin", live=True)


@router.get("", READ)
async def list_mappings(request: Request, workspace_id: str) -> list[Mapping]:
    return await queries.list_mappings(request.db, workspace_id)


@router.post("", _EDIT, 201)
async def create_mapping(request: Request, workspace_id: str, body: NewMapping) -> Mapping:
    repository = body.repo_full_name
    mapping = await mappings.create_mapping(request, workspace_id, body.project_id, repository)
    await log_action(request, "github_mapping.create", workspace_id, repository=repository, project=body.project_id)
    return mapping


@router.delete("/{mapping_id}", _EDIT, 204)
async def delete_mapping(request: Request, workspace_id: str, mapping_id: str) -> None:
    repository = await queries.delete_mapping(request.db, workspace_id, mapping_id)
    if repository is None:
        raise not_found("Mapping")
    await log_action(request, "github_mapping.delete", workspace_id, repository=repository)


@router.get("/unmapped-repos", Access("admin", role="admin"))
async def list_unmapped_repositories(request: Request) -> UnmappedRepositories:
    installations = await queries.list_installations(request.db)
    active_ids = [installation["installationId"] for installation in installations if not installation["suspended"]]
    unmapped = [
        ListedRepository(repoId=repository["repoId"], fullName=repository["fullName"], private=repository["private"])
        for repository in await mappings.list_repositories(request, active_ids)
        if not repository["mapped"]
    ]
    return {"repos": unmapped}
