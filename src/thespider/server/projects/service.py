"""Creating and changing projects."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime

import asyncpg

from thespider.schemas.campaigns import Project
from thespider.server.audit_log.service import log_action
from thespider.server.caller import Caller
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, not_found
from thespider.server.live.events import notify_workspace
from thespider.server.project_access import accessible_projects
from thespider.server.projects import queries
from thespider.server.projects.members import add_project_members
from thespider.server.projects.queries import WorkspaceSlug
from thespider.server.projects.repository_urls import INVALID_URL, repository_url
from thespider.server.projects.schemas import NewLedgerProject, NewProject, ProjectChanges
from thespider.server.workspaces.service import slug_taken

_MAX_NAME = 100
_MAX_SLUG_STEM = 42  # leaves room for a number


async def record_change(
    context: RequestContext, action: str, workspace_id: str, uid: str, /, **details: object
) -> None:
    """Put a write to a project in the audit log, and notify open pages."""
    await log_action(context, f"project.{action}", workspace_id, projectId=uid, **details)
    await notify_workspace(context.db, workspace_id, "project")


async def create_ledger_project(context: RequestContext, workspace_id: str, body: NewLedgerProject) -> str:
    """Create a project under the slug that the body names, and return its uid."""
    uid = await queries.insert_ledger_project(context.db, workspace_id, body)
    if uid is None:
        raise slug_taken(body.slug)
    await add_project_members(context.db, workspace_id, uid, body.member_user_ids)
    member_ids = sorted(set(body.member_user_ids))
    await record_change(context, "create", workspace_id, uid, slug=body.slug, memberUserIds=member_ids)
    return uid


async def change_project(context: RequestContext, project: Project, body: ProjectChanges) -> None:
    changes = body.model_dump(exclude_unset=True, exclude={"status"})
    if body.status:
        changes["archived_at"] = datetime.now(UTC) if body.status == "archived" else None
    try:
        await queries.update_project(context.db, project["id"], changes)
    except asyncpg.UniqueViolationError as error:
        raise slug_taken(body.slug) from error
    await record_change(context, "change", project["workspace_id"], project["uid"], **body.given())


async def create_project(context: RequestContext, body: NewProject) -> Project:
    """Create a project under the first free slug that its name gives."""
    db = context.db
    caller = context.caller
    workspace_id = await _choose_workspace(db, caller, body.workspace)
    caller.require_role(workspace_id, "admin", live=True)
    # A person can correct the form. A command passes on a folder's name and remote as they are.
    storable = _fit_for_storage(body, strict=caller.kind == "session")
    slugs = _generate_slugs(body.name)
    project_id = None
    while project_id is None:
        project_id = await queries.insert_project(db, workspace_id, next(slugs), storable)
    [project] = await accessible_projects(db, caller, ids=[project_id])
    await record_change(context, "create", workspace_id, project["uid"], slug=project["slug"])
    return project


def _fit_for_storage(body: NewProject, *, strict: bool) -> NewProject:
    """Cut a name that is too long and drop a remote that has no web address or, with `strict`, refuse them."""
    url = repository_url(body.repository_url or "")
    if strict and len(body.name) > _MAX_NAME:
        raise bad_request(f"name: must have at most {_MAX_NAME} characters")
    if strict and body.repository_url and not url:
        raise bad_request(f"repository_url: {INVALID_URL}")
    return body.model_copy(update={"name": body.name[:_MAX_NAME], "repository_url": url})


def _generate_slugs(name: str) -> Iterator[str]:
    """Yield `my-app`, `my-app-2`, `my-app-3` and so on."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub("[^a-z0-9]+", "-", ascii_name)[:_MAX_SLUG_STEM].strip("-") or "project"
    yield stem
    for number in itertools.count(2):
        yield f"{stem}-{number}"


async def _choose_workspace(db: Db, caller: Caller, slug: str | None) -> str:
    """Return the id of the workspace with that slug or, without one, of the caller's obvious choice."""
    candidates = await queries.list_workspace_slugs(db, slug)
    if slug is None:
        candidates = _prefer_own(caller, candidates)
    if not candidates:
        raise not_found(f"Workspace {slug}" if slug else "A workspace of yours was", "workspace_not_found")
    if len(candidates) > 1:
        slugs = ", ".join(workspace.slug for workspace in candidates)
        raise bad_request(f"Choose a workspace: {slugs}", "workspace_required")
    return candidates[0].id


def _prefer_own(caller: Caller, workspaces: list[WorkspaceSlug]) -> list[WorkspaceSlug]:
    """Of the unarchived ones, return those that the caller has joined and administers; else has joined; else all."""
    live = [workspace for workspace in workspaces if not caller.workspaces[workspace.id].archived]
    joined = [workspace for workspace in live if caller.workspaces[workspace.id].role]
    administered = [workspace for workspace in joined if caller.has_role(workspace.id, "admin")]
    return administered or joined or live
