"""The `state` that ties a return from GitHub to the browser and the user who left."""

import hmac
from typing import Literal

from starlette.responses import Response

from thespider.server.auth.one_time_tokens import LIFETIMES, issue_one_time_token, redeem_one_time_token
from thespider.server.http.request import Request

Flow = Literal["github manifest", "github connect"]

_COOKIE = "spantail_gh_state"


async def new_state(request: Request, flow: Flow) -> str:
    return await issue_one_time_token(request.db, "social", request.caller.user_id, provider=flow)


async def is_own_state(request: Request, flow: Flow, state: str) -> bool:
    """True only once."""
    same_browser = hmac.compare_digest(state.encode(), request.cookies.get(_COOKIE, "").encode())
    ticket = await redeem_one_time_token(request.db, "social", state) if same_browser else None
    return ticket == (request.caller.user_id, {"provider": flow})


def with_state(request: Request, response: Response, state: str) -> Response:
    """An empty state clears the cookie."""
    seconds = int(LIFETIMES["social"].total_seconds()) if state else 0
    response.set_cookie(
        _COOKIE, state, seconds, path="/api/github", secure=request.origin.startswith("https:"), httponly=True
    )
    return response
