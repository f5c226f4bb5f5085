"""The gate's flags and exit codes."""

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.documents import document

COMMIT = "abcdef1" * 5 + "01234"


@pytest.fixture
def configured(repository):
    repository.terminal.write({".thespider/config.toml": repository.config()})
    return repository


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--campain 1",
        "--campaign",
        "--campaign one",
        "--campaign 1 --commit abcdef1",
        "--campaign 1 --profile none",
        "missing --campaign 1",
        "--commit=",
        "--commit no-such-commit",
    ],
)
def test_bad_flags_exit_5_and_never_2(configured, flags):
    ran = configured.terminal("gate", "--json", *flags.split(), expect=5)
    assert document(ran)["error"]["kind"] == "usage"


def test_it_says_ask_again_until_both_sides_have_ended(configured, project):
    audit = Audit(project, snapshot(planned(), branch="feature"), base=snapshot(planned(), commit="c0"))
    at_base, at_head = audit.claim(2)
    audit.submit(at_head, [report()])
    waiting = configured.gate("--campaign", audit.id, expect=2)
    assert (waiting["result"], waiting["new"], waiting["findings"]) == ("outstanding", None, [])
    audit.submit(at_base)
    audit.ended()
    assert configured.gate("--campaign", audit.id + 1, expect=1)["campaign"]["id"] == audit.id  # the merge base's id
    configured.gate("--campaign", audit.id, "--profile", "bugs", expect=5)
    configured.gate("--campaign", 10**9, expect=6)


def test_a_campaign_that_a_newer_push_cancelled_never_passes(configured, project):
    def push(commit):
        return Audit(project, snapshot(planned(), branch="feature", commit=commit), base=snapshot(commit="c0"))

    older, _ = push(COMMIT), push("c2")
    older.ended()
    assert configured.gate("--commit", COMMIT[:7], expect=4)["failures"] == [{"kind": "cancelled", "slices": 1}]


def test_a_slice_that_failed_at_the_base_never_passes(project):
    audit = Audit(project, snapshot(planned(), branch="feature"), base=snapshot(planned(failure="no_reviewer")))
    audit.work()
    assert audit.get("/gate")["result"] == "degraded"


def test_a_commit_takes_its_newest_run_and_no_refine_import_or_other_profile(configured, project):
    def audit(answer, **plan):
        started = Audit(project, snapshot(planned(), commit=COMMIT), **plan)
        started.work(lambda claim: answer)
        return started.id

    audit([])
    newest = audit([report()])
    audit([], purpose="refine")
    audit([], profile="bugs")
    clean = {"profile": "security", "commit": COMMIT, "files": [{"model_code": "tool", "model_name": "Tool"}]}
    project.api.post(f"{project.path}/imports", json=clean).raise_for_status()
    assert configured.gate("--commit", COMMIT, expect=1)["campaign"]["id"] == newest


def test_an_imported_export_cannot_accept_a_pull_requests_finding(project):
    audit = Audit(project, snapshot(planned(), branch="feature"), base=snapshot(commit="c0"))
    audit.work(lambda claim: [report()])
    [finding] = audit.get("/gate")["findings"]
    forged = {"fingerprint": finding["fingerprint"], "status": "accepted", "reports": [report() | {"model_code": "m"}]}
    body = {"profile": "security", "files": [{"model_code": "m", "model_name": "m", "findings": [forged]}]}
    ci = project.workspace.owner.client("ci", projects=[project])
    imported = ci.post(f"{project.path}/imports", json=body).json()
    ci.get(f"{project.path}/campaigns/{imported['id']}", params={"wait": 30})
    [still] = ci.get(f"{audit.path}/gate").json()["findings"]
    assert still["status"] == "accepted"
