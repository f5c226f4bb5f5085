"""`wait`."""

import signal
import threading

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.documents import document

NO_VERDICT = {"status_filter": None, "matched": None, "truncated": None, "findings": []}
NO_SUMMARY = dict.fromkeys(["total", "open", "severe_open", "needs_retest"])


def waiting(agent, audit, *flags):
    """The command, once it has polled."""
    process = agent.start("wait", "--campaign", audit.id, "--json", *flags)
    assert process.stderr.readline().startswith(f"campaign {audit.id}: ")
    return process


def half_failed(agent, *reports):
    audit = Audit(agent.project, snapshot(planned("model-a"), planned("model-b")))
    good, bad = audit.claim(2)
    audit.submit(good, reports)
    audit.submit(bad, failure="refused", final=True)
    audit.ended()
    return audit


def test_actionable_findings_at_the_chosen_severities_exit_1(audited):
    printed = audited.ask("wait", "--campaign", audited.first.id, expect=1)
    listed = audited.ask("findings", "list", "--actionable", "--severity", "critical,high")
    assert printed["verdict"] == {
        "status_filter": "actionable",
        "matched": 2,
        "truncated": False,
        "findings": listed["findings"],
    }
    assert printed["summary"] == {"total": 2, "open": 2, "severe_open": 2, "needs_retest": 0}
    assert printed["campaign"] == printed["campaign"] | {"status": "completed", "slice_count": 2, "completed": 2}
    assert printed == printed | {"reason": "terminal", "degraded": False, "polls": 1, "fail_on": ["critical", "high"]}
    assert (printed["profileSource"], printed["error"]["code"]) == ("campaign", None)


def test_people_get_the_table_on_stdout_and_progress_on_stderr(audited):
    ran = audited("wait", "--campaign", audited.first.id, "--fail-on", "critical", "--fail-on", "medium", expect=1)
    assert len(ran.stdout.splitlines()) == 3 and "src/db.py:42" in ran.stdout
    assert "2/2 slices completed" in ran.stderr and "2 actionable findings" in ran.stderr


def test_only_this_campaigns_findings_count_and_zero_means_counted(audited):
    printed = audited.ask("wait", "--campaign", audited.second.id)
    assert printed["verdict"] == {"status_filter": "actionable", "matched": 0, "truncated": False, "findings": []}
    assert printed["summary"] == dict.fromkeys(NO_SUMMARY, 0)


def test_fail_on_off_asks_for_no_verdict(audited):
    printed = audited.ask("wait", "--campaign", audited.first.id, "--fail-on", "off")
    assert (printed["fail_on"], printed["verdict"], printed["summary"]) == ([], NO_VERDICT, NO_SUMMARY)


def test_another_profile_cannot_make_a_campaign_look_clean(audited):
    printed = audited.ask("wait", "--campaign", audited.bugs.id, "--profile", "security", expect=1)
    assert (printed["profileSource"], printed["campaign"]["profile"]) == ("flag", "bugs")


@pytest.mark.parametrize("status", ["accepted", "wont_fix"])
def test_accepting_a_risk_quiets_it(agent, status):
    audit = agent.audit(report(path="src/db.py"))
    agent.triage(*agent.ids().values(), status)
    assert agent.ask("wait", "--campaign", audit.id)["verdict"]["matched"] == 0


@pytest.mark.parametrize("count", [20, 21])
def test_the_verdict_lists_20_findings_and_counts_them_all(agent, count):
    audit = agent.audit(*(report(f"Flaw {n}", path=f"src/{n}.py", cwe=f"CWE-{n + 1}") for n in range(count)))
    verdict = agent.ask("wait", "--campaign", audit.id, expect=1)["verdict"]
    assert (verdict["matched"], len(verdict["findings"]), verdict["truncated"]) == (count, 20, count > 20)


