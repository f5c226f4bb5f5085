"""Times the ledger with 100,000 work entries and 20,000 agent entries: `python -m bench.ledger`."""

import itertools
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import urllib3

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.ledger import Agent, event, work
from tests.support.reporting import draft
from tests.support.servers import Server
from thespider.server.db.cluster import Cluster

HTTP = urllib3.PoolManager()

# Two years of twenty people on ten projects, which makes about 4,100 entries a month.
FILL = """
SELECT setseed(0);
INSERT INTO work_entries (workspace_id, project_uid, user_id, entry_date, duration_minutes, description, note, tags,
                          source)
SELECT '{workspace}', (ARRAY{projects})[1 + floor(random() * 10)], (ARRAY{users})[1 + floor(random() * 20)],
       date '2025-01-01' + floor(random() * 730)::int, 15 + n % 200, 'Reviewed the change to module ' || md5(n::text),
       CASE WHEN n % 3 = 0 THEN repeat('A note on what is left. ', 5) END, ARRAY['tag' || n % 12, 'review'], 'api'
FROM generate_series(1, 100000) n;
INSERT INTO agent_entries (workspace_id, project_uid, user_id, agent_id, session_id, duration_minutes, active_minutes,
                           event_count, total_tokens, input_tokens, output_tokens, model, context, started_at, ended_at)
SELECT '{workspace}', (ARRAY{projects})[1 + n % 10], '{owner}', '{agent}', 'old-' || n, 30, 20, 50, 3000, 2000, 1000,
       'claude-sonnet-4-5', '{{"models": ["claude-sonnet-4-5"], "branches": ["main"]}}', at, at + interval '30 minutes'
FROM generate_series(1, 20000) n, LATERAL (SELECT timestamptz '2025-01-01Z' + n * interval '52 minutes' AS at) _;
"""


def timed(label, target, call, times=100):
    took = []
    for _ in range(times + 1):
        start = time.perf_counter()
        reply = call()
        took.append((time.perf_counter() - start) * 1000)
        assert reply.status < 300, reply.data
    first, *warm = took
    goal = f"target {target}" if target else ""
    print(f"{label:42} median {statistics.median(warm):7.1f} ms   least {min(warm):7.1f}   first {first:7.1f}   {goal}")
    return reply.json()


def measure(server):
    workspace = server.workspace()
    owner, projects = workspace.owner, [workspace.project(f"Project {number}") for number in range(10)]
    users = [owner, *(workspace.member(projects=projects[:5]) for _ in range(19))]
    agent, user_ids = Agent(owner, workspace), [user.id for user in users]
    uids = [project.uid for project in projects]
    server.sql(FILL.format(workspace=workspace.id, projects=uids, users=user_ids, owner=owner.id, agent=agent.id))
    server.sql("VACUUM ANALYZE")

    def request(method, path, client=owner.api, bodies=None):
        headers = {"Authorization": client.headers["authorization"], "Content-Type": "application/json"}
        url = f"{server.url}/api/v1/{path}"
        return lambda: HTTP.request(method, url, headers=headers, body=bodies and next(bodies))

    def get(path, client=owner.api, query=""):
        return request("GET", f"{path}?workspaceId={workspace.id}{query}", client)

    def post(path, *bodies, client=owner.api):
        return request("POST", path, client, itertools.cycle([json.dumps(body) for body in bodies]))

    def session(name, size):
        usage = {"input_tokens": 3, "output_tokens": 200, "cache_read_input_tokens": 40_000, "service_tier": "standard"}
        facts = {"usage": usage, "model": "claude-sonnet-4-5", "attributes": {"vcs.ref.head.name": "main"}}
        events = [event(f"{name}-{n}", f"09:{n % 60:02}:00", day="2024-06-01", **facts) for n in range(size)]
        return {"workspaceId": workspace.id, "projectId": uids[0], "sessionId": name, "events": events}

    timed("List 50 entries", 3, get("work-entries"))
    timed("  as a member of half the projects", None, get("work-entries", users[1].api))
    timed("Stats, all time", 50, get("work-entries/stats"), 30)
    timed("  as a member of half the projects", None, get("work-entries/stats", users[1].api), 30)
    timed("Tags", None, get("work-entries/tags"), 30)
    timed("List 50 agent entries", 5, get("agent-entries"))
    timed("Agent stats, all time", None, get("agent-entries/stats", query="&from=2025-01-01&to=2026-12-31"), 30)
    timed("Search with no match", 50, get("search", query="&q=nowhere"), 30)
    timed("Search that matches everything", None, get("search", query="&q=review"), 30)
    monthly = timed("Monthly report", 330, post("reports", draft(workspace, "monthly", userIds=user_ids)), 20)
    print(f"  of {monthly['renderedMarkdown'].count('Reviewed the change'):,} entries")
    timed("A link to it", None, post(f"reports/{monthly['id']}/shares", {}), 3)
    timed("Create an entry", 6, post("work-entries", work(projects[0])))
    timed("Ingest 50 events", 12, post("agent-events", *(session(f"s{n}", 50) for n in range(101)), client=agent.api))
    timed("Resend 5,000 events", None, post("agent-events", session("long", 5000), client=agent.api), 10)
    found = [
        report(f"Flaw {n} in load_user", path=f"src/m{n}.py", excerpt="row = query(sql)\n" * 9) for n in range(2000)
    ]
    Audit(projects[0], snapshot(planned())).work(lambda _: found)
    timed(
        "Audit report of 2,000 findings", None, post("reports", draft(workspace, "audit", dateRange="last_7_days")), 5
    )
    print("load average", os.getloadavg())


def main():
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres") as cluster:
        server = Server(cluster.url(), Path(folder), THESPIDER_THROTTLE_LEDGER=10**6).start()
        try:
            measure(server)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
