"""The same work on an input and on ten times as much."""

import random

from bench.harness import Floor
from bench.project import finished
from bench.shapes import prose, scanned, upload
from tests.support.audits import Audit, planned, report, snapshot


def measure(bench):
    workspace = bench.server.workspace()
    finished(bench, workspace.project(), "/imports", upload(scanned(8)))  # starts the matcher's process
    for steps, count in ((_spread, 1000), (_one_file, 400), (_one_finding, 100), (_gate, 200)):
        smaller, larger = (list(steps(bench, workspace.project(), size)) for size in (count, 10 * count))
        for one, ten in zip(smaller, larger, strict=True):
            bench.tables.growth(ten and ten.label, one, ten)


def _import(bench, project, label, reports):
    body = upload(reports)
    return bench.time(label, lambda: finished(bench, project, "/imports", body), Floor(commit=True), once=True)


def _spread(bench, project, count):
    yield _import(bench, project, f"Import {count:,}", scanned(count))
    stored = f"SELECT body FROM reports WHERE campaign_id = {bench.last.json['id']}"
    yield bench.get(f"Export {count:,}", project.workspace.owner, f"{project.path}/findings/export", sql=stored)


def _one_file(bench, project, count):
    yield _import(bench, project, f"Import {count:,} in one file", scanned(count, files=1))
    yield _import(bench, project, f"Import those {count:,} three lines down", scanned(count, files=1, shift=3))


def _one_finding(bench, project, count):
    chance = random.Random(0)
    audit = Audit(project, snapshot(*(planned(f"model-{n % 10}", pass_code=f"pass-{n // 10}") for n in range(count))))

    def answer(claim):
        return [report(anchor="a", blob="blob-1") | {"evidence": prose(chance, 80)}]

    label = f"Match {count:,} slices that report one flaw"
    yield bench.time(label, lambda: audit.work(answer), Floor(commit=True), once=True)
    [finding] = project.api.get(f"{project.path}/findings").json()["findings"]
    owner, stored = project.workspace.owner, f"SELECT body FROM reports WHERE finding_id = {finding['id']}"
    yield bench.get(f"A finding of {count:,} reports", owner, f"{project.path}/findings/{finding['id']}", sql=stored)


def _gate(bench, project, count):
    """Half of the findings are new. The others are known on main, and the model misses them at the merge base."""

    def side(names, blob, **fields):
        return snapshot(*(planned(files={name: blob}, bucket=name) for name in names), **fields)

    def answer(claim):
        path = claim["files"][0]["path"]
        return (
            [] if claim["at_base"] else [report(f"Flaw {n} in {path}", path=path, line=20 * n + 1) for n in range(20)]
        )

    old, new = ([f"{age}/{n}.py" for n in range(count // 40)] for age in ("old", "new"))
    Audit(project, side(old, "audited")).work(answer)
    anchors = project.api.get(f"{project.path}/anchors").json()
    found = [{key: one[key] for key in ("finding_id", "path", "line")} | {"state": "unchanged"} for one in anchors]
    head = side(old + new, "pushed", branch="feature", commit="c3", whereabouts=found)
    audit = Audit(project, head, base=side(old, "base", commit="c2", whereabouts=found))
    audit.work(answer)
    stored = f"SELECT id, title FROM findings WHERE project_id = {project.id}"
    label = f"The gate of a pull request with {count:,} findings"
    yield bench.get(label, project.workspace.owner, f"{audit.path}/gate", sql=stored)
    assert bench.last.json["new"] == count // 2
