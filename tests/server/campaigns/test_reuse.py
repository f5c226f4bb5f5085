import pytest

from tests.support.audits import Audit, planned, report, snapshot


def code(*, app="1", auth="1", other="1", key="v1", **fields):
    blobs = {"app.py": app, "auth.py": auth, "other.py": other}
    return snapshot(planned(files={"app.py": app}, reuse_key=key, estimate_usd=1), **fields) | {"blobs": blobs}


@pytest.mark.parametrize(
    ("change", "reused"), [({}, 1), ({"other": "2"}, 1), ({"app": "2"}, 0), ({"auth": "2"}, 0), ({"key": "v2"}, 0)]
)
def test_a_slice_is_reused_while_its_files_context_and_key_are_unchanged(project, change, reused):
    Audit(project, code()).work(context={"auth.py": "1"})
    assert Audit(project, code(**change)).get()["reused"] == reused


def test_an_unknown_context_is_the_whole_snapshot(project):
    Audit(project, code()).work()
    assert Audit(project, code()).get()["reused"] == 1
    assert Audit(project, code(other="2")).get()["reused"] == 0


def test_a_reused_slice_costs_nothing_and_sights_its_findings(project):
    Audit(project, code()).work(lambda claim: [report()])
    again = Audit(project, code())
    assert again.ended()["usage"]["charged_usd"] == 0
    assert len(project.api.get(f"{project.path}/findings", params={"campaignId": again.id}).json()["findings"]) == 1


def test_nothing_is_reused_when_fresh_after_a_failure_or_by_another_project(project):
    Audit(project, code()).work(failure="refused")
    assert Audit(project, code()).work()["reused"] == 0
    assert Audit(project, code(), fresh=True).get()["reused"] == 0
    assert Audit(project.workspace.project(), code()).get()["reused"] == 0


def test_a_pull_requests_results_serve_no_other_branch(project):
    Audit(project, code(app="2", branch="topic", commit="t1"), base=code()).work(context={})
    assert Audit(project, code(app="2", branch="topic", commit="t2"), base=code()).get()["reused"] == 2
    assert Audit(project, code(app="2")).get()["reused"] == 0
    assert Audit(project, code()).get()["reused"] == 0


def test_a_preview_prices_what_is_not_reused_and_stores_nothing(project):
    Audit(project, code()).work(context={})
    plan = {"profile": "security", "head": code(app="2", branch="topic"), "base": code()}
    assert project.api.post(f"{project.path}/campaigns/preview", json=plan).json() == {"reused": [1], "estimate_usd": 1}
    assert len(project.api.get(f"{project.path}/campaigns").json()) == 1
