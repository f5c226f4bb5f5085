"""Claim plus submit, until the reports are matched.

Workers take one slice at a time, under a campaign's and a monthly budget that the work nearly spends. Two models review
each bucket and agree on three of their five reports. Earlier attempts of this month count against the budget too.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from bench.harness import Floor, Outcome, rate
from bench.shapes import WORDS
from tests.support.audits import Audit, planned, report, snapshot

WORKERS, SLICES, PROJECTS, EARLIER = 32, 1200, 4, 20_000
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


def measure(bench):
    server, workspace = bench.server, bench.server.workspace()
    budget = COST * (EARLIER + 1.25 * SLICES)
    server.sql("UPDATE workspaces SET monthly_budget_usd = %s WHERE id = %s", budget, workspace.id)
    projects = [workspace.project() for _ in range(PROJECTS)]
    server.sql(
        """INSERT INTO attempts (workspace_id, project_id, model_code, worker, estimate_usd, ended_at)
           SELECT %s, %s, 'model-a', 'bench', %s, now() FROM generate_series(1, %s)""",
        *(workspace.id, projects[0].id, COST, EARLIER),
    )
    each = SLICES // PROJECTS
    audits = [Audit(one, snapshot(*plan(each)), detached=True, budget_usd=1.25 * COST * each) for one in projects]
    token = workspace.owner.secret("worker", projects=projects)
    asked = {"worker": "bench", "models": MODELS, "project_ids": [project.id for project in projects]}

    def work(_):
        sent = 0
        while claims := bench.send(token, "POST", "/v1/claims", asked).json:
            [claim] = claims
            result = {
                "reports": list(reports(claim)),
                "reviewed": [part["path"] for part in claim["files"]],
                "usage": {"input_tokens": 9000, "output_tokens": 900, "cost_usd": COST},
            }
            path = f"/v1/projects/{claim['project_id']}/attempts/{claim['attempt_id']}/result"
            sent += bench.send(token, "PUT", path, result).sent
        return sent, time.thread_time()

    def everything():
        with ThreadPoolExecutor(WORKERS) as pool:
            sent, cpu = map(sum, zip(*pool.map(work, range(WORKERS)), strict=True))
        assert sum(audit.ended()["completed"] for audit in audits) == SLICES
        return Outcome(sent=sent, cpu_seconds=cpu)

    label = f"A slice, with {WORKERS} workers on {SLICES:,}"
    bench.time(label, everything, Floor(commit=True), target=10, once=True, each=SLICES, note=rate)
    [stored] = server.sql("SELECT count(*) FROM reports WHERE workspace_id = %s", workspace.id)
    assert stored["count"] == 5 * SLICES
    bench.get("A claim's brief", token, f"{audits[0].path}/brief")
    bench.get(f"A campaign's {each} slices", workspace.owner, f"{audits[0].path}/slices")
    bench.write("A claim that finds no work", token, "/v1/claims", asked)
