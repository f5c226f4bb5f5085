import json
import re
from contextlib import contextmanager

import pytest

from tests.support.ledger import Agent, log, ok, refusal
from tests.support.reporting import new_report, send

REALTIME = "/api/v1/realtime"


@contextmanager
def following(user, url=""):
    with user.browser.stream("GET", url + REALTIME, timeout=30) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        assert reply.headers["cache-control"] == "no-cache, no-transform"
        lines = filter(None, reply.iter_lines())
        assert next(lines) == ": connected"
        yield (json.loads(line.removeprefix("data: ")) for line in lines)


def test_the_stream_takes_only_a_cookie(server, workspace):
    assert [client.get(REALTIME).status_code for client in (server.anonymous, workspace.owner.api)] == [401, 401]


@pytest.mark.slow
def test_a_member_hears_of_their_workspace_their_mail_and_their_discussions(server, workspace, project):
    owner, member, foreign = workspace.owner, workspace.member(), server.workspace().project()
    with following(member) as messages:
        log(foreign.workspace.owner, foreign)
        log(owner, project)
        assert next(messages) == {"type": "work-entry", "workspaceId": workspace.id}
        ok(Agent(owner, workspace).summary())
        assert next(messages) == {"type": "agent-entry", "workspaceId": workspace.id}
        report = new_report(owner, workspace)
        ok(send(owner, report, member), 201)
        assert next(messages) == {"type": "message"}
        ok(owner.api.put(f"/api/v1/report-contents/{report['reportContentId']}/reactions", json={"emoji": "+1"}))
        assert next(messages) == {"type": "report-discussion", "id": report["reportContentId"]}


def test_the_stream_stops_telling_when_access_ends(server, workspace, project):
    owner, member = workspace.owner, workspace.member()
    with following(member) as removed, following(owner) as signed_out:
        server.sql("DELETE FROM members WHERE user_id = %s", member.id)
        server.sql("DELETE FROM tokens WHERE user_id = %s AND kind = 'session'", owner.id)
        log(owner, project)
        assert list(signed_out) == []
        ok(member.api.post("/api/v1/inbox/read-all"), 204)
        assert next(removed) == {"type": "message"}


@pytest.mark.slow
def test_updates_cross_server_processes_hold_no_connection_and_obey_the_switches(start_server):
    first = start_server()
    second, project = start_server(database_url=first.database_url), first.workspace().project()
    owner = project.workspace.owner
    with following(owner, second.url) as messages:
        log(owner, project)
        assert next(messages)["type"] == "work-entry"
        held = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%realtime_enabled%'"
        assert first.sql(f"{held} AND state = 'idle in transaction'") == []
        first.sql("UPDATE instance SET realtime_enabled = false, agents_enabled = false")
        log(owner, project)
        assert list(messages) == []
    for path in (REALTIME, "/api/v1/agents", "/api/v1/agent-entries", "/api/v1/work-entries/x/agent-entries"):
        assert refusal(owner.browser.get(path)) == (403, "forbidden")
    first.sql("UPDATE instance SET realtime_enabled = true")
    listening = owner.api.stream("GET", f"{second.url}/mcp", headers={"Accept": "text/event-stream"})
    with following(owner, second.url) as messages, listening as idle:
        second.stop()
        assert (list(messages), idle.read()) == ([], b": ping\n\n")
    assert not re.search("Traceback|graceful shutdown exceeded", second.log.read_text())
