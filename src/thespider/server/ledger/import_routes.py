"""What `entries import` asks before it writes."""

from typing import Annotated

from fastapi import Query

from thespider.server.http.access import READ
from thespider.server.http.call import Call
from thespider.server.http.router import Router
from thespider.server.ledger.batches import imported_revisions
from thespider.server.ledger.work_entries import matching
from thespider.server.ledger.work_wire import WorkFilter

router = Router("/v1/imported-revisions")


@router.get("", READ)
async def list_imported_revisions(call: Call, wanted: Annotated[WorkFilter, Query()]) -> dict[str, str]:
    """For each work entry that a batch wrote, by its id, the revision that the last batch gave it."""
    return await imported_revisions(call.db, matching(call.caller, wanted))
