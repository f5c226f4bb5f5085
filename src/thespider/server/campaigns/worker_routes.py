"""What a worker calls: claim, heartbeat, result."""

from dataclasses import replace

from thespider.server.campaigns import claims
from thespider.server.campaigns.results import take_result
from thespider.server.http.access import AUDITORS, MIB, Access
from thespider.server.http.call import Call
from thespider.server.http.router import Router
from thespider.server.workspaces.reach import reachable_projects
from thespider.wire.claims import Claim, ClaimRequest, Heartbeat, HeartbeatReply, Receipt, SliceResult
from thespider.wire.reports import Id

router = Router("/v1")

WORK = Access("write", kinds=AUDITORS)


@router.post("/claims", WORK)
async def claim_slices(call: Call, request: ClaimRequest) -> list[Claim]:
    """Lease up to `limit` slices. None means that nothing can be offered just now."""
    projects = await reachable_projects(call.db, call.caller, ids=request.project_ids)
    return await claims.claim(call.db, call.caller.user_id, [project["id"] for project in projects], request)


@router.post("/heartbeats", WORK)
async def extend_leases(call: Call, heartbeat: Heartbeat) -> HeartbeatReply:
    project_ids = [project["id"] for project in await reachable_projects(call.db, call.caller)]
    return HeartbeatReply(lost=await claims.extend_leases(call.db, call.caller.user_id, project_ids, heartbeat))


@router.put("/projects/{project_id}/attempts/{attempt_id}/result", replace(WORK, max_body=64 * MIB))
async def submit_result(call: Call, attempt_id: Id, result: SliceResult) -> Receipt:
    """Idempotent. Once it is answered, the reports are durable."""
    return Receipt(stored=await take_result(call.db, call.project["id"], call.caller.user_id, attempt_id, result))
