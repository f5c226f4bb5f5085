"""A command or a tool that is tried again after its reply was lost logs the work once."""

import asyncio
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

from tests.ledger_clients.test_mcp import called, connected
from tests.support.ledger import ENTRIES, ok, work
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
