"""One's own settings."""

import functools
import zoneinfo

from starlette.responses import Response

from thespider.server.auth.identities import linked_accounts
from thespider.server.auth.tokens import tokens_of
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Call
from thespider.server.projects.access import accessible_projects
from thespider.server.users.time_zones import Zone, adopt_zone
from thespider.server.validation import Body
from thespider.server.web.auth_routes import offered_providers
from thespider.server.web.pages import page, page_router

router = page_router("/settings")


@functools.cache
def _zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"Factory", "localtime"})


@router.get("/account", COOKIE)
async def show_account(call: Call) -> Response:
    return await page(call, "account/profile.html", zones=_zones())


class BrowserZone(Body):
    timezone: Zone


@router.post("/browser-zone", COOKIE)
async def take_browser_zone(call: Call, body: BrowserZone) -> dict[str, bool]:
    """Every page sends this while the account has no zone, so it follows each way of signing in."""
    return {"adopted": await adopt_zone(call.db, call.caller.user_id, body.timezone)}


@router.get("/authentication", COOKIE)
async def show_ways_to_sign_in(call: Call) -> Response:
    linked = [account["providerId"] for account in await linked_accounts(call.db, call.caller.user_id)]
    return await page(call, "account/authentication.html", linked=linked, offered=await offered_providers(call))


@router.get("/tokens", COOKIE)
async def show_tokens(call: Call) -> Response:
    projects = {project["uid"]: project["selector"] for project in await accessible_projects(call.db, call.caller)}
    tokens = await tokens_of(call.db, call.caller.user_id)
    return await page(call, "account/tokens.html", tokens=tokens, projects=projects)
