"""The SQL for the App, its installations, connected accounts, mappings and the entries logged on issues."""

from collections.abc import Sequence

import asyncpg
import msgspec

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional, fetch_value
from thespider.server.github.payloads import Account, AccountInstallation, App
from thespider.server.github.schemas import AppSummary, Installation, Mapping


class MappingRow(msgspec.Struct, frozen=True):
    """A mapping of any workspace, which the caller may have no right to."""

    id: str
    workspace_id: str
    project_uid: str
    repository: str
    repository_id: int | None


# The App


async def replace_app(db: Db, app: App, sealed: bytes) -> None:
    await db.execute("LOCK github_app")
    await delete_app(db)
    query = "INSERT INTO github_app (app_id, slug, owner_login, sealed) VALUES ($1, $2, $3, $4)"
    await db.execute(query, app.id, app.slug, app.owner.login, sealed)


async def delete_app(db: Db) -> None:
    await db.execute("DELETE FROM github_app; DELETE FROM github_installations")


async def get_sealed_app(db: Db) -> bytes | None:
    return await fetch_value(db, bytes | None, "SELECT sealed FROM github_app")


async def get_app_summary(db: Db) -> AppSummary | None:
    query = 'SELECT app_id "appId", slug, owner_login "ownerLogin", iso(created_at) "createdAt" FROM github_app'
    return await fetch_optional(db, AppSummary, query)


async def list_installations(db: Db) -> list[Installation]:
    query = """SELECT id "installationId", account_login "accountLogin", account_type "accountType", suspended
               FROM github_installations ORDER BY lower(account_login) COLLATE "C", id"""
    return await fetch_all(db, Installation, query)


async def save_installation(db: Db, installation: AccountInstallation, *, suspended: bool) -> None:
    account = installation.account
    account_type = "Organization" if account.type == "Organization" else "User"
    query = """INSERT INTO github_installations VALUES ($1, $2, $3, $4)
               ON CONFLICT (id) DO UPDATE SET account_login = $2, account_type = $3, suspended = $4"""
    await db.execute(query, installation.id, account.login, account_type, suspended)


async def delete_installation(db: Db, installation_id: int) -> None:
    await db.execute("DELETE FROM github_installations WHERE id = $1", installation_id)


# Connected accounts


async def connect_account(db: Db, user_id: str, account: Account) -> bool:
    """Connect the user to a GitHub account. Return False if another user has it."""
    query = """INSERT INTO github_accounts VALUES ($1, $2, $3)
               ON CONFLICT (user_id) DO UPDATE SET account_id = $2, login = $3"""
    try:
        async with db.transaction():
            await db.execute(query, user_id, account.id, account.login)
    except asyncpg.UniqueViolationError:
        return False
    return True


async def disconnect_account(db: Db, user_id: str) -> str | None:
    """Delete the user's connection, and return the login that it had."""
    return await fetch_value(db, str | None, "DELETE FROM github_accounts WHERE user_id = $1 RETURNING login", user_id)


async def get_login(db: Db, user_id: str) -> str | None:
    return await fetch_value(db, str | None, "SELECT login FROM github_accounts WHERE user_id = $1", user_id)


async def find_user_id(db: Db, account_id: int) -> str | None:
    """Return the user who has connected that GitHub account."""
    return await fetch_value(db, str | None, "SELECT github_account_holder($1)", account_id)


# Mappings


async def list_mappings(db: Db, workspace_id: str) -> list[Mapping]:
    query = """SELECT m.id, m.repository "repoFullName", p.uid "projectId", p.name "projectName", m.source,
                      iso(m.created_at) "createdAt"
               FROM github_mappings m JOIN projects p ON (p.uid, p.workspace_id) = (m.project_uid, m.workspace_id)
               WHERE m.workspace_id = $1 ORDER BY m.repository"""
    return await fetch_all(db, Mapping, query, workspace_id)


async def find_mappings(db: Db, names: Sequence[str], repository_ids: Sequence[int] = ()) -> list[MappingRow]:
    """Search every workspace. Mappings found by id come first, then the others in the order of `names`."""
    query = "SELECT id, workspace_id, project_uid, repository, repository_id FROM github_mappings_of($1, $2)"
    return await fetch_all(db, MappingRow, query, [name.lower() for name in names], repository_ids)


async def insert_mapping(
    db: Db, workspace_id: str, project_uid: str, repository: str, repository_id: int | None
) -> str | None:
    """Return the new mapping's id, or None if the repository is mapped already."""
    source = "installation" if repository_id else "manual"
    query = """INSERT INTO github_mappings (workspace_id, project_uid, repository, repository_id, source)
               VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING id"""
    return await fetch_value(db, str | None, query, workspace_id, project_uid, repository, repository_id, source)


async def delete_mapping(db: Db, workspace_id: str, mapping_id: str) -> str | None:
    """Delete a mapping and return its repository's name, or None if there is no such mapping."""
    query = "DELETE FROM github_mappings WHERE workspace_id = $1 AND id = $2 RETURNING repository"
    return await fetch_value(db, str | None, query, workspace_id, mapping_id)


async def set_repository_id(db: Db, mapping: MappingRow, repository_id: int) -> None:
    await db.execute("UPDATE github_mappings SET repository_id = $2 WHERE id = $1", mapping.id, repository_id)
    query = "UPDATE github_entries SET repository_id = $2 WHERE repository = $1 AND repository_id IS NULL"
    await db.execute(query, mapping.repository, repository_id)


async def rename_repository(db: Db, mapping: MappingRow, name: str) -> None:
    await db.execute("UPDATE github_mappings SET repository = $2 WHERE id = $1", mapping.id, name)
    await db.execute("UPDATE github_entries SET repository = $2 WHERE repository = $1", mapping.repository, name)


# Work on issues


async def link_entry(db: Db, entry_id: str, mapping: MappingRow, issue_number: int) -> None:
    query = "INSERT INTO github_entries VALUES ($1, $2, $3, $4, $5)"
    await db.execute(query, entry_id, mapping.workspace_id, mapping.repository, issue_number, mapping.repository_id)


async def sum_issue_minutes(db: Db, mapping: MappingRow, issue_number: int) -> int:
    query = """SELECT sum(duration_minutes) FROM github_entries JOIN work_entries e ON e.id = work_entry_id
               WHERE repository = $1 AND issue_number = $2 AND (repository_id IS NULL OR repository_id = $3)"""
    return int(await fetch_value(db, int, query, mapping.repository, issue_number, mapping.repository_id))


async def claim_comment(db: Db, comment_id: int) -> bool:
    """Return True the first time only, since GitHub may deliver a comment again."""
    query = "INSERT INTO github_comments VALUES ($1) ON CONFLICT DO NOTHING RETURNING id"
    return await fetch_value(db, int | None, query, comment_id) is not None
