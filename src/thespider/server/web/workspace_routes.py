"""A workspace's overview and settings."""

from typing import get_args

from starlette.responses import Response

from thespider.schemas.reports import Id
from thespider.schemas.workspaces import AccentColor
from thespider.server.auth.auth_replies import redirect
from thespider.server.campaigns.budgets import spent_this_month
from thespider.server.dashboard.overview_routes import get_overview
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Call
from thespider.server.web.pages import WORKSPACE_ADMIN, page, page_router, render
from thespider.server.web.sidebar import frame_of
from thespider.server.webhooks.routes import list_deliveries, list_webhooks
from thespider.server.workspaces.members import members_of
from thespider.server.workspaces.routes import get_budget

router = page_router()


@router.get("/", COOKIE)
async def show_home(call: Call) -> Response:
    if workspace := (await frame_of(call)).workspace:
        return redirect(call, f"/workspaces/{workspace['id']}")
    return await page(call, "workspace/none.html")


@router.get("/workspaces/{workspace_id}", COOKIE)
async def show_overview(call: Call, workspace_id: str) -> Response:
    projects, budget = await get_overview(call, workspace_id), await get_budget(call, workspace_id)
    spent = await spent_this_month(call.db, workspace_id)
    return await page(
        call, "workspace/overview.html", projects=projects, budget=budget["monthlyBudgetUsd"], spent=spent
    )


@router.get("/workspaces/{workspace_id}/settings", COOKIE)
async def show_members(call: Call, workspace_id: str) -> Response:
    return await page(call, "workspace/members.html", members=await members_of(call.db, workspace_id))


@router.get("/workspaces/{workspace_id}/settings/general", WORKSPACE_ADMIN)
async def show_workspace_settings(call: Call, workspace_id: str) -> Response:
    budget = (await get_budget(call, workspace_id))["monthlyBudgetUsd"]
    return await page(call, "workspace/general.html", budget=budget, colours=get_args(AccentColor))


@router.get("/workspaces/{workspace_id}/settings/webhooks", WORKSPACE_ADMIN)
async def show_webhooks(call: Call, workspace_id: str) -> Response:
    return await page(call, "workspace/webhooks.html", webhooks=await list_webhooks(call, workspace_id))


@router.get("/workspaces/{workspace_id}/settings/webhooks/{webhook_id}", WORKSPACE_ADMIN)
async def show_deliveries(call: Call, workspace_id: str, webhook_id: Id) -> Response:
    return render(call, "workspace/deliveries.html", deliveries=await list_deliveries(call, workspace_id, webhook_id))
