"""Logging work and agent activity through the API."""

from tests.support.replies import checked_client

ENTRIES = "/api/v1/work-entries"


def ok(reply, status=200):
    assert reply.status_code == status, reply.text
    return reply.json() if reply.content else None


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def work(project, **fields):
    """The body that creates a work entry."""
    place = {"workspaceId": project.workspace.id, "projectId": project.uid}
    return place | {"durationMinutes": 30, "description": "Review"} | fields


def log(user, project, **fields):
    return ok(user.api.post(ENTRIES, json=work(project, **fields)), 201)


def event(source_id, time="09:00:00", day="2026-06-01", **fields):
    usage = {"input_tokens": 10, "output_tokens": 5}
    return {"sourceId": source_id, "timestamp": f"{day}T{time}Z", "usage": usage} | fields


class Agent:
    """A user's new agent. Its methods give the server's reply."""

    def __init__(self, user, workspace, name="Claude", kind="claude_code"):
        created = ok(user.browser.post("/api/v1/agents", json={"type": kind, "name": name}), 201)
        self.id, self.workspace = created["id"], workspace
        self.api = checked_client(user.server.url, headers={"Authorization": f"Bearer {created['secret']}"})

    def _post(self, path, fields):
        return self.api.post(f"/api/v1/{path}", json={"workspaceId": self.workspace.id, "sessionId": "s"} | fields)

    def events(self, *events, **fields):
        return self._post("agent-events", {"events": events} | fields)

    def finalize(self, **fields):
        return self._post("agent-events/finalize", fields)

    def summary(self, **fields):
        return self._post("agent-entries", {"durationMinutes": 10} | fields)
