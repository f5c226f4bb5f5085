"""Logging the time that a finding took."""

from typing import Annotated

from fastapi import Path

from thespider.schemas.entries import Entry
from thespider.server.http.errors import not_found
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Call
from thespider.server.http.router import Router
from thespider.server.ledger.access import LOG
from thespider.server.ledger.finding_text import CITATIONS, inert_title
from thespider.server.ledger.work.schemas import Minutes, NewEntry, Note
from thespider.server.ledger.work.service import log_work, source_of
from thespider.server.validation import Body

router = Router("/v1/projects/{project_id}")


class FindingWork(Body):
    duration_minutes: Minutes
    note: Note | None = None


@router.post("/findings/{finding_id}/work", LOG, 201)
async def log_work_on_finding(
    call: Call, finding_id: Annotated[int, Path(ge=0, lt=2**63)], body: FindingWork, allow_double: AllowDouble = True
) -> Entry:
    """A work entry for today that is linked to the finding."""
    query = f"SELECT title, {CITATIONS} FROM findings f WHERE id = $1 AND project_id = $2"
    finding = await call.db.fetchrow(query, finding_id, call.project["id"])
    if finding is None:
        raise not_found(f"Finding {finding_id}", "finding_not_found")
    title = inert_title(*finding)
    new = NewEntry.model_construct(
        workspace_id=call.project["workspace_id"],
        project_id=call.project["uid"],
        duration_minutes=body.duration_minutes,
        description=f"Finding {finding_id}: {title}"[:1000],
        note=body.note,
    )
    return await log_work(call.db, call.caller, new, source_of(call), finding_id=finding_id, allow_double=allow_double)
