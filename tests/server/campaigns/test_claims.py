import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reviewers import eventually


def buckets(count, model="model-a", **fields):
    return [planned(model, {f"file{n}.py": f"blob{n}"}, bucket=f"bucket{n}", **fields) for n in range(count)]


def expire(project, claim):
    project.workspace.server.sql("UPDATE slices SET lease_until = now() WHERE id = %s", claim["slice_id"])


def stored_reports(project):
    return project.workspace.server.sql("SELECT count(*) FROM reports WHERE workspace_id = %s", project.workspace.id)[
        0
    ]["count"]


def failures(audit):
    return [one["failure"] for one in audit.get("/slices")]


def test_slices_are_offered_in_plan_order_and_only_for_the_named_models(project):
    audit = Audit(project, snapshot(*buckets(2, "model-b"), *buckets(3)))
    assert [claim["bucket_code"] for claim in audit.claim(2, models=["model-a"])] == ["bucket0", "bucket1"]
    assert audit.claim(models=["other"]) == []


def test_workers_that_claim_together_never_share_a_slice(project):
    audit = Audit(project, snapshot(*buckets(24)))
    with ThreadPoolExecutor(12) as pool:
        claimed = [claim["slice_id"] for claims in pool.map(audit.claim, [2] * 12) for claim in claims]
    assert len(claimed) == len(set(claimed)) == 24


def test_a_result_sent_twice_is_stored_once(project):
    audit = Audit(project, snapshot(planned()))
    [claim] = audit.claim()
    result = {"reports": [report()], "usage": {"cost_usd": 0.25, "input_tokens": 7}}
    assert audit.submit(claim, **result) == audit.submit(claim, **result) == {"stored": True}
    campaign = audit.ended()
    assert (campaign["completed"], campaign["open_findings"], stored_reports(project)) == (1, 1, 1)
    assert (campaign["usage"]["cost_usd"], campaign["usage"]["input_tokens"]) == (0.25, 7)


@pytest.mark.slow
def test_a_result_that_skips_a_file_keeps_its_reports_and_fails_after_three_attempts(project):
    audit = Audit(project, snapshot(planned(files={"app.py": "1", "other.py": "2"})))
    campaign = audit.work(lambda claim: [report()], reviewed=["app.py"])
    assert (campaign["failed"], campaign["retryable"], stored_reports(project)) == (1, 0, 1)
    assert audit.get("/slices")[0]["attempts"] == 3
    coverage = audit.get("/coverage")
    assert (coverage["reviewed"], coverage["failed"]) == (1, {"invalid_output": ["other.py"]})


@pytest.mark.parametrize("result", [{"failure": "refused"}, {"failure": "crashed", "final": True}])
def test_a_failure_that_would_repeat_is_not_retried(project, result):
    audit = Audit(project, snapshot(planned()))
    assert audit.work(**result)["failed"] == 1
    assert audit.get("/slices")[0]["attempts"] == 1


def test_a_failed_slice_with_attempts_left_keeps_the_campaign_running(project):
    audit = Audit(project, snapshot(planned()))
    audit.submit(audit.claim()[0], failure="crashed")
    eventually(lambda: audit.get()["retryable"])
    assert (audit.get()["status"], audit.get()["failed"]) == ("running", 1)
    assert audit.work()["failed"] == 0


def test_quota_spends_neither_an_attempt_nor_budget(project):
    audit = Audit(project, snapshot(planned(estimate_usd=1)), budget_usd=1)
    for _ in range(5):
        audit.submit(audit.claim()[0], failure="quota")
    assert audit.work()["completed"] == 1


def test_a_refused_login_fails_that_models_other_slices(project):
    audit = Audit(project, snapshot(*buckets(3), *buckets(1, "model-b")))
    audit.submit(audit.claim()[0], failure="auth")
    audit.work()
    assert failures(audit) == ["auth", "auth", "auth", None]


