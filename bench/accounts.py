"""Times sign-in and the lists that every client starts with: `python -m bench.accounts`."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import urllib3

from tests.support.browsers import PASSWORD, with_password
from tests.support.servers import Server
from thespider.server.db.cluster import Cluster

HTTP = urllib3.PoolManager(maxsize=16)
UNTHROTTLED = {f"THESPIDER_THROTTLE_{name}": 10**6 for name in ("ANONYMOUS", "SIGN_IN", "SIGN_IN_ANYWHERE")}


def timed(label, call, times=100):
    took = []
    for _ in range(times):
        start = time.perf_counter()
        assert call().status == 200
        took.append(time.perf_counter() - start)
    print(f"{label:44} median {statistics.median(took) * 1000:6.1f} ms")


def measure(server):
    workspace = server.workspace()
    owner = with_password(workspace.owner)
    path = f"/api/v1/workspaces/{workspace.id}"

    def get(path):
        return lambda: HTTP.request("GET", server.url + path, headers={"Authorization": f"Bearer {owner.token}"})

    def sign_in(_=None):
        body = {"email": owner.email, "password": PASSWORD}
        return HTTP.request("POST", f"{server.url}/api/auth/sign-in/email", json=body)

    timed("me", get("/api/v1/me"))
    timed("sign in", sign_in, 20)
    with ThreadPoolExecutor(8) as pool:
        flood = pool.map(sign_in, range(200))
        timed("me, beside 8 clients that sign in", get("/api/v1/me"))
        assert {reply.status for reply in flood} == {200}
    for size in (10, 2000):
        server.sql(f"""
            INSERT INTO users (name, email) SELECT 'Member', n || '@example.com' FROM generate_series(2, {size}) n
            ON CONFLICT DO NOTHING;
            INSERT INTO members SELECT '{workspace.id}', id, 'member' FROM users ON CONFLICT DO NOTHING;
            INSERT INTO projects (workspace_id, slug, name) SELECT '{workspace.id}', n, n
            FROM generate_series(1, {size}) n ON CONFLICT DO NOTHING; ANALYZE""")
        timed(f"list {size} members", get(f"{path}/members"))
        timed(f"list {size} projects", get(f"{path}/projects"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres") as cluster:
        running = Server(cluster.url(), Path(folder), **UNTHROTTLED).start()
        try:
            measure(running)
        finally:
            running.stop()
    print(f"load average {os.getloadavg()[0]:.1f}")
