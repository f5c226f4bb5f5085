"""The audit service, called as a library: no command line, and nothing printed."""

import pytest

from tests.support.reviewers import ScriptedReviewer, eventually
from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.service import AuditService
from thespider.agent.audit.target import freeze_folder
from thespider.agent.time_limit import TimeLimit
from thespider.client.api import Api
from thespider.client.config import require_checkout

FLAWED = "import subprocess\n\n\ndef ping(host):\n    subprocess.call('ping ' + host, shell=True)\n"


class Recorder(AuditListener):
    def __init__(self):
        self.events = []

    def on_planned(self, plan, scope):
        self.events.append("planned")

    def on_work_started(self):
        self.events.append("started")

    def on_work_ended(self):
        self.events.append("ended")


class Library:
    """A program that imports the service, in the terminal's folder and with its home."""

    def __init__(self, terminal, project, monkeypatch):
        monkeypatch.setenv("THESPIDER_HOME", terminal.env["THESPIDER_HOME"])
        self.folder = terminal.folder
        self.api = Api(project.workspace.server.url, project.workspace.owner.token)
        self.project = self.api.projects.find(project.selector)

    def service(self, *listener, **keywords):
        return AuditService(self.api, self.project, *listener, **keywords)

    def freeze(self, options):
        return freeze_folder(self.folder, require_checkout(self.folder), options)

    def campaigns(self):
        return self.api.campaigns.list(self.project["id"])


@pytest.fixture
def library(terminal, project, monkeypatch):
    terminal.commit({"app.py": FLAWED})
    return Library(terminal, project, monkeypatch)


@pytest.fixture
def reviewer(terminal, project, tmp_path):
    scripted = ScriptedReviewer(tmp_path / "reviewer")
    terminal.configure(project, scripted.table())
    return scripted


def test_it_previews_audits_and_reports_progress_without_printing(library, terminal, project, capfd):
    terminal.configure(project)
    options = AuditOptions(fail_on=["critical", "high"])
    listener = Recorder()
    with library.freeze(options) as target:
        before = library.service().preview(target, options)
        assert (before.reused, library.campaigns()) == (set(), [])
        result = library.service(listener).run(target, options)
        after = library.service().preview(target, options)

    assert (result.reason, result.campaign["branch"], result.coverage["failed"]) == ("terminal", "main", {})
    assert [finding["location"] for finding in result.verdict.findings] == [{"path": "app.py", "line": 5}]
    assert len(after.reused) == len(before.plan.head.slices) > 0
    assert listener.events == ["planned", "started", "ended"]
    assert capfd.readouterr() == ("", "")


def test_a_refused_estimate_starts_nothing(library, reviewer):
    def refuse(estimate):
        raise PermissionError(estimate.total_usd)

    with library.freeze(AuditOptions()) as target, pytest.raises(PermissionError) as refusal:
        library.service(confirm=refuse).run(target, AuditOptions())
    assert refusal.value.args[0] > 0
    assert library.campaigns() == reviewer.calls() == []


def test_an_audit_that_is_out_of_time_resumes_with_its_own_code_and_options(library, reviewer, terminal):
    options = AuditOptions(fail_on=["low"])
    with library.freeze(options) as target:
        stopped = library.service(time_limit=TimeLimit(1e-9)).run(target, options)
    assert (stopped.reason, stopped.campaign["status"], reviewer.calls()) == ("timeout", "running", [])

    terminal.write({"app.py": "edited = True\n"})
    result = library.service().resume(stopped.campaign, require_checkout(library.folder), AuditOptions())
    assert (result.reason, result.verdict.fail_on) == ("terminal", ["low"])
    assert [call["texts"]["app.py"] for call in reviewer.calls()] == [FLAWED]


def test_an_audit_that_cannot_be_resumed_is_cancelled_when_it_stops(library, reviewer):
    options = AuditOptions(resumable=False)
    with library.freeze(options) as target:
        assert library.service(time_limit=TimeLimit(1e-9)).run(target, options).reason == "timeout"
    eventually(lambda: [campaign["status"] for campaign in library.campaigns()] == ["cancelled"])
