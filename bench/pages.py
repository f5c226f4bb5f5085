"""Times pages, and moving to the next finding in Chromium, with 20,000 findings: `python -m bench.pages [COUNT]`."""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.browser import launch, new_page
from tests.support.servers import Server
from thespider.server.db.cluster import Cluster
from thespider.server.http.call import SESSION_COOKIE
from thespider.wire.vocabulary import SEVERITIES

FLAWS = {"SQL injection": "CWE-89", "Path traversal": "CWE-22", "Open redirect": "CWE-601", "Weak hash": "CWE-328"}
EXCERPT = "".join(
    f"    rows_{n} = database.execute(f'SELECT * FROM t WHERE id = {{key}}', {n})  # why\n" for n in range(9)
)
FILES_A_BUCKET = 25

# From the key going down to the first frame that has the next finding's detail.
_STEP = """key => new Promise(resolve => {
    const began = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    }).observe(document.querySelector("#detail"), {childList: true});
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


def reports_for(claim):
    for file in claim["files"]:
        for place, (flaw, cwe) in enumerate(FLAWS.items()):
            path, line = file["path"], 10 + 100 * place
            facts = {"blob": file["blob"], "anchor": f"{path}{line}", "excerpt": EXCERPT, "excerpt_line": line - 4}
            severity = random.Random(f"{path}{line}").choice(SEVERITIES)
            found = report(f"{flaw} in {path}", path=path, line=line, severity=severity, cwe=cwe, **facts)
            yield found | {"evidence": "The `key` comes from the request and reaches the call unchecked. " * 6}


def audit(project, count, commit):
    buckets = {
        f"src/part_{part}": {f"src/part_{part}/file_{n}.py": f"blob-{part}-{n}" for n in range(FILES_A_BUCKET)}
        for part in range(count // FILES_A_BUCKET // len(FLAWS))
    }
    slices = [planned(model, files, bucket=name) for name, files in buckets.items() for model in ("model-a", "model-b")]
    return Audit(project, snapshot(*slices, commit=commit)).work(reports_for, usage={"cost_usd": 0.01})


def time_pages(project, campaign):
    workspace, base = project.workspace, f"/projects/{project.id}"
    finding = project.api.get(f"{project.path}/findings?offset=300&limit=1").json()["findings"][0]["id"]
    queries = ("", f"?finding={finding}", "?q=redirect", "?q=nothing", "?sort=title", f"?campaignId={campaign['id']}")
    with httpx.Client(base_url=workspace.server.url, cookies={SESSION_COOKIE: workspace.owner.session}) as client:
        for path in (
            *(f"{base}/findings{rest}" for rest in (*queries, "/rows?offset=10000", f"/{finding}/detail")),
            *(base + rest for rest in ("", "/campaigns", f"/campaigns/{campaign['id']}", "/models")),
            f"/workspaces/{workspace.id}",
        ):
            times = [client.get(path).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(30)]
            print(f"{path[:48]:48} median {statistics.median(times):6.1f} ms, least {min(times):6.1f} ms")


def time_keys(project):
    with sync_playwright() as playwright:
        page = new_page(launch(playwright), project.workspace.server.url, project.workspace.owner.session)
        page.goto(f"/projects/{project.id}/findings", wait_until="networkidle")
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_ms():
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration") * 1000

        for key, name in (("j", "next finding"), ("t", "confirm, and next finding")):
            times, began = [], busy_ms()
            for _ in range(60):
                times.append(page.evaluate(_STEP, key))
                time.sleep(0.15)
            cpu = (busy_ms() - began) / len(times)
            print(f"{name:48} median {statistics.median(times):6.1f} ms, most  {max(times):6.1f} ms, CPU {cpu:.0f} ms")


def main(count):
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres") as cluster:
        server = Server(cluster.url(), Path(folder)).start()
        try:
            project = server.workspace().project()
            audit(project, count, "first")
            campaign = audit(project, count, "second")
            print(f"{campaign['open_findings']:,} findings, {campaign['slice_count']} slices a campaign")
            time_pages(project, campaign)
            time_keys(project)
            print(f"load average {os.getloadavg()[0]:.1f}")
        finally:
            server.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
