"""Times the ledger's pages with 100,000 work entries and 20,000 agent entries: `python -m bench.ledger_pages`."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.ledger import FILL, HTTP
from tests.support.audits import Audit, planned, snapshot
from tests.support.ledger import Agent
from tests.support.reporting import new_report
from tests.support.servers import Server
from thespider.server.db.cluster import Cluster
from thespider.server.http.call import SESSION_COOKIE


def measure(server):
    workspace = server.workspace()
    owner, projects = workspace.owner, [workspace.project(f"Project {number}") for number in range(10)]
    users = [owner, *(workspace.member(projects=projects[:5]) for _ in range(19))]
    ids = {"projects": [project.uid for project in projects], "users": [user.id for user in users]}
    server.sql(FILL.format(workspace=workspace.id, owner=owner.id, agent=Agent(owner, workspace).id, **ids))
    server.sql("VACUUM ANALYZE")
    monthly, base = new_report(owner, workspace, "monthly", userIds=ids["users"]), f"/workspaces/{workspace.id}"

    def timed(label, path, user=owner, times=20):
        took = []
        for _ in range(times):
            start = time.perf_counter()
            reply = HTTP.request("GET", server.url + path, headers={"Cookie": f"{SESSION_COOKIE}={user.session}"})
            took.append((time.perf_counter() - start) * 1000)
            assert reply.status == 200, reply.data
        print(f"{label:42} median {statistics.median(took):7.1f} ms   least {min(took):7.1f}")

    timed("Timeline", f"{base}/timeline")
    timed("  as a member of half the projects", f"{base}/timeline", users[1])
    timed("  by a tag that nothing has", f"{base}/timeline?tag=nowhere")
    timed("Stats of a month", f"{base}/stats?from=2026-06-01&to=2026-06-30")
    timed("Stats of two years", f"{base}/stats?from=2025-01-01&to=2026-12-31")
    timed("A report of 4,100 entries", f"/reports/{monthly['id']}", times=5)
    audit = Audit(projects[0], snapshot(planned()))
    server.sql("UPDATE agent_entries SET campaign_id = %s", audit.id)
    server.sql("VACUUM ANALYZE")
    timed("Timeline, all agent entries from an audit", f"{base}/timeline")
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres") as cluster:
        running = Server(cluster.url(), Path(folder)).start()
        try:
            measure(running)
        finally:
            running.stop()
