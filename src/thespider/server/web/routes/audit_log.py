"""The pages of the audit log: the instance's, and a workspace's part."""

import re
from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from thespider.server.audit_log.queries import LoggedAction, list_logged_actions
from thespider.server.audit_log.routes import MAX_SEARCH
from thespider.server.http.request import Request
from thespider.server.web.pages import INSTANCE_ADMIN, PAGE_SIZE, WORKSPACE_ADMIN, Offset, page, page_router

router = page_router()

Search = Annotated[str, Query(max_length=MAX_SEARCH)]

# The details that hold ids of users or projects, and what the page calls them.
_ID_LABELS = {
    "userId": "user",
    "memberUserIds": "members",
    "project": "project",
    "projectId": "project",
    "project_id": "project",
    "projectIds": "projects",
}


@router.get("/admin/audit-log", INSTANCE_ADMIN)
async def show_audit_log(request: Request, q: Search = "", offset: Offset = 0) -> Response:
    return await _log_page(request, "admin/audit_log.html", None, q, offset)


@router.get("/workspaces/{workspace_id}/settings/audit-log", WORKSPACE_ADMIN)
async def show_workspace_audit_log(request: Request, workspace_id: str, q: Search = "", offset: Offset = 0) -> Response:
    return await _log_page(request, "workspace/audit_log.html", workspace_id, q, offset)


async def _log_page(request: Request, template: str, workspace_id: str | None, q: str, offset: int) -> Response:
    entries = await list_logged_actions(request.db, workspace_id=workspace_id, q=q, limit=PAGE_SIZE + 1, offset=offset)
    values = {"entries": entries, "describe_details": _describe_details, "names_workspaces": workspace_id is None}
    return await page(request, template, **values, q=q, MAX_SEARCH=MAX_SEARCH, offset=offset)


def _describe_details(entry: LoggedAction) -> list[tuple[str, str]]:
    """Return the entry's details as labels and texts, with names in place of ids."""
    names = entry["names"]
    named = []
    others = []
    for key, value in entry["details"].items():
        is_repeated = key == "email" and value in names.values()
        is_cleared = value is None and entry["action"].endswith(".change")
        if key in ("id", "createdAt") or is_repeated or (value in (None, []) and not is_cleared):
            continue
        parts = value if isinstance(value, list) else [value]
        if key in _ID_LABELS:
            named.append((_ID_LABELS[key], ", ".join(names.get(str(id)) or _format_value(id) for id in parts)))
        else:
            others.append((re.sub("(?=[A-Z])|_", " ", key).lower(), ", ".join(map(_format_value, parts))))
    return named + others


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)
