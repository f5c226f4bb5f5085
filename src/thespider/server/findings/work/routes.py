"""Logging the time that a finding took."""

from typing import Annotated

from fastapi import Path

from thespider.schemas.entries import Entry
from thespider.server.errors import not_found
from thespider.server.findings.markdown_text import CITATIONS, escape_title
from thespider.server.http.access import LOG_WORK
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.work.routes import detect_source
from thespider.server.ledger.work.schemas import Minutes, NewEntry, Note
from thespider.server.ledger.work.service import log_work
from thespider.server.validation import Body

router = Router("/v1/projects/{project_id}")


class FindingWork(Body):
    duration_minutes: Minutes
    note: Note | None = None


@router.post("/findings/{finding_id}/work", LOG_WORK, 201)
async def log_work_on_finding(
    request: Request,
    finding_id: Annotated[int, Path(ge=0, lt=2**63)],
    body: FindingWork,
    allow_double: AllowDouble = True,
) -> Entry:
    """A work entry for today that is linked to the finding."""
    query = f"SELECT title, {CITATIONS} FROM findings f WHERE id = $1 AND project_id = $2"
    finding = await request.db.fetchrow(query, finding_id, request.project["id"])
    if finding is None:
        raise not_found(f"Finding {finding_id}", "finding_not_found")
    title = escape_title(*finding)
    new = NewEntry.model_construct(
        workspace_id=request.project["workspace_id"],
        project_id=request.project["uid"],
        duration_minutes=body.duration_minutes,
        description=f"Finding {finding_id}: {title}"[:1000],
        note=body.note,
    )
    return await log_work(
        request.db, request.caller, new, detect_source(request), finding_id=finding_id, allow_double=allow_double
    )
