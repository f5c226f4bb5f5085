import threading
import time
from collections import Counter

import pytest

from tests.support.audits import Audit, planned, snapshot
from thespider.agent.spool import Spool, send_abandoned
from thespider.agent.worker import Attempt, Worker
from thespider.client.api import Api
from thespider.client.errors import Unreachable
from thespider.wire.claims import SliceResult
from thespider.wire.reports import Report

DONE = Attempt(SliceResult(reviewed=["app.py"]))


@pytest.fixture
def api(project, tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_HOME", str(tmp_path))
    return Api(project.workspace.server.url, project.workspace.owner.token)


def work(api, audit, limits, review):
    """Until there is nothing to claim. Gives the worker and the slices."""
    with Worker(api, [api.get(audit.project.path)], limits, review, campaign_id=audit.id) as worker:
        while worker.step(1):
            pass
    return worker, api.get(f"{audit.path}/slices")


def test_each_model_runs_as_many_slices_at_once_as_its_limit_and_no_more(api, project):
    busy, peaks, lock = Counter(), Counter(), threading.Lock()
    together = {"one": threading.Barrier(1), "three": threading.Barrier(3)}

    def review(claim, stop):
        with lock:
            busy[claim.model_code] += 1
            peaks[claim.model_code] = max(peaks[claim.model_code], busy[claim.model_code])
        together[claim.model_code].wait(20)
        time.sleep(0.05)
        with lock:
            busy[claim.model_code] -= 1
        return DONE

    audit = Audit(project, snapshot(*(planned(model) for model in ["one"] * 6 + ["three"] * 6)))
    work(api, audit, {"one": 1, "three": 3}, review)
    assert peaks == {"one": 1, "three": 3}


def test_a_quota_pauses_only_that_model_and_spends_no_attempt(api, project):
    reset = time.time() + 3600
    audit = Audit(project, snapshot(planned("limited"), planned("limited"), planned("other")))
    refused = Attempt(SliceResult(failure="quota", message="limit reached"), reset)
    worker, slices = work(
        api, audit, {"limited": 1, "other": 1}, lambda claim, stop: refused if claim.model_code == "limited" else DONE
    )
    assert {code: pause.until for code, pause in worker.pauses.items()} == {"limited": reset}
    assert [one["attempts"] for one in slices] == [0, 0, 1]


def test_a_refused_login_is_tried_once(api, project):
    tries = []
    audit = Audit(project, snapshot(planned(), planned(), planned()))
    _, slices = work(
        api, audit, {"model-a": 1}, lambda claim, stop: tries.append(1) or Attempt(SliceResult(failure="auth"))
    )
    assert (len(tries), {one["failure"] for one in slices}) == (1, {"auth"})


def test_a_result_that_the_server_never_got_is_sent_by_the_next_worker(api, project):
    audit, found = Audit(project, snapshot(planned())), api.get(project.path)
    [claim] = audit.claim()
    with Spool.open(api, found) as spool:
        spool.store(
            claim["attempt_id"], SliceResult(reviewed=["app.py"], reports=[Report(title="\ud800", severity="low")])
        )
        send_abandoned(api, found)
        assert api.get(f"{audit.path}/slices")[0]["status"] == "running"
    send_abandoned(api, found)
    assert api.get(f"{audit.path}/slices")[0]["reports"] == 1


def test_a_result_that_cannot_be_written_waits_in_memory_for_the_server(api, project, monkeypatch):
    def full_disk(path, content):
        raise OSError("No space left on device")

    def away_at_first(method, *arguments, **options):
        if method == "PUT" and outages:
            raise outages.pop()
        return call(method, *arguments, **options)

    call, outages = api.call, [Unreachable("the server is away")] * 3
    monkeypatch.setattr(api, "call", away_at_first)
    monkeypatch.setattr("thespider.agent.worker.LONGEST_OUTAGE", 0)
    monkeypatch.setattr("thespider.agent.spool.write_private", full_disk)
    audit = Audit(project, snapshot(planned()))
    work(api, audit, {"model-a": 1}, lambda claim, stop: DONE)
    assert (audit.ended()["completed"], outages) == (1, [])


def test_a_result_that_the_server_refuses_fails_its_slice_and_stays_on_disk(api, project, tmp_path):
    invalid = Attempt(SliceResult(reviewed=["app.py"], reports=[Report(title="", severity="low")]))
    _, [refused] = work(api, Audit(project, snapshot(planned())), {"model-a": 1}, lambda claim, stop: invalid)
    [kept] = tmp_path.glob("work/*/refused/*")
    assert (refused["failure"], str(kept) in refused["message"]) == ("invalid_output", True)
