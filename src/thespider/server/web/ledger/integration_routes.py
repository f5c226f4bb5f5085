"""The settings of what writes to the ledger: agents and GitHub."""

from urllib.parse import urlsplit

from starlette.responses import Response

from thespider.server.github.app_routes import get_app, get_connected_account, is_app_registered
from thespider.server.github.mappings import mappings_of
from thespider.server.github.urls import installation_url, web_url
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Call
from thespider.server.instance.routes import are_agents_on
from thespider.server.ledger.agents.routes import list_agents
from thespider.server.web.ledger.format import words_for
from thespider.server.web.pages import page, page_router, render
from thespider.server.web.sidebar import frame_of

router = page_router("/settings")


@router.get("/agents", COOKIE)
async def show_agents(call: Call) -> Response:
    agents = await list_agents(call) if (await are_agents_on(call))["enabled"] else None
    return await page(call, "ledger/agents.html", **words_for(call.caller), agents=agents)


@router.get("/github", COOKIE)
async def show_github(call: Call) -> Response:
    workspace = (await frame_of(call)).workspace
    status = await get_app(call) if call.caller.is_admin else None
    response = await page(
        call,
        "ledger/github.html",
        mappings=await mappings_of(call.db, workspace["id"]) if workspace else [],
        has_app=(await is_app_registered(call))["enabled"],
        account=await get_connected_account(call),
        status=status,
        install_url=status and status["app"] and installation_url(status["app"]["slug"]),
    )
    if status and not status["app"]:  # the browser itself must post the manifest to GitHub
        github, policy = urlsplit(web_url()), response.headers["Content-Security-Policy"]
        allowed = f"form-action 'self' {github.scheme}://{github.netloc}"
        response.headers["Content-Security-Policy"] = policy.replace("form-action 'self'", allowed)
    return response


@router.get("/github/account", COOKIE)
async def show_connected_account(call: Call) -> Response:
    has_app, account = (await is_app_registered(call))["enabled"], await get_connected_account(call)
    return render(call, "ledger/github_account.html", has_app=has_app, account=account)
