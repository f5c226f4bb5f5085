"""Times the gate on a pull request with few and with many findings: python -m bench.gate"""

import statistics
import tempfile
import time
from pathlib import Path

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.servers import Server
from tests.support.terminal import Terminal
from thespider.server.db.cluster import Cluster


def pull_request(project, count):
    """Half of its findings are new. The others are known on main, and the model misses them at the merge base."""

    def side(names, blob, **fields):
        return snapshot(*(planned(files={name: blob}, bucket=name) for name in names), **fields)

    def answer(claim):
        path = claim["files"][0]["path"]
        return [] if claim["at_base"] else [report(f"Flaw {n} in {path}", path=path, line=20 * n + 1) for n in range(5)]

    old, new = ([f"{age}/{n}.py" for n in range(count // 10)] for age in ("old", "new"))
    Audit(project, side(old, "audited")).work(answer)
    anchors = project.api.get(f"{project.path}/anchors").json()
    found = [{key: one[key] for key in ("finding_id", "path", "line")} | {"state": "unchanged"} for one in anchors]
    head = side(old + new, "pushed", branch="feature", commit="c3", whereabouts=found)
    audit = Audit(project, head, base=side(old, "base", commit="c2", whereabouts=found))
    audit.work(answer)
    return audit


def median_ms(action, *arguments, **options):
    times = []
    for _ in range(7):
        started = time.perf_counter()
        action(*arguments, **options)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def main():
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name, "postgres"), "fsync=off") as cluster:
        server = Server(cluster.url(), Path(name)).start()
        try:
            workspace = server.workspace()
            login = {"THESPIDER_SERVER": server.url, "THESPIDER_TOKEN": workspace.owner.token}
            terminal = Terminal(Path(name, "checkout"), Path(name, "user"), **login)
            for count in (10, 200, 5000):
                project = workspace.project()
                audit = pull_request(project, count)
                terminal.configure(project)
                new, route = audit.get("/gate")["new"], median_ms(audit.get, "/gate")
                command = median_ms(terminal, "gate", "--campaign", audit.id, expect=1)
                print(f"{count:5} findings, {new:5} new: route {route:5.0f} ms, command {command:5.0f} ms", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