def test_a_failed_slice_is_never_clean(agent):
    audit = half_failed(agent)
    ran = agent("wait", "--campaign", audit.id, "--json", expect=4)
    printed = document(ran)
    assert (printed["degraded"], printed["campaign"]["failed"], printed["campaign"]["retryable"]) == (True, 1, 0)
    assert "warning: 1 of 2 slices failed" in ran.stderr
    agent("wait", "--campaign", audit.id, "--fail-on", "off", expect=4)


def test_findings_outrank_a_failed_slice(agent):
    ran = agent("wait", "--campaign", half_failed(agent, report()).id, "--json", expect=1)
    assert document(ran)["degraded"] is True
    assert "warning" in ran.stderr


@pytest.mark.slow
def test_a_retryable_slice_is_outstanding_and_a_timeout_outranks_findings(agent):
    audit = Audit(agent.project, snapshot(planned()))
    audit.submit(*audit.claim(), [report()], failure="crashed")
    ran = agent("wait", "--campaign", audit.id, "--timeout", 1, "--interval", 0.3, "--json", expect=3)
    printed = document(ran)
    assert (printed["reason"], printed["error"]["code"], printed["waited_seconds"] >= 1) == ("timeout", "timeout", True)
    assert (printed["campaign"]["failed"], printed["campaign"]["retryable"]) == (1, 1)
    assert (printed["verdict"], printed["summary"]) == (NO_VERDICT, NO_SUMMARY)
    assert 2 <= printed["polls"] == ran.stderr.count("slices completed") <= 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_exits_7_with_the_whole_payload(agent, number):
    process = waiting(agent, Audit(agent.project, snapshot(planned())), "--timeout", 0)
    process.send_signal(number)
    printed = document(agent.finished(process))
    assert (printed["exitCode"], printed["reason"], printed["error"]["code"]) == (7, "interrupted", "interrupted")
    assert (printed["campaign"]["pending"], printed["verdict"], printed["summary"]) == (1, NO_VERDICT, NO_SUMMARY)


def test_it_returns_when_the_campaign_ends_and_not_at_the_next_poll(agent):
    audit = Audit(agent.project, snapshot(planned()))
    process = waiting(agent, audit, "--interval", 600)
    audit.work()
    printed = document(agent.finished(process))
    assert (printed["exitCode"], printed["polls"]) == (0, 2)


@pytest.mark.slow
def test_it_rides_out_a_server_restart(start_server, agent_of):
    own = start_server()
    agent = agent_of(own.workspace().project())
    audit = Audit(agent.project, snapshot(planned()))
    process = waiting(agent, audit, "--interval", 1)
    own.stop(signal.SIGKILL)
    own.start()
    audit.work(lambda claim: [report()])
    ran = agent.finished(process)
    assert document(ran)["verdict"]["matched"] == 1
    assert "trying again" in ran.stderr


def scripted(campaign, answers):
    """A server that gives so many answers and then hangs."""
    replies = [{"id": 1, "slug": "a", "selector": "a/a"}, campaign][:answers]
    return lambda request: (200, replies.pop(0) if replies else threading.Event().wait(120), {})


OLD_CAMPAIGN = {"id": 1, "status": "completed", "profile": "security", "slice_count": 1, "completed": 1}
OLD_CAMPAIGN |= {"pending": 0, "running": 0, "failed": 0}


@pytest.mark.slow
@pytest.mark.parametrize("answers", [0, 2])
def test_the_timeout_holds_when_the_server_hangs(agent, other_server, answers):
    agent.log_in(other_server(scripted(OLD_CAMPAIGN, answers)), "token")
    ran = agent("wait", "--campaign", 1, "--timeout", 0.1, "--json", expect=3)
    assert document(ran, "wait" if answers else "error")["error"]["code"] == "timeout"


def test_a_server_that_omits_retryable_reads_as_0(agent, other_server):
    agent.log_in(other_server(scripted(OLD_CAMPAIGN, 2)), "token")
    assert agent.ask("wait", "--campaign", 1, "--fail-on", "off")["campaign"]["retryable"] == 0
