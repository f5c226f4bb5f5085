"""Likelihoods stay current; verdicts, verified fixes and the scoreboard."""

import pytest

from tests.support.audits import planned
from tests.support.findings import flaw, other_flaw, where
from tests.support.reviewers import eventually

GUARD = {"path": "app.py", "line": 8, "quote": "user_id = int(user_id)", "grounded": True}
FIX = {"commits": ["f1"], "branch": "fixes"}


def judge(findings, id, task, verdict, **facts):
    facts = {"model_code": "model-b", "branch": "main", "commit": "c9"} | facts
    return findings.post(f"/findings/{id}/verdicts", task=task, verdict=verdict, **facts)


def test_a_reviewer_who_finishes_in_silence_lowers_it_and_one_who_agrees_raises_it(findings):
    audit = findings.start(*(planned(f"model-{name}") for name in "abc"), planned("model-d", {"other.py": "blob-9"}))
    seen = []
    for count, (claim, reports) in enumerate(zip(audit.claim(4), ([flaw()], [], [flaw()], []), strict=True), 1):
        audit.submit(claim, reports)
        while audit.get(wait=0.02)["completed"] < count:
            pass
        [finding] = findings.list()
        seen.append(finding["likelihood"])
    assert seen[0] > seen[1] < seen[2] == seen[3]
    shown = findings.one(finding["id"])
    assert shown["silent_reviewers"] == ["model-b"]
    assert "2 of 3" in shown["likelihood_basis"][0]


def test_a_scanners_silence_is_not_listed_since_it_does_not_count(findings):
    audit = findings.start(planned("model-a"), planned("model-b"), planned("ruff", scanner=True))
    audit.work(lambda claim: [flaw()] * (claim["model_code"] == "model-a"))
    [id] = findings.ids()
    assert findings.one(id)["silent_reviewers"] == ["model-b"]


def test_a_retest_on_another_branch_is_shown_with_that_branch(findings, terminal):
    id = findings.found()
    judge(findings, id, "retest", "fixed", branch="fixes")
    terminal.configure(findings.project)
    assert "fixed on fixes, which left the status as it was" in terminal("findings", "show", id).stdout


@pytest.mark.slow
def test_dismissals_lower_the_likelihood_of_that_models_other_findings(findings):
    findings.scan(*(flaw(path=f"file{n}.py") for n in range(120)))
    trusted = findings.found(other_flaw(), slices=[planned("model-b")])
    before = {each["id"]: each["likelihood"] for each in findings.list(limit=500)}
    *ids, last, _ = sorted(before)
    findings.post("/findings/triage", ids=ids[:10], status="false_positive", reason="generated code")
    eventually(lambda: findings.one(last)["likelihood"] != before[last])
    assert findings.one(last)["likelihood"] < before[last]
    assert "triage confirmed 0 of 10" in findings.one(last)["likelihood_basis"][-1]
    assert findings.one(trusted)["likelihood"] == before[trusted]


@pytest.mark.slow
def test_one_reviewers_new_record_leaves_the_findings_of_another_untouched(findings, server):
    def dismiss(ids):
        findings.post("/findings/triage", ids=ids, status="false_positive", reason="generated code")
        server.await_rescoring()
        return {each["id"]: each["likelihood"] for each in findings.list()}

    findings.scan(*(flaw(path=f"file{n}.py") for n in range(22)))
    *many, late, untouched = sorted(findings.ids())
    findings.scan(*(other_flaw(path=f"page{n}.py") for n in range(2)), slices=[planned("model-b")])
    *_, judged, affected = sorted(findings.ids())
    before = dismiss(many)
    after = dismiss([late, judged])  # a twentieth of one record, and all of the other
    assert after[affected] < before[affected]
    assert after[untouched] == before[untouched]


def test_in_a_small_project_a_decision_has_its_whole_effect_when_it_is_answered(findings):
    findings.scan(*(flaw(path=f"file{n}.py") for n in range(3)))
    dismissed, _, other = sorted(findings.ids())
    before = findings.one(other)["likelihood"]
    findings.post("/findings/triage", ids=[dismissed], status="false_positive", reason="generated code")
    assert findings.one(other)["likelihood"] < before


def test_verdicts_move_the_likelihood_and_never_the_status(findings):
    before = findings.one(id := findings.found())["likelihood"]
    assert judge(findings, id, "verify", "upheld")["finding"]["likelihood"] > before
    refuted = judge(findings, id, "verify", "refuted", citation=GUARD)["finding"]
    assert (refuted["likelihood"] < before, refuted["status"]) == (True, "new")
    findings.scan(flaw())
    assert findings.one(id)["likelihood"] == refuted["likelihood"]
    assert findings.show(id)["verdicts"][1]["citation"]["quote"] == GUARD["quote"]


