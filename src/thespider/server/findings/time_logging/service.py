"""Logging a work entry that is linked to a finding."""

import msgspec

from thespider.schemas.entries import Entry, Source
from thespider.server.context import RequestContext
from thespider.server.db.rows import fetch_optional
from thespider.server.errors import not_found
from thespider.server.findings.markdown_text import CITATIONS, Citations, escape_title
from thespider.server.ledger.work.schemas import NewEntry
from thespider.server.ledger.work.service import log_work

_MAX_DESCRIPTION = 1000
_FINDING = f"SELECT title, {CITATIONS} AS citations FROM findings f WHERE id = $1 AND project_id = $2"


class _Finding(msgspec.Struct):
    title: str
    citations: Citations


async def log_finding_work(
    context: RequestContext, finding_id: int, minutes: int, note: str | None, source: Source, *, allow_double: bool
) -> Entry:
    """Log the minutes for today, described by the finding's title."""
    project = context.project
    finding = await fetch_optional(context.db, _Finding, _FINDING, finding_id, project["id"])
    if finding is None:
        raise not_found(f"Finding {finding_id}", "finding_not_found")
    description = f"Finding {finding_id}: {escape_title(finding.title, finding.citations)}"
    new = NewEntry.model_construct(
        workspace_id=project["workspace_id"],
        project_id=project["uid"],
        duration_minutes=minutes,
        description=description[:_MAX_DESCRIPTION],
        note=note,
    )
    return await log_work(context.db, context.caller, new, source, finding_id=finding_id, allow_double=allow_double)
