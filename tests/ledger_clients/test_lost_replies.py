"""A command or a tool that is tried again after its reply was lost logs the work once."""

import asyncio
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

from tests.ledger_clients.test_mcp import audited, called, connected
from tests.support.ledger import ENTRIES, ok, work
from tests.support.reporting import REPORTS
from thespider.client.retries import idempotency_key

LOG = ("log", "Review", "--duration", "1h", "--project", "payments-api")


class LosesFirstReply(BaseHTTPRequestHandler):
    """Forwards to the test's server, and hangs up once that has performed the first POST."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = urllib3.request(self.command, self.server.backend + self.path, body=body, headers=dict(self.headers))
        if self.command == "POST" and not self.server.has_lost:
            self.server.has_lost = True
            return
        self.send_response_only(reply.status)
        self.end_headers()
        self.wfile.write(reply.data)

    do_POST = do_GET


@pytest.fixture
def unlucky(server, owner):
    with ThreadingHTTPServer(("127.0.0.1", 0), LosesFirstReply) as proxy:
        proxy.backend, proxy.has_lost = server.url, False
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        owner.env["THESPIDER_SERVER"] = f"http://127.0.0.1:{proxy.server_port}"
        yield owner
        proxy.shutdown()


def count(project):
    return len(ok(project.api.get(ENTRIES, params={"workspaceId": project.workspace.id})))


def test_running_log_again_adds_nothing_until_it_has_succeeded(project, unlucky):
    assert unlucky(*LOG, expect=None).returncode != 0
    unlucky(*LOG)
    assert count(project) == 1
    unlucky(*LOG)
    assert count(project) == 2


@pytest.mark.slow
def test_a_tool_that_is_called_again_gets_the_first_entry(workspace, project, unlucky):
    async def call_twice():
        async with connected("stdio", unlucky, workspace.owner) as client:
            return [(await client.call_tool("log_work", work(project))).is_error for _ in range(2)]

    assert asyncio.run(call_twice()) == [True, False]
    assert count(project) == 1


def test_over_http_a_model_is_told_that_it_has_just_logged_that(server, project):
    entry = called(project.api, "log_work", **work(project))
    assert f"logged already, as entry {entry['id']}" in called(project.api, "log_work", **work(project))
    server.sql("UPDATE work_entries SET created_at = now() - interval '6 minutes' WHERE id = %s", entry["id"])
    called(project.api, "log_work", **work(project))
    assert count(project) == 2


@pytest.mark.parametrize("tool", ["log_work", "log_work_batch", "log_work_github", "triage_finding"])
def test_a_tool_logs_the_same_work_twice_only_when_that_is_meant(workspace, project, tool):
    repository = f"acme/{workspace.slug}"
    mapping = {"repoFullName": repository, "projectId": project.uid}
    ok(project.api.post(f"/api/v1/workspaces/{workspace.id}/github-mappings", json=mapping), 201)
    audited(project)
    [finding] = ok(project.api.get(f"{project.path}/findings"))["findings"]
    item = {"projectId": project.uid, "entryDate": "2026-06-01", "durationMinutes": 5, "description": "Call"}
    arguments = {
        "log_work": work(project),
        "log_work_batch": {"workspaceId": workspace.id, "entries": [item]},
        "log_work_github": {"remotes": [f"https://github.com/{repository}"], "issueNumber": 1, "args": "1h"},
        "triage_finding": {"project": project.selector, "id": finding["id"], "status": "fixed", "spentMinutes": 5},
    }[tool]
    called(project.api, tool, **arguments)
    assert "set allowDouble to true" in called(project.api, tool, **arguments)
    assert count(project) == 1
    called(project.api, tool, **arguments, allowDouble=True)
    assert count(project) == 2


def test_a_batch_is_refused_for_one_repeated_item_but_not_for_twins_or_an_overwrite(workspace, project):
    def batch(*items):
        return called(project.api, "log_work_batch", workspaceId=workspace.id, entries=items)

    item = {"projectId": project.uid, "entryDate": "2026-06-01", "durationMinutes": 5, "description": "Call"}
    assert batch(item, item) == {"count": 2}
    assert "'Call' is logged already" in batch(item | {"description": "New"}, item)
    assert batch(item | {"startedAt": "2026-06-01T15:00:00Z"}) == {"count": 1}
    assert [batch(item | {"externalId": workspace.slug}) for _ in range(2)] == [{"count": 1}] * 2
    assert count(project) == 4


def test_a_model_saves_the_same_report_twice_only_when_that_is_meant(project):
    def create(**arguments):
        return called(project.api, "create_report", templateId="monthly", **arguments)

    first = create()
    assert f"saved already, as report {first['id']}" in create()
    create(allowDouble=True)
    create(name="Another")
    assert len(ok(project.api.get(REPORTS))) == 3


def test_a_key_is_shared_only_with_a_recent_try_that_failed(tmp_path, monkeypatch):
    def failed_try():
        with pytest.raises(ConnectionError), idempotency_key(b"request") as key:
            raise ConnectionError
        return key

    monkeypatch.setenv("THESPIDER_HOME", str(tmp_path))
    first = failed_try()
    assert failed_try() == first
    [kept] = (tmp_path / "unconfirmed").iterdir()
    os.utime(kept, (0, 0))
    assert failed_try() != first
    with idempotency_key(b"request") as running, idempotency_key(b"request") as beside:
        assert running != beside
