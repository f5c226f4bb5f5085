"""Driving campaigns over HTTP, as a worker does."""


def report(title="SQL injection in load_user", *, path="app.py", line=10, severity="high", cwe="CWE-89", **facts):
    """A report with one citation, to which `facts` are added: anchor, symbol, blob, quote."""
    citation = {"path": path, "line": line, **facts}
    return {"title": title, "severity": severity, "cwes": [cwe] if cwe else [], "files": [citation]}


def planned(model="model-a", files=None, *, bucket="root", pass_code="general", **fields):
    """A slice over `files`, a dict of path to blob."""
    return {
        "bucket_code": bucket,
        "pass_code": pass_code,
        "pass_name": pass_code.title(),
        "model_code": model,
        "model_name": model,
        "files": [{"path": path, "blob": blob} for path, blob in (files or {"app.py": "blob-1"}).items()],
        **fields,
    }


def snapshot(*slices, branch="main", commit="c1", **fields):
    blobs = {part["path"]: part["blob"] for one in slices for part in one["files"]}
    return {"branch": branch, "commit": commit, "blobs": blobs, "slices": list(slices), **fields}


class Audit:
    """A campaign: `Audit(project, snapshot(planned()))`. Further keywords go into the plan."""

    def __init__(self, project, head, *, api=None, profile="security", **plan):
        self.project, self.api = project, api or project.api
        self.models = sorted({one["model_code"] for part in (head, plan.get("base")) if part for one in part["slices"]})
        started = self.api.post(f"{project.path}/campaigns", json={"profile": profile, "head": head, **plan})
        assert started.status_code == 201, started.text
        self.id = started.json()["id"]
        self.path = f"{project.path}/campaigns/{self.id}"

    def claim(self, limit=1, **request):
        defaults = {"worker": "test", "models": self.models, "project_ids": [self.project.id], "campaign_id": self.id}
        return self.api.post("/v1/claims", json=defaults | {"limit": limit} | request).raise_for_status().json()

    def submit(self, claim, reports=(), **result):
        """By default, a review of all the slice's files."""
        body = {"reports": list(reports), "reviewed": [part["path"] for part in claim["files"]], **result}
        url = f"{self.project.path}/attempts/{claim['attempt_id']}/result"
        return self.api.put(url, json=body).raise_for_status().json()

    def work(self, answer=lambda claim: [], **result):
        """Answer every slice with the reports that `answer(claim)` gives, until the campaign ends."""
        while True:
            for claim in (claims := self.claim(100)):
                self.submit(claim, answer(claim), **result)
            if not claims and (campaign := self.get(wait=0.1))["status"] != "running":
                return campaign

    def get(self, rest="", **query):
        return self.api.get(self.path + rest, params=query).raise_for_status().json()

    def ended(self):
        campaign = self.get(wait=30)
        assert campaign["status"] != "running", campaign
        return campaign


def flaw_on_each(project, *branches):
    """Audit each branch, and find there one flaw of its own, titled "Flaw on BRANCH"."""
    for branch in branches:
        path = f"{branch}.py"
        audit = Audit(project, snapshot(planned(files={path: branch}), branch=branch, commit=branch))
        [claim] = audit.claim()
        audit.submit(claim, [report(f"Flaw on {branch}", path=path, blob=branch)])
        audit.ended()
