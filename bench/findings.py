"""Times intake, lists, export and triage over HTTP: `python -m bench.findings [THOUSANDS OF FINDINGS]`."""

import contextlib
import itertools
import os
import random
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import urllib3

from tests.support.audits import planned, snapshot
from tests.support.servers import Server
from thespider.server.db.cluster import Cluster
from thespider.wire.vocabulary import SEVERITIES, SORTS

LOG = 20_000  # results in one import
WORDS = "order invoice customer session payment refund coupon address parcel ticket profile upload ledger".split()  # noqa: SIM905


def results(count, part, *, shift=0, files=None):
    chance = random.Random(part)
    for number in range(count):
        rule, noun, other = chance.randrange(40), chance.choice(WORDS), chance.choice(WORDS)
        file = number % (files or count // 8)
        line = 10 + number // (files or count // 8) * 7 + shift
        quote = f"{noun} = sink_{rule}({other}_{number}, context=self.{noun}_context)"
        yield {
            "title": f"Possible weakness {rule} in load_{noun}(): '{other}_{number}' reaches sink_{rule}()",
            "severity": SEVERITIES[rule % 5],
            "cwes": [f"CWE-{20 + rule * 7}"],
            "categories": [WORDS[rule % len(WORDS)]],
            "rule": f"rule-{rule}",
            "evidence": " ".join(chance.choices(WORDS, k=45)),
            "files": [{"path": f"src/part{part}/{WORDS[file % len(WORDS)]}_{file}.py", "line": line, "quote": quote}],
        }


class Project:
    def __init__(self, workspace):
        self.url = workspace.server.url + workspace.project().path
        self.http = urllib3.PoolManager(maxsize=8, headers={"Authorization": f"Bearer {workspace.owner.token}"})

    def send(self, path, body=None, **query):
        reply = self.http.request("POST" if body else "GET", self.url + path, body=body, fields=query or None)
        assert reply.status < 300, reply.data
        return reply.data

    def ask(self, path, body=None, **query):
        return msgspec.json.decode(self.send(path, body and msgspec.json.encode(body), **query))

    def campaign(self, label, path, body):
        encoded, campaign = msgspec.json.encode(body), {}

        def finish():
            campaign.update(msgspec.json.decode(self.send(path, encoded)))
            while campaign["status"] == "running":
                campaign.update(self.ask(f"/campaigns/{campaign['id']}", wait=30))

        timed(label, finish, 1)
        return campaign["id"]

    def load(self, label, reports, **fields):
        file = {"model_code": "scanner", "model_name": "Scanner", "reports": list(reports)}
        return self.campaign(label, "/imports", {"profile": "security", "files": [file], **fields})


def cpu_seconds(pid=None):
    """Of all processes below this one, the server's and PostgreSQL's. It says more than the clock on a busy machine."""
    total = 0.0
    for task in Path(f"/proc/{pid or os.getpid()}/task").glob("*"):
        with contextlib.suppress(OSError):
            total += int((task / "schedstat").read_text().split()[0]) / 1e9 if pid else 0
            total += sum(cpu_seconds(child) for child in (task / "children").read_text().split())
    return total


def timed(label, call, times=15):
    took, used = [], []
    for _ in range(times):
        cpu, start = cpu_seconds(), time.perf_counter()
        call()
        took.append(time.perf_counter() - start)
        used.append(cpu_seconds() - cpu)
    print(f"{label:52} {statistics.median(took) * 1000:7.1f} ms, CPU {statistics.median(used) * 1000:7.1f}")


def peak_megabytes(server):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) // 1024


def time_lists(project, campaigns):
    filters = [
        *({"sort": sort} for sort in SORTS),
        {"status": "actionable", "severity": "critical,high"},
        {"status": "needs_retest"},
        {"status": "closed", "sort": "title"},
        {"bucket": "import"},
        {"category": "refund"},
        {"branch": "main"},
        {"q": "invoice"},
        {"q": "Refund_1234"},
        {"q": "load_", "sort": "updated_desc"},
        {"minLikelihood": 0.2},
        {"since": campaigns[0]},
        *({"campaignId": campaign} for campaign in campaigns[:3]),
    ]
    for query in filters:
        total = project.ask("/findings", **query)["summary"]["total"]
        for offset in sorted({0, total // 2 if total > 200 else 0}):
            asked = query | {"profile": "security", "offset": offset}
            label = " ".join(f"{name}={value}" for name, value in query.items())
            timed(f"{label} @{offset}", lambda asked=asked: project.send("/findings", **asked), 7)
    with ThreadPoolExecutor(8) as pool:
        timed("1000 lists at 8 clients", lambda: list(pool.map(lambda _: project.send("/findings"), range(1000))), 1)


def time_decisions(project):
    ids = [finding["id"] for finding in project.ask("/findings")["findings"]]
    timed("show", lambda: project.send(f"/findings/{ids[0]}"))
    turns = itertools.cycle(ids)
    for status in ("triaged", "false_positive", "fixed"):
        decision = {"status": status, "reason": "a benchmark"}
        timed(f"triage to {status}", lambda body=decision: project.ask(f"/findings/{next(turns)}/triage", body))
    timed("scoreboard", lambda: project.send("/models"), 3)
    timed("anchors", lambda: project.send("/anchors"), 3)


def measure(server, thousands):
    workspace = server.workspace()
    for count in (500, 5000):
        crowded = Project(workspace)
        crowded.load(f"{count} results in one file", results(count, 0, files=1))
        crowded.load("the same, shifted", results(count, 0, files=1, shift=3))

    project = Project(workspace)
    campaigns = [project.load(f"import {LOG}", results(LOG, 0))]
    timed("the first page after it", lambda: project.send("/findings"), 1)
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # forgets the import's peak
    before = peak_megabytes(server)
    timed("export", lambda: project.send("/findings/export"), 3)
    print(f"{'added to the peak memory by the export':52} {peak_megabytes(server) - before:7} MB")
    campaigns.append(project.load("the same, shifted", results(LOG, 0, shift=3), complete=True))
    moved = [anchor | {"state": "unchanged", "line": anchor["line"] + 1} for anchor in project.ask("/anchors")]
    reviewed = planned(files={anchor["path"]: "blob" for anchor in moved}, failure="no_reviewer")
    plan = {"profile": "security", "head": snapshot(reviewed, whereabouts=moved)}
    campaigns.append(project.campaign("a run that moves and carries them all", "/campaigns", plan))
    for part in range(1, thousands * 1000 // LOG):
        project.load(f"import {LOG} more", results(LOG, part))
    assert project.ask("/findings")["summary"]["open"] == max(thousands * 1000 // LOG, 1) * LOG
    server.sql("VACUUM findings")  # as autovacuum does within a minute
    time_lists(project, campaigns)
    time_decisions(project)
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres") as cluster:
        running = Server(cluster.url(), Path(folder)).start()
        try:
            measure(running, int(sys.argv[1]) if len(sys.argv) > 1 else 20)
        finally:
            running.stop()
