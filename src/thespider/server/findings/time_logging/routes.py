"""Logging the time that a finding took."""

from typing import Annotated

from fastapi import Path

from thespider.schemas.entries import Entry
from thespider.server.findings.time_logging.service import log_finding_work
from thespider.server.http.access import LOG_WORK
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.work.routes import detect_source
from thespider.server.ledger.work.schemas import Minutes, Note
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
    source = detect_source(request)
    return await log_finding_work(
        request, finding_id, body.duration_minutes, body.note, source, allow_double=allow_double
    )
