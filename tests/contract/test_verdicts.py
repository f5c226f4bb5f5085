"""When a command gives its verdict, and what it says that the verdict leaves out."""

import json

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reviewers import ScriptedReviewer, eventually

pytestmark = pytest.mark.slow


def test_a_campaign_with_no_slices_has_not_ended_until_it_is_settled(terminal, project, server):
    terminal.configure(project)
    terminal.commit({"a.py": "x = 1\n"})
    terminal.git("checkout", "-qb", "logo")
    terminal.commit({"logo.png": b"\x89PNG\0\0"})
    with server.connect() as connection:
        connection.execute("SELECT pg_advisory_lock(%s::bigint)", [project.id])  # the matcher waits its turn
        running = terminal.start("run", "--base=main", "--json")
        eventually(lambda: project.api.get(f"{project.path}/campaigns").json())
        [campaign] = project.api.get(f"{project.path}/campaigns").json()
        assert campaign["slice_count"] == 0
        terminal("wait", "--campaign", campaign["id"], "--timeout=1", expect=3)
        assert running.poll() is None
    assert json.loads(running.communicate()[0])["campaign"]["status"] == "completed"


def test_wait_names_the_graver_findings_that_fail_on_leaves_out(audited):
    ran = audited("wait", "--campaign", audited.first.id, "--fail-on=low", "--json")
    left_out = "1 critical finding and 1 high finding and 1 medium finding"
    assert f"--fail-on low leaves out {left_out}; --fail-on critical,high,medium,low does not" in ran.stderr
    assert "leaves out" not in audited("wait", "--campaign", audited.first.id, expect=1).stderr
    assert "leaves out" not in audited("wait", "--campaign", audited.second.id, "--fail-on=high").stderr


def test_run_and_import_name_them_too(terminal):
    terminal.write({"a.py": "def f(x):\n    return eval(x)\n"})
    assert "--fail-on info leaves out 1 high finding" in terminal("run", "--fail-on=info").stderr
    terminal.write({"log.sarif": terminal("findings", "export", "--format=sarif").stdout})
    assert "--fail-on info leaves out 1 high finding" in terminal("import", "log.sarif", "--fail-on=info").stderr


def archive(project, status="archived"):
    project.api.patch(f"/api/v1/projects/{project.uid}", json={"status": status}).raise_for_status()


def test_an_archived_project_takes_no_audit_and_no_paid_call(terminal, project, tmp_path):
    reviewer = ScriptedReviewer(tmp_path / "reviewer")
    terminal.write({"a.py": "FLAW()\n"})
    terminal.configure(project, reviewer.table())
    ran = terminal("run", "--json", expect=1).json
    terminal.write({"export.json": terminal("findings", "export").stdout})
    archive(project)
    for command in (
        ("run", "--fresh"),
        ("import", "export.json"),
        ("campaigns", "retry", ran["campaign"]["id"]),
        ("findings", "retest", ran["verdict"]["findings"][0]["id"]),
    ):
        assert terminal(*command, "--json", expect=6).json["error"]["code"] == "project_archived"
    assert len(reviewer.calls()) == 1
    archive(project, "active")
    terminal("run", expect=1)


def test_archiving_ends_a_campaign_and_keeps_what_was_paid_for(project):
    audit = Audit(project, snapshot(planned("model-a"), planned("model-b")))
    [begun] = audit.claim()
    audit.submit(begun, [report()])
    archive(project)
    assert audit.claim() == []
    ended = audit.ended()
    assert (ended["status"], ended["completed"], ended["open_findings"]) == ("cancelled", 1, 1)
