"""Creating, changing and deleting a workspace."""

from datetime import UTC, datetime

import asyncpg

from thespider.server.audit_log.service import log_action
from thespider.server.context import RequestContext
from thespider.server.errors import ApiError, conflict
from thespider.server.workspaces import queries
from thespider.server.workspaces.schemas import NewWorkspace, WorkspaceChanges


def slug_taken(slug: str) -> ApiError:
    return conflict(f"The slug {slug} is taken").about("slug")


async def create_workspace(context: RequestContext, body: NewWorkspace) -> str:
    """Create a workspace that the caller owns, and return its id."""
    workspace_id = await queries.create_workspace(context.db, context.caller.user_id, body.slug, body.name)
    if workspace_id is None:
        raise slug_taken(body.slug)
    await log_action(context, "workspace.create", workspace_id, slug=body.slug)
    return workspace_id


async def change_workspace(context: RequestContext, workspace_id: str, body: WorkspaceChanges) -> None:
    """Apply the changes. Of an archived workspace only `archived` can be changed."""
    changes = body.model_dump(exclude_unset=True, exclude={"archived"})
    context.caller.require_role(workspace_id, "admin", live=bool(changes))
    if "archived" in body.model_fields_set:
        changes["archived_at"] = datetime.now(UTC) if body.archived else None
    try:
        await queries.update_workspace(context.db, workspace_id, changes)
    except asyncpg.UniqueViolationError as error:
        raise slug_taken(body.slug) from error
    await log_action(context, "workspace.change", workspace_id, **body.given())


async def delete_workspace(context: RequestContext, workspace_id: str) -> None:
    workspace = await queries.get_workspace(context.db, workspace_id)
    await log_action(context, "workspace.delete", workspace_id, slug=workspace["slug"])
    await queries.delete_workspace(context.db, workspace_id)
