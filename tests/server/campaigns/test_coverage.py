"""Which files of the default branch count as reviewed, after each kind of audit."""

import json

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.populated import STORED_BACKUP, STORED_READINGS
from tests.support.servers import User
from tests.support.terminal import Terminal

FILES = {"api/a.py": "1", "api/b.py": "1", "web/c.py": "1"}
OLD, NEW = "2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"


def begin(project, files=FILES, *, models=("model-a",), folder=None, **head):
    """An audit with a slice for each file and model."""
    inside = {path: blob for path, blob in files.items() if path.startswith(folder or "")}
    slices = [planned(model, {path: blob}, bucket=path) for path, blob in inside.items() for model in models]
    return Audit(project, snapshot(*slices, **head) | {"blobs": files}, subfolder=folder)


def finish(audit, failing=(), reported=()):
    """`failing` names files and models."""
    for claim in audit.claim(100):
        [file] = claim["files"]
        if file["path"] in failing or claim["model_code"] in failing:
            audit.submit(claim, failure="refused", reviewed=[])
        else:
            audit.submit(claim, [report(path=file["path"], blob=file["blob"])] if file["path"] in reported else [])
    audit.ended()
    return audit


def audit(project, files=FILES, *, failing=(), reported=(), **how):
    return finish(begin(project, files, **how), failing, reported)


def coverage(project, **query):
    return project.api.get(f"{project.path}/coverage", params=query).raise_for_status().json()


def gaps(project):
    found = coverage(project)
    missed = {
        path: group["reason"] for group in found["groups"] if group["kind"] == "not_reviewed" for path in group["paths"]
    }
    assert (found["not_reviewed"], found["state"]) == (len(missed), "incomplete" if missed else "complete")
    return missed


def test_from_no_audit_to_a_complete_one_under_one_profile(project):
    assert coverage(project)["state"] == "unaudited"
    first = begin(project)
    assert (coverage(project)["state"], coverage(project)["running_campaign_id"]) == ("running", first.id)
    finish(first, failing=["api/a.py"])
    assert coverage(project)["message"] == "Not reviewed for security: 1 of 3 files on main."
    project.api.post(f"{first.path}/retry").raise_for_status()
    assert coverage(project)["state"] == "running"
    finish(first)
    assert (gaps(project), coverage(project)["reviewed"]) == ({}, 3)
    assert coverage(project, profile="bugs")["state"] == "unaudited"


def test_no_other_campaign_closes_a_gap_until_one_reviews_that_file(project):
    audit(project, failing=["api/a.py"])
    audit(project, folder="web")
    audit(project, branch="feature")
    finish(Audit(project, snapshot(planned(files={"web/c.py": "2"})), base=snapshot(planned(files={"web/c.py": "1"}))))
    empty = {"profile": "security", "complete": True, "files": [{"model_code": "tool", "model_name": "Tool"}]}
    imported = project.api.post(f"{project.path}/imports", json=empty).json()
    assert project.api.get(f"{project.path}/campaigns/{imported['id']}?wait=30").json()["status"] == "completed"
    assert gaps(project) == {"api/a.py": "refused"}
    audit(project, folder="api")
    assert gaps(project) == {}


def test_an_audit_of_one_folder_knows_what_else_is_new_changed_or_gone(project):
    audit(project, folder="web")
    assert gaps(project) == {"api/a.py": "not_audited", "api/b.py": "not_audited"}
    audit(project, failing=["api/b.py"])
    audit(project, {"api/a.py": "2", "web/c.py": "1", "new.py": "1"}, folder="web")
    assert gaps(project) == {"api/a.py": "not_audited", "new.py": "not_audited"}


def test_a_review_counts_for_that_version_and_that_reviewer(project):
    audit(project)
    audit(project, FILES | {"api/a.py": "2"}, failing=["model-a"])
    assert gaps(project) == {"api/a.py": "refused"}
    audit(project, models=("model-a", "model-b"), failing=["model-b"])
    assert gaps(project) == dict.fromkeys(FILES, "refused")


def test_only_a_real_review_makes_up_for_having_no_reviewer(project):
    def with_no_reviewer():
        unreviewed = planned("none", FILES, failure="no_reviewer")
        Audit(project, snapshot(planned("secrets", FILES), unreviewed)).work()

    audit(project, models=["secrets"])
    assert coverage(project)["message"].endswith("3 of them only by the secret scan.")
    with_no_reviewer()
    assert gaps(project) == dict.fromkeys(FILES, "no_reviewer")
    audit(project)
    with_no_reviewer()
    with_no_reviewer()
    assert gaps(project) == {}


