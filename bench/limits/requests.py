"""Single requests. Each trial gives its reply's status."""

import json
import socket
from datetime import date, timedelta

from bench.limits.scene import with_items
from tests.support import ledger
from tests.support.audits import Audit, planned, report, snapshot
from tests.support.github_app import deliver
from tests.support.reporting import REPORTS, new_report
from tests.support.uploads import import_body

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def head(scene, size):
    with socket.create_connection(("127.0.0.1", scene.server.port)) as connection:
        connection.sendall(b"GET /api/health HTTP/1.1\r\nHost: localhost\r\nA: ".ljust(size - 4, b"a") + b"\r\n\r\n")
        return int(connection.recv(1000).split()[1])


def matched(scene, path, body, method="POST"):
    status = scene.send(scene.project.path + path, body, method)
    scene.await_matching()
    return status


def import_request(scene, size):
    item = report("Flaw NNNNNNN", path="src/mNNNNNNN.py") | {"evidence": "Input reaches the query. " * 200}
    document = {"profile": "security", "files": [{"model_code": "t", "model_name": "t", "reports": ["ITEMS"]}]}
    return matched(scene, "/imports", with_items(document, item, size))


def import_reports(scene, count):
    return matched(scene, "/imports", import_body(count))


def plan(scene, size):
    item = planned(files={f"src/NNNNNNN/module{n}.py": "b" * 40 for n in range(40)}, bucket="NNNNNNN")
    document = {"profile": "security", "head": {"blobs": {}, "slices": ["ITEMS"]}}
    return matched(scene, "/campaigns", with_items(document, item, size))


def result(scene, size):
    [claim] = Audit(scene.project, snapshot(planned())).claim()
    item = report("Flaw NNNNNNN", path="mNNNNNNN.py") | {"evidence": "Input reaches the query. " * 260}
    body = with_items({"reviewed": ["app.py"], "reports": ["ITEMS"]}, item, size)
    return matched(scene, f"/attempts/{claim['attempt_id']}/result", body, "PUT")


def batch(scene, count, size=0, projects=None):
    entry = {"entryDate": "2026-06-01", "durationMinutes": 5, "description": "Tea"}
    entries = [entry | {"projectId": project.uid} for project in projects or [scene.project] * count]
    body = json.dumps({"workspaceId": scene.workspace.id, "entries": entries})
    return scene.send(f"{ledger.ENTRIES}/batch", body.ljust(size))


def batch_body(scene, size):
    return batch(scene, 1, size)


def batch_projects(scene, count):
    return batch(scene, count, projects=[scene.workspace.project() for _ in range(count)])


def events(scene, count, size=0):
    body = {"workspaceId": scene.workspace.id, "sessionId": "s", "events": [ledger.event(str(n)) for n in range(count)]}
    token = ledger.Agent(scene.owner, scene.workspace).api.headers["Authorization"]
    return scene.send("/api/v1/agent-events", json.dumps(body).ljust(size), headers={"Authorization": token})


def events_body(scene, size):
    return events(scene, 5000, size)


def mcp(scene, body):
    accepted = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    return scene.send("/mcp", body, headers=accepted | {"Authorization": f"Bearer {scene.owner.token}"})


def mcp_body(scene, size):
    return mcp(scene, json.dumps(PING).ljust(size))


def mcp_batch(scene, count):
    return mcp(scene, [PING | {"id": number} for number in range(count)])


def github_delivery(scene, size):
    scene.github()
    return deliver(scene.server, "ping", with_items({"items": ["ITEMS"]}, {"id": "NNNNNNN"}, size)).status_code


def share(scene):
    """The path of a link with the passcode `open`."""
    shares = f"{REPORTS}/{new_report(scene.owner, scene.workspace)['id']}/shares"
    return f"/share/{ledger.ok(scene.owner.api.post(shares, json={'passcode': 'open'}), 201)['token']}"


def share_form(scene, size):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return scene.send(share(scene), "passcode=open&rest=".ljust(size, "a"), headers=form)


def other_body(scene, size):
    return scene.send("/v1/projects", '{"name": "Another"}'.ljust(size))


def logo(scene, size):
    headers = {"Authorization": f"Bearer {scene.owner.token}", "Content-Type": "image/png"}
    return scene.send(f"/api/v1/workspaces/{scene.workspace.id}/logo", bytes(size), "PUT", headers)


def page_of_findings(scene, count):
    import_reports(scene, count)
    return scene.send(f"{scene.project.path}/findings?limit={count}", method="GET")


def page_of_entries(scene, count):
    for _ in range(3):
        batch(scene, 100)
    return scene.send(f"{ledger.ENTRIES}?workspaceId={scene.workspace.id}&limit={count}", method="GET")


def finding_ids(scene, count):
    import_reports(scene, count)
    return [row["id"] for row in scene.server.sql("SELECT id FROM findings WHERE project_id = %s", scene.project.id)]


def decision(scene, count):
    return scene.send(f"{scene.project.path}/findings/triage", {"status": "triaged", "ids": finding_ids(scene, count)})


def merge(scene, count):
    keeper, *ids = finding_ids(scene, count + 1)
    return scene.send(f"{scene.project.path}/findings/merge", {"keeper": keeper, "ids": ids})


def claim(scene, count):
    audit = Audit(scene.project, snapshot(*(planned(bucket=str(number)) for number in range(count))))
    wanted = {"models": audit.models, "project_ids": [scene.project.id], "campaign_id": audit.id, "limit": count}
    return scene.send("/v1/claims", {"worker": "w", "lease_seconds": 3600} | wanted)


def heartbeat(scene, count):
    audit = Audit(scene.project, snapshot(*(planned(bucket=str(number)) for number in range(count))))
    claims = [one for _ in range(0, count, 100) for one in audit.claim(100)]
    return scene.send("/v1/heartbeats", {"attempt_ids": [one["attempt_id"] for one in claims], "lease_seconds": 3600})


def webhooks(scene, count):
    path, body = f"/api/v1/workspaces/{scene.workspace.id}/webhooks", {"url": f"{scene.server.url}/nowhere"}
    return [scene.send(path, body) for _ in range(count)][-1]


def password(scene, length):
    return scene.owner.browser.post("/api/auth/set-password", json={"newPassword": "é" * length}).status_code


def stats(scene, days):
    period = {"from": str(first := date(2020, 1, 1)), "to": str(first + timedelta(days - 1))}
    return scene.owner.browser.get(f"/workspaces/{scene.workspace.id}/stats", params=period).status_code


def description(scene, length):
    return scene.send(ledger.ENTRIES, ledger.work(scene.project, description="é" * length))


def note(scene, length):
    return scene.send(ledger.ENTRIES, ledger.work(scene.project, note="é" * length))


def tags(scene, count):
    return scene.send(ledger.ENTRIES, ledger.work(scene.project, tags=[f"tag {number}" for number in range(count)]))


def sessions(scene, count, **fields):
    agent = ledger.Agent(scene.owner, scene.workspace)
    return [agent.summary(sessionId=str(number), **fields).raise_for_status().json()["id"] for number in range(count)]


def linked_sessions(scene, count):
    return scene.send(ledger.ENTRIES, ledger.work(scene.project, agentEntryIds=sessions(scene, count)))


def deleted_sessions(scene, count):
    body = {"workspaceId": scene.workspace.id, "ids": sessions(scene, count)}
    return scene.send("/api/v1/agent-entries/delete", body)
