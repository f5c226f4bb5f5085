"""Mapping a repository to the project that its work goes to."""

from contextlib import suppress

from msgspec.structs import replace

from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.errors import ApiError, bad_request, conflict
from thespider.server.github import queries, rest
from thespider.server.github.payloads import Repository
from thespider.server.github.queries import MappingRow
from thespider.server.github.registration import load_app
from thespider.server.github.schemas import InstalledRepository, Mapping
from thespider.server.github.urls import host, repository_of
from thespider.server.ledger.access import require_projects


async def create_mapping(context: RequestContext, workspace_id: str, project_uid: str, repository: str) -> Mapping:
    await require_projects(context.db, context.caller, workspace_id, {project_uid})
    repository_id = await _fetch_repository_id(context, repository)
    mapping_id = await queries.insert_mapping(context.db, workspace_id, project_uid, repository, repository_id)
    if mapping_id is None:
        message = f"{repository} is already mapped to a project, here or in another workspace"
        raise conflict(message).about("repoFullName")
    mappings = await queries.list_mappings(context.db, workspace_id)
    return next(mapping for mapping in mappings if mapping["id"] == mapping_id)


async def _fetch_repository_id(context: RequestContext, name: str) -> int | None:
    """Ask GitHub for the repository's id. Return None if the App cannot see it."""
    app = await load_app(context.db, context.services.settings)
    if app is None:
        return None
    async with context.released(), rest.connect() as github:
        with suppress(rest.GitHubError):
            await github.authenticate_for_repository(app, name)
            repository = await github.get_repository(name)
            return repository.id
    return None


async def resolve_remotes(context: RequestContext, remotes: list[str]) -> MappingRow:
    """Return the mapping of the first git remote that has one, which must be in a workspace of the caller's."""
    repositories = [repository_of(remote) for remote in remotes]
    names = list(dict.fromkeys(name for name in repositories if name))
    if not names:
        raise bad_request(f"remotes: none is a repository on {host()}; add one with `git remote add`")
    mappings = await queries.find_mappings(context.db, names)
    if not mappings or mappings[0].workspace_id not in context.caller.workspaces:
        advice = f"An admin can map it, or add you, in the workspace's settings: {context.origin}/settings/github"
        raise ApiError(404, "not_found", f"{' or '.join(names)} is not mapped in a workspace of yours. {advice}")
    return mappings[0]


async def list_repositories(context: RequestContext, installation_ids: list[int]) -> list[InstalledRepository]:
    """List the repositories that those installations cover, and say whether each is mapped."""
    app = await load_app(context.db, context.services.settings)
    if app is None or not installation_ids:
        return []
    repositories = []
    async with context.released(), rest.connect() as github:
        try:
            for installation_id in installation_ids:
                await github.authenticate_as_installation(app, installation_id)
                repositories += await github.list_repositories()
        except rest.GitHubError as error:
            raise ApiError(502, "unavailable", f"The repositories cannot be listed: {error}") from error
    return await _mark_mapped(context.db, repositories)


async def _mark_mapped(db: Db, repositories: list[Repository]) -> list[InstalledRepository]:
    names = [repository.full_name for repository in repositories]
    ids = [repository.id for repository in repositories]
    mappings = await queries.find_mappings(db, names, ids)
    mapped_names = {mapping.repository for mapping in mappings}
    mapped_ids = {mapping.repository_id for mapping in mappings}
    return [
        InstalledRepository(
            repoId=repository.id,
            fullName=repository.full_name,
            private=repository.private,
            mapped=repository.id in mapped_ids or repository.full_name.lower() in mapped_names,
        )
        for repository in repositories
    ]


async def sync_mapping(db: Db, mapping: MappingRow, repository: Repository) -> MappingRow:
    """Store the repository's id, or its new name unless another mapping has that."""
    name = repository.full_name.lower()
    if mapping.repository_id is None:
        await queries.set_repository_id(db, mapping, repository.id)
        return replace(mapping, repository_id=repository.id)
    if mapping.repository != name and not await queries.find_mappings(db, [name]):
        await queries.rename_repository(db, mapping, name)
        return replace(mapping, repository=name)
    return mapping
