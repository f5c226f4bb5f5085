"""Builds the project that the sized groups read, and times the steps that build it."""

import itertools
import random
from dataclasses import dataclass

from bench.harness import Floor, Outcome
from bench.shapes import reviewed, sarif, scanned, upload
from tests.support.audits import planned, snapshot

LOG = 20_000  # results in one import
MODELS = ["model-a", "model-b"]
CHURN = ("triaged", "false_positive", "new", "accepted", "fixed", "needs_retest", "wont_fix")
OTHER_PROJECTS = 4

# Only what a list's indexes hold matters here, so these have no reports, and the checks on references are off.
_COPIES = """
SET session_replication_role = replica;
INSERT INTO findings (project_id, workspace_id, {columns})
SELECT {other.id}, '{other.workspace.id}', {columns} FROM findings WHERE project_id = {project.id}"""


@dataclass(frozen=True)
class Size:
    findings: int
    campaigns: int


SIZES = {"small": Size(200, 10), "20k": Size(20_000, 200), "200k": Size(200_000, 300)}


def finished(bench, project, path, body):
    """Starts a campaign, and waits for its end."""
    owner = project.workspace.owner
    started = outcome = bench.send(owner, "POST", project.path + path, body)
    while outcome.json["status"] == "running":
        outcome = bench.send(owner, "GET", f"{project.path}/campaigns/{started.json['id']}?wait=30")
    return Outcome(outcome.output, started.sent)


