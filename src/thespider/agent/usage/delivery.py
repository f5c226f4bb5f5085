"""Sending the spool to the server. Whatever is refused or cannot be sent stays in it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from thespider.agent.usage.installation import Installation, load_installation
from thespider.agent.usage.spool import Session, Spool, delivery_lock
from thespider.client import local
from thespider.client.api import Api
from thespider.client.connect import connect
from thespider.client.endpoints.agents import Agents
from thespider.client.errors import Failure, Unreachable
from thespider.client.logins import LOCAL, Logins

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Project

P = ParamSpec("P")

_BATCH_SIZE = 2000


def deliver(installation: Installation, spool: Spool, logins: Logins) -> None:
    """Send each session that the server has not heard all of, and note the last problem for `hook status`."""
    with delivery_lock(installation):
        current = load_installation(installation.program)  # whoever held the lock may have renewed the token
        if not (current and current.token and current.server == installation.server):
            return
        delivery = _Delivery(current, spool, logins)
        problem = None
        for session in spool.list_pending_sessions():
            try:
                delivery.send(session)
            except Failure as failure:
                problem = failure.message
                if isinstance(failure, Unreachable):
                    break
        spool.set_fact("problem", problem)


class _Delivery:
    def __init__(self, installation: Installation, spool: Spool, logins: Logins) -> None:
        self._installation = installation
        self._spool = spool
        self._logins = logins

    def send(self, session: Session) -> None:
        destination = self._find_destination(session.project)
        if not destination:
            self._spool.forget(session.id)
            return
        workspace_id, project_id = destination
        while events := self._spool.list_unsent_events(session.id, _BATCH_SIZE):
            try:
                self._call_as_agent(Agents.send_events, workspace_id, session.id, events, project_id)
            except Failure as failure:
                if "belongs to another session" not in failure.message:  # a fork's copies of what the server has
                    raise
            self._spool.mark_sent(events)
            self._spool.set_fact("last_sent_at", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
        if session.ending:
            refs = self._pull_requests(session)
            try:
                self._call_as_agent(Agents.end_session, workspace_id, session.id, session.latest, refs)
            except Failure as failure:
                if failure.code != "not_found":  # a session without a response has no entry
                    raise
            self._spool.mark_ended(session.id)

    def _pull_requests(self, session: Session) -> list[str]:
        """List its pull requests, but not those of an unrelated repository. A fork has its upstream's name."""
        if self._installation.sessions == "all":
            return session.refs
        name = (session.repository or "").rpartition("/")[2]
        return [ref for ref in session.refs if f"/{name.lower()}#" in ref.lower()]

    def _find_destination(self, selector: str | None) -> tuple[str, str | None] | None:
        """Return the workspace and project to record a session in, or None if the user has not asked to send it."""
        installation = self._installation
        project = self._find_project(selector) if selector else None
        if project and (project["workspace_id"] == installation.workspace_id or installation.sessions != "workspace"):
            return project["workspace_id"], project["uid"]
        return (installation.workspace_id, installation.project_id) if installation.sessions == "all" else None

    def _find_project(self, selector: str) -> "Project | None":
        try:
            project = self._user_api().projects.find(selector, timeout=30)
        except Failure as failure:
            has_fallback = failure.code == "auth_store_unreadable" and self._installation.sessions == "all"
            if failure.code == "project_not_found" or has_fallback:
                return None
            raise
        return project

    def _call_as_agent(
        self, method: Callable[Concatenate[Agents, P], object], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Call a method with the hook's token, and once more with a new token if that one is refused."""
        try:
            method(self._agent_api().agents, *args, **kwargs)
        except Failure as failure:
            if failure.http_status != 401:
                raise
            self._installation.renew_token(self._user_api())  # it ended with a login, and there may be a new one
            self._installation.save()
            method(self._agent_api().agents, *args, **kwargs)

    def _user_api(self) -> Api:
        if self._installation.server == LOCAL:  # a login in the environment must not stand in for it
            login = self._logins.read().get(LOCAL)
            return Api(self._url(), login.token if login else None)
        return connect(self._installation.server, self._logins)

    def _agent_api(self) -> Api:
        return Api(self._url(), self._installation.token)

    def _url(self) -> str:
        return local.ensure_running().url if self._installation.server == LOCAL else self._installation.server
