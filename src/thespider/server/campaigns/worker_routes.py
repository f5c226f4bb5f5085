"""What a worker calls: claim, heartbeat, result, and what only daemons need."""

from msgspec.structs import replace

from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, HeartbeatReply, Receipt, SliceResult
from thespider.schemas.daemons import CampaignBrief, Presence, ServedModel
from thespider.schemas.reports import Id
from thespider.server.campaigns import claims, daemons
from thespider.server.campaigns.results import take_result
from thespider.server.http.access import AUDITORS, MIB, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects

router = Router("/v1")

WORK = Access("write", kinds=AUDITORS)
SEE = Access("read", kinds=AUDITORS)


@router.post("/claims", WORK)
async def claim_slices(request: Request, body: ClaimRequest) -> list[Claim]:
    """Lease up to `limit` slices. None means that nothing can be offered just now."""
    projects = await accessible_projects(request.db, request.caller, ids=body.project_ids)
    return await claims.claim(request.db, request.caller.user_id, [project["id"] for project in projects], body)


@router.post("/heartbeats", WORK)
async def extend_leases(request: Request, heartbeat: Heartbeat) -> HeartbeatReply:
    project_ids = [project["id"] for project in await accessible_projects(request.db, request.caller)]
    return HeartbeatReply(lost=await claims.extend_leases(request.db, request.caller.user_id, project_ids, heartbeat))


@router.put("/projects/{project_id}/attempts/{attempt_id}/result", replace(WORK, max_body=64 * MIB))
async def submit_result(request: Request, attempt_id: Id, result: SliceResult) -> Receipt:
    """Idempotent. Once it is answered, the reports are durable."""
    return Receipt(
        stored=await take_result(request.db, request.project["id"], request.caller.user_id, attempt_id, result)
    )


@router.post("/presence", WORK, 204)
async def note_presence(request: Request, presence: Presence) -> None:
    """A daemon says what it can run. That decides what detached campaigns reuse, and how long they wait."""
    projects = await accessible_projects(request.db, request.caller, ids=presence.project_ids)
    await daemons.note_presence(request.db, [project["id"] for project in projects], presence.runners)


@router.get("/projects/{project_id}/fleet", SEE)
async def list_served_models(request: Request) -> list[ServedModel]:
    return await daemons.served_models(request.db, request.project["id"])


@router.get("/projects/{project_id}/campaigns/{campaign_id}/brief", SEE)
async def get_brief(request: Request, campaign_id: Id) -> CampaignBrief:
    return await daemons.brief(request.db, request.project["id"], campaign_id)
