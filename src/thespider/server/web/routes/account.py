"""One's own settings."""

import functools
import zoneinfo

from starlette.responses import Response

from thespider.server.auth.identities import list_linked_accounts
from thespider.server.auth.tokens import list_user_tokens
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.project_access import accessible_projects
from thespider.server.users.time_zones import Zone, set_default_zone
from thespider.server.validation import Body
from thespider.server.web.pages import page, page_router
from thespider.server.web.routes.auth import list_offered_providers

router = page_router("/settings")


@functools.cache
def _zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"Factory", "localtime"})


@router.get("/account", COOKIE)
async def show_account(request: Request) -> Response:
    return await page(request, "account/profile.html", zones=_zones())


class BrowserZone(Body):
    timezone: Zone


@router.post("/browser-zone", COOKIE)
async def adopt_browser_zone(request: Request, body: BrowserZone) -> dict[str, bool]:
    """Give the browser's zone to an account that has none. Every page asks, so it follows each way of signing in."""
    return {"adopted": await set_default_zone(request.db, request.caller.user_id, body.timezone)}


@router.get("/authentication", COOKIE)
async def show_ways_to_sign_in(request: Request) -> Response:
    linked = [account["providerId"] for account in await list_linked_accounts(request.db, request.caller.user_id)]
    return await page(
        request, "account/authentication.html", linked=linked, offered=await list_offered_providers(request)
    )


@router.get("/tokens", COOKIE)
async def show_tokens(request: Request) -> Response:
    projects = {
        project["uid"]: project["selector"] for project in await accessible_projects(request.db, request.caller)
    }
    tokens = await list_user_tokens(request.db, request.caller.user_id)
    return await page(request, "account/tokens.html", tokens=tokens, projects=projects)
