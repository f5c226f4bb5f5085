import threading
import time
from collections import Counter

import pytest

from tests.support.audits import Audit, planned, snapshot
from tests.support.reviewers import eventually
from thespider.agent.worker.spool import RESERVED, Spool, send_abandoned
from thespider.agent.worker.worker import SliceOutcome, Worker
from thespider.client.api import Api
from thespider.client.errors import Unreachable
from thespider.client.home import write_private
from thespider.schemas.claims import SliceResult
from thespider.schemas.reports import Report

DONE = SliceOutcome(SliceResult(reviewed=["app.py"]))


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


@pytest.mark.slow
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
    refused = SliceOutcome(SliceResult(failure="quota", message="limit reached"), reset)
    worker, slices = work(
        api, audit, {"limited": 1, "other": 1}, lambda claim, stop: refused if claim.model_code == "limited" else DONE
    )
    assert {code: pause.until for code, pause in worker.pauses.items()} == {"limited": reset}
    assert [one["attempts"] for one in slices] == [0, 0, 1]


def test_a_refused_login_is_tried_once(api, project):
    tries = []
    audit = Audit(project, snapshot(planned(), planned(), planned()))
    _, slices = work(
        api, audit, {"model-a": 1}, lambda claim, stop: tries.append(1) or SliceOutcome(SliceResult(failure="auth"))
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


class BadDay:
    """From the end of a review on, the disk is full and the server is away."""

    def __init__(self, api, project, monkeypatch):
        self.api, self.project, self.audit = api, api.get(project.path), Audit(project, snapshot(planned()))
        self.full = self.away = False
        self.refused = threading.Event()
        self._call = api.transport.call
        monkeypatch.setattr(api.transport, "call", self.call)
        monkeypatch.setattr("thespider.agent.worker.spool.write_private", self.write)

    def call(self, method, *arguments, **options):
        if self.away:
            if method == "PUT":
                self.refused.set()
            raise Unreachable("the server is away")
        return self._call(method, *arguments, **options)

    def write(self, path, content):
        if self.full:
            raise OSError("No space left on device")
        write_private(path, content)

    def end_with(self, error, evidence, just_before=lambda: None):
        def review(claim, stop):
            self.full = self.away = True
            reports = [Report(title="Flaw", severity="low", evidence=evidence)]
            return SliceOutcome(SliceResult(reviewed=["app.py"], reports=reports))

        worker = Worker(self.api, [self.project], {"model-a": 1}, review, campaign_id=self.audit.id)
        with pytest.raises(type(error)), worker:
            worker.step(0)
            assert self.refused.wait(20)
            just_before()
            raise error

    def completed_later(self):
        self.away = False
        send_abandoned(self.api, self.project)
        return self.audit.ended()["completed"]


@pytest.fixture
def day(api, project, monkeypatch):
    return BadDay(api, project, monkeypatch)


def test_on_a_full_disk_a_result_takes_the_room_that_its_claim_reserved(day):
    day.end_with(KeyboardInterrupt(), "Short")
    assert day.completed_later() == 1


@pytest.mark.parametrize("trouble", ["full", "away"])
@pytest.mark.slow
def test_a_worker_that_gives_up_stays_until_the_disk_or_the_server_has_a_larger_result(day, trouble):
    mended_soon = threading.Timer(0.2, setattr, (day, trouble, False))
    day.end_with(Unreachable("the server is away"), "x" * RESERVED, mended_soon.start)
    assert day.completed_later() == 1


def test_the_risk_is_told_at_once_and_an_interrupt_says_what_it_loses(day, caplog):
    day.end_with(KeyboardInterrupt(), "x" * RESERVED, lambda: eventually(lambda: "Ctrl-C gives" in caplog.text))
    assert "reviewed again: 1" in caplog.text


def test_a_result_that_the_server_refuses_fails_its_slice_and_stays_on_disk(api, project, tmp_path):
    invalid = SliceOutcome(SliceResult(reviewed=["app.py"], reports=[Report(title="", severity="low")]))
    _, [refused] = work(api, Audit(project, snapshot(planned())), {"model-a": 1}, lambda claim, stop: invalid)
    [kept] = tmp_path.glob("work/*/refused/*")
    assert (refused["failure"], str(kept) in refused["message"]) == ("invalid_output", True)
