"""Coding agents, their hooks and their sessions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Required

from thespider.client.endpoints.base import Period, Subject, ledger_path, without_none

if TYPE_CHECKING:
    from thespider.schemas.agents import AgentEntry, AgentName, AgentSecret, AgentStats


class SessionFilters(Period, total=False):
    workspaceId: Required[str]
    agentId: str


class Agents(Subject):
    def register_hook(self, key: str, *, kind: str, name: str) -> AgentSecret:
        """Get a new token for the hook that has this key. The first call creates its agent."""
        return self._transport.call("PUT", f"/v1/hooks/{key}", {"type": kind, "name": name}, timeout=30)

    def revoke_hook(self, key: str) -> None:
        self._transport.call("DELETE", f"/v1/hooks/{key}", timeout=10)

    def send_events(
        self, workspace_id: str, session_id: str, events: Sequence[Mapping[str, object]], project_id: str | None
    ) -> AgentEntry:
        """Add responses to a session. It needs an agent's token."""
        body = {"workspaceId": workspace_id, "sessionId": session_id, "events": events, "projectId": project_id or None}
        return self._transport.post(ledger_path("agent-events"), without_none(body), timeout=30)

    def end_session(self, workspace_id: str, session_id: str, ended_at: str | None, refs: Sequence[str]) -> AgentEntry:
        """Mark a session as ended. It needs an agent's token."""
        body: dict[str, object] = {"workspaceId": workspace_id, "sessionId": session_id}
        if ended_at:
            body["endedAt"] = ended_at
        if refs:
            body["context"] = {"refs": refs}
        return self._transport.post(ledger_path("agent-events/finalize"), body, timeout=30)

    def sessions(
        self, filters: SessionFilters, *, limit: int | None = None, offset: int | None = None
    ) -> list[AgentEntry]:
        """Get one page of sessions, latest first."""
        return self._transport.get(ledger_path("agent-entries"), {**filters, "limit": limit, "offset": offset})

    def stats(self, filters: SessionFilters) -> AgentStats:
        """Sum the sessions of a period, whose two ends the filters must have."""
        return self._transport.get(ledger_path("agent-entries/stats"), filters)

    def list(self, workspace_id: str) -> list[AgentName]:
        """List the user's agents that have sessions in the workspace."""
        return self._transport.get(ledger_path("agent-entries/agents"), {"workspaceId": workspace_id})
