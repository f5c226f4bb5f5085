"""An instance with something of everything, and what its API says of it.

`python -m tests.support.populated` renews the stored backup that the tests migrate.
"""

import json
import tempfile
from pathlib import Path

from tests.support import ledger, reporting
from tests.support.audits import Audit, planned, report, snapshot
from tests.support.servers import Server, User
from thespider.server.db.embedded.cluster import Cluster
from thespider.server.ops.backup import back_up

STORED_BACKUP = Path(__file__).parents[1] / "data/populated.backup"
STORED_READINGS = STORED_BACKUP.with_suffix(".json")


def populate(server):
    """Gives the owner's id, and the paths that show it all."""
    workspace = server.workspace()
    project, owner = workspace.project(), workspace.owner
    member = workspace.member(projects=[project])
    flaws = [
        report(),
        report("Tab\there, newline\nand \\N, in «Ünïcödé» 🕷", line=200, cwe="CWE-79", severity="low"),
        report("Path traversal in download", line=400, cwe="CWE-22"),
    ]
    audit = Audit(project, snapshot(planned("model-a"), planned("model-b")))
    audit.work(lambda claim: flaws, usage={"cost_usd": 0.5, "input_tokens": 100})
    findings = f"{project.path}/findings"
    ids = [finding["id"] for finding in owner.api.get(findings).json()["findings"]]
    for id, decision in zip(ids, ({"status": "accepted"}, {"status": "fixed", "commits": ["abc1234"]}), strict=False):
        ledger.ok(owner.api.post(f"{findings}/{id}/triage", json=decision))
    ledger.log(owner, project, entryDate="2026-06-01", tags=["review"])
    ledger.ok(ledger.Agent(owner, workspace).events(ledger.event("one"), ledger.event("two", "09:05:00")))
    summary = reporting.new_report(owner, workspace)
    ledger.ok(reporting.send(owner, summary, member), 201)
    ledger.ok(owner.api.post(f"/api/v1/reports/{summary['id']}/shares", json={}), 201)
    discussion = f"/api/v1/report-contents/{summary['reportContentId']}"
    ledger.ok(member.api.post(f"{discussion}/comments", json={"body": "Thanks"}), 201)
    server.await_rescoring()
    return owner.id, [
        f"{findings}/export",
        *(f"{findings}/{id}" for id in ids),
        audit.path,
        f"{audit.path}/slices",
        f"/api/v1/workspaces/{workspace.id}/members",
        f"/api/v1/work-entries?workspaceId={workspace.id}",
        f"/api/v1/agent-entries?workspaceId={workspace.id}",
        f"/api/v1/reports/{summary['id']}",
        f"/api/v1/reports/{summary['id']}/shares",
        f"{discussion}/discussion",
        "/api/v1/inbox?folder=sent",
    ]


def readings(server, user_id, paths):
    api = User(server, user_id, "", "").api
    replies = {path: json.loads(api.get(path).raise_for_status().text.replace(server.url, "")) for path in paths}
    return {path: reply | {"exportedAt": None} if "exportedAt" in reply else reply for path, reply in replies.items()}


def renew():
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch, "postgres")) as cluster:
        server = Server(cluster.url(), Path(scratch)).start()
        user_id, paths = populate(server)
        stored = {"user_id": user_id, "readings": readings(server, user_id, paths)}
        server.stop()
        back_up(cluster.url(), STORED_BACKUP, replace=True)
    STORED_READINGS.write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    renew()
