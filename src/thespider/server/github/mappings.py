"""Which project a repository's work goes to."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from thespider.server.db.pool import Db, rows
from thespider.server.github.rest import Repository


class Mapping(TypedDict):
    id: str
    repoFullName: str
    projectId: str
    projectName: str
    source: Literal["installation", "manual"]
    createdAt: str


class Mapped(NamedTuple):
    """A mapping of any workspace, which the caller may have no right to."""

    id: str
    workspace_id: str
    project_uid: str
    repository: str
    repository_id: int | None


class ListedRepository(TypedDict):
    repoId: int
    fullName: str
    private: bool


async def mappings_of(db: Db, workspace_id: str) -> list[Mapping]:
    query = """SELECT m.id, m.repository "repoFullName", p.uid "projectId", p.name "projectName", m.source,
                      iso(m.created_at) "createdAt"
               FROM github_mappings m JOIN projects p ON (p.uid, p.workspace_id) = (m.project_uid, m.workspace_id)
               WHERE m.workspace_id = $1 ORDER BY m.repository"""
    return rows(await db.fetch(query, workspace_id))


async def find_mapped(db: Db, names: Sequence[str], ids: Sequence[int] = ()) -> list[Mapped]:
    """Those found by id come first, then the others in the order of `names`."""
    query = f"SELECT {', '.join(Mapped._fields)} FROM github_mappings_of($1, $2)"
    return [Mapped(*found) for found in await db.fetch(query, [name.lower() for name in names], ids)]


async def with_mapped(db: Db, repositories: list[Repository]) -> list[tuple[ListedRepository, bool]]:
    found = await find_mapped(db, [each.full_name for each in repositories], [each.id for each in repositories])
    taken = {key for mapped in found for key in (mapped.repository, mapped.repository_id)}
    return [
        (
            {"repoId": each.id, "fullName": each.full_name, "private": each.private},
            each.id in taken or each.full_name.lower() in taken,
        )
        for each in repositories
    ]


async def follow(db: Db, mapped: Mapped, repository: Repository) -> Mapped:
    """Learn the repository's id, or its new name unless another mapping has that."""
    name = repository.full_name.lower()
    if mapped.repository_id is None:
        await db.execute("UPDATE github_mappings SET repository_id = $2 WHERE id = $1", mapped.id, repository.id)
        query = "UPDATE github_entries SET repository_id = $2 WHERE repository = $1 AND repository_id IS NULL"
        await db.execute(query, mapped.repository, repository.id)
        return mapped._replace(repository_id=repository.id)
    if mapped.repository != name and not await find_mapped(db, [name]):
        await db.execute("UPDATE github_mappings SET repository = $2 WHERE id = $1", mapped.id, name)
        await db.execute("UPDATE github_entries SET repository = $2 WHERE repository = $1", mapped.repository, name)
        return mapped._replace(repository=name)
    return mapped
