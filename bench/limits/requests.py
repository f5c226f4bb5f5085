"""Single requests. Each trial gives its reply's status."""

from bench.limits.scene import with_items
from tests.support import ledger
from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reporting import REPORTS, new_report
from tests.support.uploads import import_body

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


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


def mcp(scene, body):
    accepted = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    return scene.send("/mcp", body, headers=accepted | {"Authorization": f"Bearer {scene.owner.token}"})


def mcp_batch(scene, count):
    return mcp(scene, [PING | {"id": number} for number in range(count)])


def share(scene):
    """Makes a link with the passcode `open`, and gives its path."""
    shares = f"{REPORTS}/{new_report(scene.owner, scene.workspace)['id']}/shares"
    return f"/share/{ledger.ok(scene.owner.api.post(shares, json={'passcode': 'open'}), 201)['token']}"


def other_body(scene, size):
    return scene.send("/v1/projects", '{"name": "Another"}'.ljust(size))


def webhooks(scene, count):
    path, body = f"/api/v1/workspaces/{scene.workspace.id}/webhooks", {"url": f"{scene.server.url}/nowhere"}
    return [scene.send(path, body) for _ in range(count)][-1]


def sessions(scene, count, **fields):
    agent = ledger.Agent(scene.owner, scene.workspace)
    return [agent.summary(sessionId=str(number), **fields).raise_for_status().json()["id"] for number in range(count)]
