"""The settings of what writes to the ledger: agents and GitHub."""

from urllib.parse import urlsplit

from starlette.responses import Response

from thespider.server.github.app_routes import get_app, get_connected_account, is_app_registered
from thespider.server.github.queries import list_mappings
from thespider.server.github.urls import installation_url, web_url
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.instance.routes import are_agents_on
from thespider.server.ledger.agents.routes import list_agents
from thespider.server.web.ledger.format import template_helpers
from thespider.server.web.pages import page, page_router, render
from thespider.server.web.sidebar import load_sidebar

router = page_router("/settings")


@router.get("/agents", COOKIE)
async def show_agents(request: Request) -> Response:
    agents = await list_agents(request) if (await are_agents_on(request))["enabled"] else None
    return await page(request, "ledger/agents.html", **template_helpers(request.caller), agents=agents)


@router.get("/github", COOKIE)
async def show_github(request: Request) -> Response:
    workspace = (await load_sidebar(request)).workspace
    status = await get_app(request) if request.caller.is_admin else None
    response = await page(
        request,
        "ledger/github.html",
        mappings=await list_mappings(request.db, workspace["id"]) if workspace else [],
        has_app=(await is_app_registered(request))["enabled"],
        account=await get_connected_account(request),
        status=status,
        install_url=status and status["app"] and installation_url(status["app"]["slug"]),
    )
    if status and not status["app"]:  # the browser itself must post the manifest to GitHub
        github = urlsplit(web_url())
        policy = response.headers["Content-Security-Policy"]
        allowed = f"form-action 'self' {github.scheme}://{github.netloc}"
        response.headers["Content-Security-Policy"] = policy.replace("form-action 'self'", allowed)
    return response


@router.get("/github/account", COOKIE)
async def show_connected_account(request: Request) -> Response:
    has_app = (await is_app_registered(request))["enabled"]
    account = await get_connected_account(request)
    return render(request, "ledger/github_account.html", has_app=has_app, account=account)