def test_a_refused_login_leaves_a_detached_campaign_to_other_workers(project):
    audit = Audit(project, snapshot(*buckets(2)), detached=True)
    for _ in range(4):
        audit.submit(audit.claim()[0], failure="auth")
    assert audit.work()["completed"] == 2


@pytest.mark.slow
def test_an_expired_lease_is_offered_again_and_its_late_result_doubles_nothing(project):
    audit = Audit(project, snapshot(planned()))
    [first] = audit.claim()
    expire(project, first)
    [second] = eventually(audit.claim)
    beat = {"attempt_ids": [first["attempt_id"], second["attempt_id"]]}
    assert project.api.post("/v1/heartbeats", json=beat).json() == {"lost": [first["attempt_id"]]}
    assert audit.submit(second, [report()], usage={"cost_usd": 1}) == {"stored": True}
    assert audit.submit(first, [report("Other words")], usage={"cost_usd": 2}) == {"stored": False}
    assert (audit.ended()["usage"]["cost_usd"], stored_reports(project)) == (3, 1)


@pytest.mark.slow
def test_a_lease_that_ran_out_while_the_server_was_away_can_still_be_renewed(start_server):
    project = start_server().workspace().project()
    [claim] = Audit(project, snapshot(planned())).claim(lease_seconds=5)
    project.workspace.server.process.send_signal(signal.SIGSTOP)
    time.sleep(6.5)
    project.workspace.server.process.send_signal(signal.SIGCONT)
    time.sleep(1)
    assert project.api.post("/v1/heartbeats", json={"attempt_ids": [claim["attempt_id"]]}).json() == {"lost": []}


def test_a_heartbeat_extends_the_lease(project):
    [claim] = Audit(project, snapshot(planned())).claim(lease_seconds=30)
    project.api.post("/v1/heartbeats", json={"attempt_ids": [claim["attempt_id"]], "lease_seconds": 600})
    query = "SELECT lease_until > now() + interval '500 s' AS extended FROM slices WHERE id = %s"
    assert project.workspace.server.sql(query, claim["slice_id"]) == [{"extended": True}]


def test_another_user_cannot_answer_for_an_attempt(project):
    [claim] = Audit(project, snapshot(planned())).claim()
    other = project.workspace.member("admin").api
    assert other.put(f"{project.path}/attempts/{claim['attempt_id']}/result", json={}).status_code == 404


def test_a_stranger_is_offered_nothing(server, project):
    audit = Audit(project, snapshot(planned()), detached=True)
    audit.api = server.workspace().owner.api
    assert audit.claim() == audit.claim(campaign_id=None) == []


def test_cancelling_fails_the_rest_and_retry_revives_them(project):
    audit = Audit(project, snapshot(*buckets(3), planned("none", failure="no_reviewer")))
    done, running = audit.claim(2)
    audit.submit(done)
    project.api.post(f"{audit.path}/cancel").raise_for_status()
    assert audit.ended()["status"] == "cancelled"
    assert failures(audit) == [None, "cancelled", "cancelled", "no_reviewer"]
    assert project.api.post("/v1/heartbeats", json={"attempt_ids": [running["attempt_id"]]}).json()["lost"]
    assert project.api.post(f"{audit.path}/retry").json()["pending"] == 2
    assert audit.work()["status"] == "completed"
    assert failures(audit) == [None, None, None, "no_reviewer"]


def test_a_paid_review_that_arrives_after_cancelling_still_counts(project):
    audit = Audit(project, snapshot(planned()))
    [claim] = audit.claim()
    project.api.post(f"{audit.path}/cancel")
    audit.ended()
    assert audit.submit(claim, [report()]) == {"stored": True}
    assert audit.ended()["open_findings"] == 1


@pytest.mark.slow
def test_an_hour_with_no_progress_ends_the_campaign(project):
    audit = Audit(project, snapshot(planned()))
    project.workspace.server.sql("UPDATE campaigns SET progress_at = now() - interval '61 min' WHERE id = %s", audit.id)
    audit.ended()
    assert failures(audit) == ["stalled"]


