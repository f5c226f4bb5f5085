"""What a worker calls: claim, heartbeat, result, a paid call outside any slice, and what only daemons need."""

from msgspec.structs import replace

from thespider.schemas.calls import BegunCall, NewCall
from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, HeartbeatReply, Receipt, SliceResult
from thespider.schemas.daemons import CampaignBrief, Presence, ServedModel
from thespider.schemas.reports import Id
from thespider.server.campaigns import calls, claims, daemons
from thespider.server.campaigns.results import store_result
from thespider.server.http.access import AUDITORS, MIB, USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects

router = Router("/v1")

WORK = Access("write", kinds=AUDITORS)
SEE = Access("read", kinds=AUDITORS)


async def _list_project_ids(request: Request, ids: list[int] | None = None) -> list[int]:
    projects = await accessible_projects(request.db, request.caller, ids=ids)
    return [project["id"] for project in projects]


@router.post("/claims", WORK)
async def claim_slices(request: Request, body: ClaimRequest) -> list[Claim]:
    """Lease up to `limit` slices. None means that nothing can be offered just now."""
    project_ids = await _list_project_ids(request, body.project_ids)
    return await claims.claim_slices(request.db, request.caller.user_id, project_ids, body)


@router.post("/heartbeats", WORK)
async def extend_leases(request: Request, heartbeat: Heartbeat) -> HeartbeatReply:
    project_ids = await _list_project_ids(request)
    lost = await claims.extend_leases(request.db, request.caller.user_id, project_ids, heartbeat)
    return HeartbeatReply(lost=lost)


@router.put("/projects/{project_id}/attempts/{attempt_id}/result", replace(WORK, max_body=64 * MIB))
async def submit_result(request: Request, attempt_id: Id, result: SliceResult) -> Receipt:
    """Idempotent. Once it is answered, the reports are durable."""
    stored = await store_result(request.db, request.project["id"], request.caller.user_id, attempt_id, result)
    return Receipt(stored=stored)


@router.post("/projects/{project_id}/calls", Access("write", kinds=USERS_AND_CI, live=True), 201)
async def begin_call(request: Request, body: NewCall) -> BegunCall:
    """Refused with 409 if the monthly budget is too low: `budget_spent`, or `budget_held` until others end."""
    return await calls.begin_call(request.db, request.project, request.caller.user_id, body)


@router.put("/projects/{project_id}/calls/{attempt_id}", Access("write", kinds=USERS_AND_CI))
async def end_call(request: Request, attempt_id: Id, result: SliceResult) -> Receipt:
    """Only the result's usage, duration and failure are kept. Sent again, it changes nothing."""
    stored = await calls.end_call(request.db, request.project["id"], request.caller.user_id, attempt_id, result)
    return Receipt(stored=stored)


@router.post("/presence", WORK, 204)
async def note_presence(request: Request, presence: Presence) -> None:
    """A daemon says what it can run. That decides what detached campaigns reuse, and how long they wait."""
    project_ids = await _list_project_ids(request, presence.project_ids)
    await daemons.record_presence(request.db, project_ids, presence.runners)


@router.get("/projects/{project_id}/fleet", SEE)
async def list_served_models(request: Request) -> list[ServedModel]:
    return await daemons.list_served_models(request.db, request.project["id"])


@router.get("/projects/{project_id}/campaigns/{campaign_id}/brief", SEE)
async def get_brief(request: Request, campaign_id: Id) -> CampaignBrief:
    return await daemons.get_brief(request.db, request.project["id"], campaign_id)
