"""What a worker calls: claim, heartbeat, result, and what only daemons need."""

from dataclasses import replace

from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, HeartbeatReply, Receipt, SliceResult
from thespider.schemas.daemons import CampaignBrief, Presence, ServedModel
from thespider.schemas.reports import Id
from thespider.server.campaigns import claims, daemons
from thespider.server.campaigns.results import take_result
from thespider.server.http.access import AUDITORS, MIB, Access
from thespider.server.http.request import Call
from thespider.server.http.router import Router
from thespider.server.projects.access import accessible_projects

router = Router("/v1")

WORK = Access("write", kinds=AUDITORS)
SEE = Access("read", kinds=AUDITORS)


@router.post("/claims", WORK)
async def claim_slices(call: Call, request: ClaimRequest) -> list[Claim]:
    """Lease up to `limit` slices. None means that nothing can be offered just now."""
    projects = await accessible_projects(call.db, call.caller, ids=request.project_ids)
    return await claims.claim(call.db, call.caller.user_id, [project["id"] for project in projects], request)


@router.post("/heartbeats", WORK)
async def extend_leases(call: Call, heartbeat: Heartbeat) -> HeartbeatReply:
    project_ids = [project["id"] for project in await accessible_projects(call.db, call.caller)]
    return HeartbeatReply(lost=await claims.extend_leases(call.db, call.caller.user_id, project_ids, heartbeat))


@router.put("/projects/{project_id}/attempts/{attempt_id}/result", replace(WORK, max_body=64 * MIB))
async def submit_result(call: Call, attempt_id: Id, result: SliceResult) -> Receipt:
    """Idempotent. Once it is answered, the reports are durable."""
    return Receipt(stored=await take_result(call.db, call.project["id"], call.caller.user_id, attempt_id, result))


@router.post("/presence", WORK, 204)
async def note_presence(call: Call, presence: Presence) -> None:
    """A daemon says what it can run. That decides what detached campaigns reuse, and how long they wait."""
    projects = await accessible_projects(call.db, call.caller, ids=presence.project_ids)
    await daemons.note_presence(call.db, [project["id"] for project in projects], presence.runners)


@router.get("/projects/{project_id}/fleet", SEE)
async def list_served_models(call: Call) -> list[ServedModel]:
    return await daemons.served_models(call.db, call.project["id"])


@router.get("/projects/{project_id}/campaigns/{campaign_id}/brief", SEE)
async def get_brief(call: Call, campaign_id: Id) -> CampaignBrief:
    return await daemons.brief(call.db, call.project["id"], campaign_id)
