"""A workspace's repository mappings."""

import re
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action
from thespider.server.errors import ApiError, conflict, not_found
from thespider.server.github import rest
from thespider.server.github.mappings import ListedRepository, Mapping, mappings_of, with_mapped
from thespider.server.github.registration import installations, usable_app
from thespider.server.github.urls import REPOSITORY
from thespider.server.http.access import READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.schemas import Id
from thespider.server.validation import Body

router = Router("/api/v1/workspaces/{workspace_id}/github-mappings")

_EDIT = Access("admin", role="admin", live=True)


def _repository_name(text: str) -> str:
    if not re.fullmatch(REPOSITORY, text) or text.partition("/")[2] in (".", ".."):
        raise ValueError("must be like acme/payments")
    return text.lower()


class NewMapping(Body):
    repo_full_name: Annotated[str, Field(max_length=140, examples=["acme/payments"]), AfterValidator(_repository_name)]
    project_id: Id


class UnmappedRepositories(TypedDict):
    repos: list[ListedRepository]


async def repositories_in(request: Request, installation_ids: list[int]) -> list[tuple[ListedRepository, bool]]:
    """What those installations cover, and whether each is mapped."""
    app = await usable_app(request.db, request.services.settings)
    if not (app and installation_ids):
        return []
    found = []
    async with request.released(), rest.connect() as github:
        try:
            for installation_id in installation_ids:
                await github.act_as_installation(app, installation_id)
                found += await github.repositories()
        except rest.GitHubError as error:
            raise ApiError(502, "unavailable", f"The repositories cannot be listed: {error}") from error
    return await with_mapped(request.db, found)


@router.get("", READ)
async def list_mappings(request: Request, workspace_id: str) -> list[Mapping]:
    return await mappings_of(request.db, workspace_id)


@router.post("", _EDIT, 201)
async def create_mapping(request: Request, workspace_id: str, body: NewMapping) -> Mapping:
    name, repository_id = body.repo_full_name, None
    await require_projects(request.db, request.caller, workspace_id, {body.project_id})
    if app := await usable_app(request.db, request.services.settings):
        async with request.released(), rest.connect() as github:
            with suppress(rest.GitHubError):
                await github.act_on(app, name)
                repository_id = (await github.repository(name)).id
    created = await request.db.fetchval(
        """INSERT INTO github_mappings (workspace_id, project_uid, repository, repository_id, source)
           VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING id""",
        *(workspace_id, body.project_id, name, repository_id, "installation" if repository_id else "manual"),
    )
    if created is None:
        raise conflict(f"{name} is already mapped to a project, here or in another workspace").about("repoFullName")
    await log_action(request, "github_mapping.create", workspace_id, repository=name, project=body.project_id)
    return next(each for each in await mappings_of(request.db, workspace_id) if each["id"] == created)


@router.delete("/{mapping_id}", _EDIT, 204)
async def delete_mapping(request: Request, workspace_id: str, mapping_id: str) -> None:
    query = "DELETE FROM github_mappings WHERE workspace_id = $1 AND id = $2 RETURNING repository"
    if (name := await request.db.fetchval(query, workspace_id, mapping_id)) is None:
        raise not_found("Mapping")
    await log_action(request, "github_mapping.delete", workspace_id, repository=name)


@router.get("/unmapped-repos", Access("admin", role="admin"))
async def list_unmapped_repositories(request: Request) -> UnmappedRepositories:
    active = [each["installationId"] for each in await installations(request.db) if not each["suspended"]]
    return {"repos": [repository for repository, mapped in await repositories_in(request, active) if not mapped]}
