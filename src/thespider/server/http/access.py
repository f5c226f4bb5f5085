"""The rule that each route declares."""

from typing import Literal

import msgspec

from thespider.schemas.accounts import Kind, Scope
from thespider.schemas.workspaces import Role
from thespider.server.settings import throttle_requests

MIB = 1 << 20

USERS: frozenset[Kind] = frozenset({"session", "personal"})
SESSIONS: frozenset[Kind] = frozenset({"session"})
AGENTS: frozenset[Kind] = frozenset({"agent"})
USERS_AND_CI: frozenset[Kind] = USERS | {"ci"}
AUDITORS: frozenset[Kind] = USERS | {"ci", "worker"}


class Throttle(msgspec.Struct, frozen=True):
    """Routes that share a Throttle share its budget."""

    name: str
    requests: int
    seconds: int = 60

    @property
    def allowed(self) -> int:
        """`THESPIDER_THROTTLE_<NAME>` changes the number of requests."""
        return throttle_requests(self.name, self.requests)


class Access(msgspec.Struct, frozen=True):
    """A path's `{workspace_id}`, `{project_uid}` or `{project_id}` must name something that the caller may see.

    `role` and `live` apply to that workspace. `{project_id}` also needs access to the project itself.
    """

    scope: Scope | None = None  # that a personal token must hold
    role: Role = "member"
    live: bool = False  # the workspace is not archived
    kinds: frozenset[Kind] = USERS  # of credential; none makes the route public
    root: bool = False  # an instance admin
    switch: Literal["agents", "realtime"] | None = None
    throttle: Throttle | None = None
    max_body: int = MIB
    cross_site: bool = False  # other sites may post here; the route must not act on a cookie


PUBLIC = Access(kinds=frozenset())
COOKIE = Access(kinds=SESSIONS)
READ = Access("read")
WRITE = Access("write")
ROOT = Access("admin", root=True)

# Whatever adds to the ledger shares one budget: people's work, agents' sessions and work on GitHub issues.
LEDGER_THROTTLE = Throttle("ledger", 120)
LEDGER_MAX_BODY = 8 * MIB
LOG_WORK = Access("write", throttle=LEDGER_THROTTLE, max_body=LEDGER_MAX_BODY)