@pytest.mark.parametrize(
    "other", [{"committed_at": OLD}, {"committed_at": NEW, "dirty": True}], ids=["stale", "edited"]
)
def test_a_teammates_checkout_speaks_only_for_the_files_that_are_the_same(project, other):
    audit(project, failing=["api/a.py", "api/b.py"], committed_at=NEW)
    audit(project, {"api/a.py": "other", "api/b.py": "1"}, **other)
    assert gaps(project) == {"api/a.py": "refused"}


def test_the_order_in_which_audits_end_does_not_matter(project):
    whole = begin(project)
    audit(project, FILES | {"api/a.py": "2"}, folder="web")
    finish(whole)
    assert gaps(project) == {"api/a.py": "not_audited"}


def test_a_new_default_branch_has_the_coverage_of_its_own_audits(project, server):
    audit(project)
    audit(project, branch="develop", failing=["api/a.py", "web/c.py"])
    audit(project, branch="develop", folder="api")
    for _ in range(11):
        audit(project, branch="develop", folder="none")
    server.sql("UPDATE projects SET default_branch = 'develop' WHERE id = %s", project.id)
    assert gaps(project) == {"web/c.py": "refused"}


def test_the_list_the_standing_and_the_overview_carry_it(project):
    audit(project, failing=["api/a.py"])
    expected = {name: value for name, value in coverage(project).items() if name != "groups"}
    [overview] = project.api.get(f"/v1/workspaces/{project.workspace.id}/overview").json()
    replies = [overview, *(project.api.get(f"{project.path}/{part}").json() for part in ("findings", "standing"))]
    assert [reply["coverage"] for reply in replies] == [expected] * 3


def test_an_earlier_versions_audit_of_one_folder_is_not_complete(project, server):
    audit(project, folder="web", branch="develop")
    server.sql("UPDATE campaign_facts SET outside = NULL WHERE workspace_id = %s", project.workspace.id)
    server.sql("UPDATE projects SET default_branch = 'develop' WHERE id = %s", project.id)
    assert coverage(project)["message"] == "Only some folders of develop have been audited for security."


@pytest.mark.slow
def test_what_an_earlier_version_stored_gets_its_coverage(start_server, new_database, tmp_path):
    operator = Terminal(tmp_path / "work", tmp_path / "home")
    operator("server", "restore", STORED_BACKUP, "--database-url", url := new_database())
    api = User(start_server(database_url=url), json.loads(STORED_READINGS.read_text())["user_id"], "", "").api
    path = f"/v1/projects/{api.get('/v1/projects').json()[0]['id']}"
    found = api.get(f"{path}/coverage").json()
    assert (found["state"], found["reviewed"], found["commit"]) == ("complete", 1, "c1")


def groups_of(audit):
    groups = audit.get("/comparison")["groups"].items()
    return {
        name: sorted(found["primary_file"] for found in group["findings"]) for name, group in groups if group["total"]
    }


def test_a_finding_is_not_new_because_the_campaign_before_failed_on_its_file(project):
    audit(project, reported=["api/a.py"])
    assert groups_of(audit(project, failing=["api/a.py"])) == {"not_reviewed": ["api/a.py"]}
    again = audit(project, reported=["api/a.py", "web/c.py"])
    assert groups_of(again) == {"new": ["web/c.py"], "still_there": ["api/a.py"]}


def test_a_finding_is_neither_new_nor_gone_because_its_folder_was_left_out(project):
    audit(project, folder="api", reported=["api/a.py"])
    assert groups_of(audit(project, reported=["api/a.py"])) == {"still_there": ["api/a.py"]}
    assert groups_of(audit(project, {"web/c.py": "1"})) == {"not_reviewed": ["api/a.py"]}
    assert groups_of(audit(project, reported=["api/a.py"])) == {"still_there": ["api/a.py"]}


def test_a_fixed_finding_that_comes_back_is_new_only_to_the_campaign_that_reopens_it(project):
    audit(project, reported=["api/a.py"])
    audit(project, failing=["api/a.py"])
    before = audit(project, reported=["api/a.py"])
    [finding] = project.api.get(f"{project.path}/findings").json()["findings"]
    project.api.post(f"{project.path}/findings/{finding['id']}/triage", json={"status": "fixed"}).raise_for_status()
    audit(project)
    assert groups_of(audit(project, reported=["api/a.py"])) == {"new": ["api/a.py"]}
    assert groups_of(before) == {"still_there": ["api/a.py"]}


def test_an_asset_stays_skipped_after_an_audit_of_another_folder(project):
    files = FILES | {"site.css": "1"}
    slices = [planned("model-a", {path: blob}, bucket=path) for path, blob in FILES.items()]
    finish(Audit(project, snapshot(*slices) | {"blobs": files, "coverage": {"skipped": {"asset": ["site.css"]}}}))
    audit(project, files, folder="web")
    assert (gaps(project), coverage(project)["skipped"]) == ({}, 1)