def test_an_unknown_cost_is_null_and_its_estimate_counts_against_the_budget(project):
    audit = Audit(project, snapshot(*buckets(5, estimate_usd=1), planned("scanner")), budget_usd=2)
    usage = audit.work()["usage"]
    assert (usage["cost_usd"], usage["charged_usd"]) == (None, 2)
    assert failures(audit) == [None, None, "budget", "budget", "budget", None]
    project.api.post(f"{audit.path}/retry").raise_for_status()
    assert audit.work()["usage"]["charged_usd"] == 4


def test_what_a_slice_does_not_spend_of_its_reservation_goes_to_the_next(project):
    audit = Audit(project, snapshot(*buckets(5, estimate_usd=1)), budget_usd=1)
    assert audit.work(usage={"cost_usd": 0.1})["completed"] == 5


def test_a_workspaces_monthly_budget_holds_across_campaigns(project):
    workspace = project.workspace
    workspace.server.sql("UPDATE workspaces SET monthly_budget_usd = 3 WHERE id = %s", workspace.id)
    completed = [Audit(project, snapshot(*buckets(2, estimate_usd=1))).work()["completed"] for _ in range(3)]
    assert completed == [2, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("budget", [2, 120, 1000])
def test_the_allowances_of_claims_that_come_together_stay_within_the_budget(project, budget):
    audit = Audit(project, snapshot(*buckets(250, estimate_usd=0.1)), budget_usd=budget)
    with ThreadPoolExecutor(12) as pool:
        allowances = [claim["allowance_usd"] for claims in pool.map(audit.claim, [1] * 250) for claim in claims]
    assert budget - 1 < round(sum(allowances), 6) <= budget and min(allowances) >= 1


def test_campaigns_that_run_together_share_what_is_left_of_the_month(project):
    workspace = project.workspace
    workspace.server.sql("UPDATE workspaces SET monthly_budget_usd = 2 WHERE id = %s", workspace.id)
    first, second = (Audit(project, snapshot(*buckets(4, estimate_usd=0.1)), budget_usd=20) for _ in range(2))
    claims = first.claim(100)
    assert sum(claim["allowance_usd"] for claim in claims) == 2
    assert second.claim(100) == [] and second.get()["failed"] == 0
    call = {"task": "retest", "model_code": "model-a", "worker": "test", "estimate_usd": 0.1}
    assert "budget_held" in project.api.post(f"{project.path}/calls", json=call).text
    for claim in claims:
        first.submit(claim, usage={"cost_usd": 0.25})
    assert project.api.post(f"{project.path}/calls", json=call).json()["allowance_usd"] == 1


@pytest.mark.parametrize(("budget", "spent"), [(2, 2), (2.5, 2), (7.9, 7)])
def test_a_model_that_costs_far_more_than_its_estimate_stays_within_the_budget(project, budget, spent):
    audit = Audit(project, snapshot(*buckets(12, estimate_usd=0.03)), budget_usd=budget)
    assert audit.work(usage={"cost_usd": 1})["usage"]["cost_usd"] == spent
    assert failures(audit).count("budget") == 12 - spent


def test_a_slice_that_the_budget_cannot_cover_does_not_keep_a_cheaper_one_back(project):
    dear, cheap = buckets(2)
    audit = Audit(project, snapshot(dear | {"estimate_usd": 3}, cheap | {"estimate_usd": 1}), budget_usd=2)
    audit.work()
    assert failures(audit) == ["budget", None]
    assert audit.get("/slices")[0]["message"] == "the budget of $2.00 has $2.00 left, which is too little"


def test_a_slice_that_outgrows_its_allowance_gets_a_larger_one_if_there_is_one(project):
    audit = Audit(project, snapshot(*buckets(9, estimate_usd=0.1)), budget_usd=16)
    offered = []
    for _ in range(2):
        [claim] = audit.claim()
        offered.append(claim["allowance_usd"])
        audit.submit(claim, failure="budget", usage={"cost_usd": claim["allowance_usd"] - 0.5})
        eventually(lambda: audit.get()["retryable"])
    assert offered == [2, 6]
    [claim] = audit.claim()
    assert claim["allowance_usd"] == 9  # all that is left


def test_an_attempt_that_was_cut_off_counts_as_what_it_may_have_cost(project):
    audit = Audit(project, snapshot(*buckets(1, estimate_usd=0.1)), budget_usd=2)
    [claim] = audit.claim()
    audit.submit(claim, failure="cancelled", charge_usd=1.5)
    assert audit.get()["usage"]["charged_usd"] == 1.5
    assert audit.claim()[0]["allowance_usd"] == 0.5


def test_the_fleet_gets_only_detached_campaigns_and_projects_take_turns(workspace):
    large, small, private = (workspace.project() for _ in range(3))
    audit = Audit(large, snapshot(*buckets(6)), detached=True)
    Audit(small, snapshot(*buckets(2)), detached=True)
    Audit(private, snapshot(*buckets(2)))
    ids = [large.id, small.id, private.id]
    turns = [audit.claim(campaign_id=None, project_ids=ids)[0]["project_id"] for _ in range(6)]
    assert turns == [large.id, small.id, large.id, small.id, large.id, large.id]


def test_a_projects_campaigns_take_turns(project):
    nightly, urgent = (Audit(project, snapshot(*buckets(3)), detached=True) for _ in range(2))
    turns = []
    for _ in range(4):
        [claim] = nightly.claim(campaign_id=None)
        nightly.submit(claim)
        turns.append(claim["campaign_id"])
    assert turns == [nightly.id, urgent.id] * 2


@pytest.mark.slow
def test_waiting_for_a_daemon_that_serves_it_is_no_stall_for_a_day(project):
    served, forgotten, unserved = (Audit(project, snapshot(planned(model)), detached=True) for model in "aab")
    unserved.submit(unserved.claim()[0], failure="cancelled", message="cannot fetch")
    project.api.post("/v1/presence", json={"project_ids": [project.id], "runners": {"a": "1"}}).raise_for_status()
    for audit, hours in ((served, 23), (forgotten, 25), (unserved, 2)):
        query = "UPDATE campaigns SET progress_at = now() - %s * interval '1 hour' WHERE id = %s"
        project.workspace.server.sql(query, hours, audit.id)
    assert (forgotten.ended()["failed"], unserved.ended()["failed"], served.get()["pending"]) == (1, 1, 1)
    assert unserved.get("/slices")[0]["message"].endswith("one said: cannot fetch")


def test_a_days_audit_is_planned_once_for_each_profile(project):
    def plan(day, profile="security"):
        body = {"profile": profile, "head": snapshot(planned()), "scheduled_for": day}
        return project.api.post(f"{project.path}/campaigns", json=body).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(plan, ["2030-01-01"] * 4)) == [201, 409, 409, 409]
    assert plan("2030-01-02") == plan("2030-01-01", "bugs") == 201
    assert len(project.api.get(f"{project.path}/campaigns", params={"scheduled_for": "2030-01-01"}).json()) == 2


def test_a_newer_push_cancels_its_pull_requests_older_campaign(project):
    def push(branch, commit):
        return Audit(project, snapshot(planned(), branch=branch, commit=commit), base=snapshot(planned()))

    older, unrelated, newer = push("topic", "t1"), push("other", "o1"), push("topic", "t2")
    assert older.ended()["status"] == "cancelled"
    assert unrelated.get()["status"] == newer.get()["status"] == "running"


def test_a_campaign_with_no_slice_ends(project):
    assert Audit(project, snapshot()).ended()["slice_count"] == 0
