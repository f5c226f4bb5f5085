"""Asking the gate."""

from thespider.schemas.gate import Gate
from thespider.schemas.reports import Id
from thespider.server.gate.service import get_gate
from thespider.server.http.access import USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")


@router.get("/campaigns/{campaign_id}/gate", Access("read", kinds=USERS_AND_CI))
async def ask_gate(request: Request, campaign_id: Id) -> Gate:
    """The id of a merge base's campaign stands for its pull request."""
    await request.end(commit=True)
    async with request.later(snapshot=True) as db:  # a retry or a merge must not come between the questions
        return await get_gate(db, request.origin, request.project["id"], campaign_id)