class Filled:
    """`crowded` is a finding that every audit reported, `plain` has two reports, and `turns` cycles through others."""

    def __init__(self, bench, size):
        self.bench, self.size, self.workspace = bench, size, bench.server.workspace()
        self.project, self.owner = self.workspace.project(), self.workspace.owner
        self.id, self.path, self._numbers = self.project.id, self.project.path, itertools.count()
        self.terminal = bench.terminal(self.owner)
        self.terminal.configure(self.project)
        self.first_audit, *_ = (self.audit().json["id"] for _ in range(size.campaigns))
        self.crowded = self._ids("ORDER BY report_count DESC, id")[0]
        self._imports()
        bench.time("An audit of two slices, from plan to end", self.audit, Floor(commit=True))
        self.last_audit = self.audit().json["id"]
        self.plain = self._ids("AND report_count = 2 AND 'model-a' = ANY (models) ORDER BY id DESC")[0]
        self._churn()
        if size.findings > LOG:
            self._other_projects()
        bench.server.sql("VACUUM ANALYZE")  # as autovacuum does within a minute
        self.turns = itertools.cycle(self._ids("AND status = 'new' AND 'model-a' <> ALL (models) ORDER BY id"))
        self.total = bench.send(self.owner, "GET", f"{self.path}/findings").json["summary"]["total"]
        assert size.findings <= self.total < size.findings + 5 * size.campaigns + 200, self.total
        self.page_sql = f"""SELECT id, title, status, path, line, likelihood FROM findings WHERE project_id = {self.id}
                            ORDER BY severity, likelihood DESC, id LIMIT 100"""
        self.reports_sql = f"SELECT body FROM reports WHERE finding_id = {self.crowded}"

    def _ids(self, rest):
        query = f"SELECT id FROM findings WHERE project_id = {self.id} AND merged_into IS NULL {rest}"
        return [id for (id,) in self.bench.database.execute(query)]

    def audit(self):
        """Two models report four flaws in a new file, and one in a file that changes every time."""
        number, sent = next(self._numbers), 0
        files = {"src/core.py": f"core-{number}", f"src/feature_{number}.py": f"blob-{number}"}
        head = snapshot(*(planned(model, files, bucket="src") for model in MODELS), commit=f"c{number}")
        plan = {"profile": "security", "head": head}
        campaign = self.bench.send(self.owner, "POST", f"{self.path}/campaigns", plan).json["id"]
        asked = {"worker": "bench", "models": MODELS, "project_ids": [self.id], "campaign_id": campaign, "limit": 2}
        for claim in self.bench.send(self.owner, "POST", "/v1/claims", asked).json:
            core, feature = ({**claim, "files": [file]} for file in claim["files"])
            reports = [*reviewed(core, ["SQL injection"], 200), *reviewed(feature)]
            result = {"reports": reports, "reviewed": list(files), "usage": {"cost_usd": 0.01}}
            sent += self.bench.send(
                self.owner, "PUT", f"{self.path}/attempts/{claim['attempt_id']}/result", result
            ).sent
        return Outcome(self.bench.send(self.owner, "GET", f"{self.path}/campaigns/{campaign}?wait=30").output, sent)

    def _imports(self):
        bench, count, storing = self.bench, min(self.size.findings, LOG), Floor(commit=True)
        for shift, label in ((0, f"{count:,} results"), (3, "the same, three lines down")):
            self.terminal.write({"log.sarif": (log := sarif(scanned(count, shift=shift)))})
            options = {"floor": Floor(python=True, commit=True), "sent": len(log), "target": 5000, "once": True}
            bench.command(self.terminal, "import", "log.sarif", "--json", "--fail-on=off", label=label, **options)
        self.imported = bench.last.json["campaign"]["id"]
        bench.get("The first list after it", self.owner, f"{self.path}/findings", once=True)
        anchors = bench.send(self.owner, "GET", f"{self.path}/anchors").json
        moved = [anchor | {"state": "unchanged", "line": anchor["line"] + 1} for anchor in anchors]
        unreviewed = planned(files={anchor["path"]: "blob" for anchor in moved}, failure="no_reviewer")
        plan = {"profile": "security", "head": snapshot(unreviewed, whereabouts=moved)}
        label = f"An audit that moves and carries {len(moved):,} findings"
        bench.time(label, lambda: finished(bench, self.project, "/campaigns", plan), storing, once=True)
        if parts := range(1, self.size.findings // LOG):
            for part in parts[:-1]:
                finished(bench, self.project, "/imports", upload(scanned(LOG, part)))
            last = upload(scanned(LOG, parts[-1]))
            label = f"Import the last {LOG:,}, by REST"
            bench.time(label, lambda: finished(bench, self.project, "/imports", last), storing, target=5000, once=True)

    def _churn(self):
        """A tenth of the findings are decided three times each, and the crowded one once for each campaign."""
        chance, statuses = random.Random(0), itertools.cycle(CHURN)
        others = self._ids(f"AND id NOT IN ({self.crowded}, {self.plain}) ORDER BY id")
        ids = chance.sample(others, self.size.findings // 10)
        step = min(len(ids) // 4, 1000)
        batches = [ids[start : start + step] for start in range(0, len(ids), step)] * 3

        def decide(batches):
            sent = 0
            for batch in batches:
                decision = {"ids": batch, "status": next(statuses), "reason": "Looked at again. " * 5}
                sent += self.bench.send(self.owner, "POST", f"{self.path}/findings/triage", decision).sent
            return Outcome(sent=sent)

        decide([[self.crowded]] * self.size.campaigns)
        label, storing = f"Triage {len(batches[0]):,} findings at once", Floor(commit=True)
        self.bench.time(label, lambda: decide(batches), storing, once=True, each=len(batches))
        label = "Until the likelihoods follow, in the background"
        self.bench.time(
            label,
            self.bench.server.await_rescoring,
            Floor(sql=f"SELECT sum(likelihood) FROM findings WHERE project_id = {self.id}"),
            once=True,
        )

    def _other_projects(self):
        names = [column.name for column in self.bench.database.execute("SELECT * FROM findings LIMIT 0").description]
        columns = ", ".join(name for name in names if name not in ("id", "project_id", "workspace_id"))
        for _ in range(OTHER_PROJECTS):
            other = self.bench.server.workspace().project()
            self.bench.server.sql(_COPIES.format(columns=columns, other=other, project=self.project))
        self.bench.server.sql("CHECKPOINT")