@pytest.mark.parametrize("guard", [None, GUARD | {"grounded": False}, GUARD | {"quote": None}])
def test_a_refutation_with_no_guard_that_exists_changes_nothing(findings, guard):
    before = findings.one(id := findings.found())["likelihood"]
    judged = judge(findings, id, "verify", "refuted", citation=guard)
    assert (judged["verdict"]["counts"], judged["finding"]["likelihood"]) == (False, before)


@pytest.mark.parametrize(
    ("verdict", "facts", "status"),
    [
        ("fixed", {}, "fixed"),
        ("fixed", {"branch": "feature"}, "needs_retest"),
        ("fixed", {"dirty": True}, "needs_retest"),
        ("still_present", {}, "new"),
        ("inconclusive", {}, "needs_retest"),
    ],
)
def test_a_retest_on_the_home_branch_decides(findings, verdict, facts, status):
    findings.scan(whereabouts=[where(id := findings.found(), "changed")])
    assert judge(findings, id, "retest", verdict, **facts)["finding"]["status"] == status


def test_a_retest_that_finds_the_flaw_anchors_it_anew(findings):
    findings.scan(whereabouts=[where(id := findings.found(), "changed")])
    judge(findings, id, "retest", "still_present", citation=GUARD | {"anchor": "query-2", "blob": "blob-2"})
    assert [(each["line"], each["anchor"]) for each in findings.get("/anchors")] == [(8, "query-2")]


def test_a_retest_overrides_no_person_and_is_not_for_a_ci_token(findings, project, workspace):
    findings.triage(id := findings.found(), "accepted")
    assert judge(findings, id, "retest", "fixed")["finding"]["status"] == "accepted"
    verdict = {"task": "retest", "verdict": "fixed", "model_code": "model-b"}
    ci = workspace.owner.client("ci", projects=[project])
    assert findings.refusal(f"/findings/{id}/verdicts", api=ci, **verdict)[0] == 403
    assert findings.refusal(f"/findings/{id}/verdicts", **verdict | {"verdict": "upheld"})[0] == 400


def test_a_verified_fix_closes_its_finding_once_the_home_branch_has_it_and_a_revert_reopens_it(findings):
    findings.post(f"/findings/{(id := findings.found())}/fixes", **FIX)
    findings.scan(branch="fixes", whereabouts=[where(id, "changed")], plan={"purpose": "refine"})
    findings.scan(whereabouts=[where(id, blob="blob-1")])
    assert findings.status(id) == "new"
    findings.scan(whereabouts=[where(id, "changed", blob="blob-3")])
    [fix] = findings.show(id)["fixes"]
    assert (findings.status(id), fix["status"], fix["commits"]) == ("fixed", "verified", ["f1"])
    findings.scan(flaw(), whereabouts=[where(id, blob="blob-1")])
    assert findings.status(id) == "new"
    findings.scan(whereabouts=[where(id, "changed")])
    assert findings.status(id) == "needs_retest"  # the fix was reverted, so it proves nothing now


def test_a_fix_that_leaves_the_cited_line_is_known_by_its_file(findings):
    findings.post(f"/findings/{(id := findings.found(branch='feature'))}/fixes", **FIX)
    findings.scan(branch="fixes", whereabouts=[where(id, blob="blob-guarded")], plan={"purpose": "refine"})
    findings.scan(branch="feature", whereabouts=[where(id, blob="blob-unrelated")])
    assert (findings.status(id), findings.one(id)["home_branch"]) == ("new", "feature")
    findings.scan(branch="feature", whereabouts=[where(id, blob="blob-guarded")])
    assert findings.status(id) == "fixed"


def test_the_scoreboard_has_each_models_cost_findings_and_precision(findings):
    audit = findings.start(planned(), planned("model-b"), planned("model-c", estimate_usd=1))
    a, b, c = audit.claim(3)
    audit.submit(a, [flaw(), other_flaw()], usage={"cost_usd": 3})
    audit.submit(b, [flaw()], usage={"cost_usd": 0.5})
    audit.submit(c)
    audit.ended()
    shared, alone = findings.ids()
    findings.triage(shared, "fixed")
    findings.triage(alone, "false_positive")
    keys = ("cost_usd", "cost_is_partial", "findings", "only_findings", "precision", "cost_per_confirmed_usd")
    assert {each["model_code"]: [each[key] for key in keys] for each in findings.get("/models")["models"]} == {
        "model-a": [3, False, 2, 1, 0.5, 3],
        "model-b": [0.5, False, 1, 0, 1, 0.5],
        "model-c": [None, True, 0, 0, None, None],
    }
    assert findings.get("/models", profile="bugs") == {"models": []}
