"""Times claim plus submit, until the reports are matched: `python -m bench.claims [SLICES] [PROJECTS] [EARLIER]`.

32 workers take one slice at a time from a server whose database syncs to disk, under a campaign's and a monthly budget
that the work nearly spends. Two models review each bucket and agree on three of their five reports. EARLIER attempts of
this month count against the budget too. The target is 100 slices a second.
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.findings import WORDS
from tests.support.audits import Audit, planned, report, snapshot
from tests.support.servers import Server
from thespider.client.api import Api
from thespider.server.db.cluster import Cluster

WORKERS = 32
COST = 0.1
MODELS = ["model-a", "model-b"]


def reports(claim):
    chance, files = random.Random(claim["slice_id"]), claim["files"]
    for flaw in (0, 1, 2, *((3, 4) if claim["model_code"] == MODELS[0] else (5, 6))):
        file, noun = files[flaw % len(files)], WORDS[flaw]
        yield report(
            f"Unchecked {noun} reaches sink_{flaw}() in load_{noun}",
            path=file["path"],
            line=10 + 40 * flaw,
            cwe=f"CWE-{(89, 79, 22, 918, 502, 78, 611)[flaw]}",
            quote=f"{noun} = sink_{flaw}(request.{noun})",
            anchor=f"{file['blob']}-{flaw}",
            symbol=f"load_{noun}",
            blob=file["blob"],
        ) | {"evidence": " ".join(chance.choices(WORDS, k=80)), "recommendation": " ".join(chance.choices(WORDS, k=30))}


def plan(count):
    for number in range(count // len(MODELS)):
        files = {f"src/part{number}/{word}.py": f"blob-{number}-{word}" for word in WORDS[:4]}
        yield from (planned(model, files, bucket=f"src/part{number}", estimate_usd=COST) for model in MODELS)


def work(api, project_ids):
    while claims := api.post("/v1/claims", {"worker": "bench", "models": MODELS, "project_ids": project_ids}):
        [claim] = claims
        result = {
            "reports": list(reports(claim)),
            "reviewed": [part["path"] for part in claim["files"]],
            "usage": {"input_tokens": 9000, "output_tokens": 900, "cost_usd": COST},
        }
        api.call("PUT", f"/v1/projects/{claim['project_id']}/attempts/{claim['attempt_id']}/result", result)


def cpu_seconds(pid):
    """Of that process, its living descendants and those that it has waited for."""
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    children = (child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split())
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def measure(server, postgres, slices, project_count, earlier):
    workspace = server.workspace()
    server.sql("UPDATE workspaces SET monthly_budget_usd = %s", COST * (earlier + 1.25 * slices))
    projects = [workspace.project() for _ in range(project_count)]
    server.sql(
        """INSERT INTO attempts (workspace_id, project_id, model_code, worker, estimate_usd, ended_at)
           SELECT %s, %s, 'model-a', 'bench', %s, now() FROM generate_series(1, %s)""",
        *(workspace.id, projects[0].id, COST, earlier),
    )
    each = slices // project_count
    audits = [Audit(one, snapshot(*plan(each)), detached=True, budget_usd=1.25 * COST * each) for one in projects]
    api = Api(server.url, workspace.owner.secret("worker", projects=projects))

    def clocks():
        return time.perf_counter(), cpu_seconds(server.process.pid), cpu_seconds(postgres), time.process_time()

    before = clocks()
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, [api] * WORKERS, [[project.id for project in projects]] * WORKERS))
    done = sum(audit.ended()["completed"] for audit in audits)
    wall, *cpu = (after - then for after, then in zip(clocks(), before, strict=True))
    [stored] = server.sql("SELECT count(*) AS reports, count(DISTINCT finding_id) AS findings FROM reports")
    assert stored["reports"] == 5 * done == 5 * sum(audit.get()["slice_count"] for audit in audits)
    print(f"{done} slices in {project_count} projects: {stored['reports']} reports, {stored['findings']} findings")
    print(f"{done / wall:.0f} slices/s at a load average of {os.getloadavg()[0]:.1f}")
    names = "server and matcher", "PostgreSQL", "workers"
    print("CPU a slice:", ", ".join(f"{name} {1000 * one / done:.1f} ms" for name, one in zip(names, cpu, strict=True)))


def main(slices=4000, project_count=4, earlier=0):
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder, "postgres")) as cluster:
        server = Server(cluster.url(), Path(folder)).start()
        try:
            postgres = Path(folder, "postgres/data/postmaster.pid").read_text().split()[0]
            measure(server, postgres, slices, project_count, earlier)
        finally:
            server.stop()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
