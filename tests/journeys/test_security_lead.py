"""A security lead takes a team from an empty database to a gated repository, with nothing but the documented steps."""

import re
import signal

import pytest
import standardwebhooks

from tests.gate.repositories import CLEAN, MORE, SHELL, places
from tests.support.browsers import PASSWORD, new_browser
from tests.support.reviewers import ScriptedReviewer, eventually
from tests.support.terminal import Terminal


@pytest.mark.slow
def test_from_an_empty_database_to_a_gate_a_daemon_and_a_webhook(start_server, receiver, tmp_path):
    server = start_server("--allowed-host=spider.example.com", THESPIDER_WEBHOOK_ALLOW="127.0.0.1")
    eventually(lambda: "/setup?token=" in server.log.read_text())
    account = {"name": "Lead", "email": "lead@example.com", "password": PASSWORD}
    account["setupToken"] = re.search(r"/setup\?token=(\w+)", server.log.read_text())[1]
    browser = new_browser(server)
    browser.post("/api/auth/sign-up/email", json=account).raise_for_status()
    browser.post("/api/v1/workspaces", json={"slug": "acme", "name": "Acme"}).raise_for_status()

    lead = Terminal(tmp_path / "monorepo", tmp_path / "lead")
    with lead.start("login", server.url, "--browser", "--admin") as login:
        code = re.search(r"code=(\S+)", login.stderr.readline())[1]
        browser.post(f"/v1/login-requests/{code}/approve").raise_for_status()
        assert login.wait() == 0
    lead.commit({"api/old.py": SHELL, "api/slow.py": "SLOW = 1\n", "web/other.py": SHELL})
    api = lead.folder / "api"
    lead("init", cwd=api)
    lead.commit()
    hook = lead("webhooks", "add", receiver.url, cwd=api).stdout
    [project] = browser.get("/v1/projects").json()

    def machine(name, kind):
        request = {"name": name, "kind": kind, "projectIds": [project["uid"]]}
        token = browser.post("/api/v1/tokens", json=request).raise_for_status().json()["token"]
        return Terminal(tmp_path / name, tmp_path / f"{name} home", THESPIDER_SERVER=server.url, THESPIDER_TOKEN=token)

    # CI gates a pull request in a depth-1 clone of a repository that was never audited.
    lead.git("checkout", "-q", "-b", "feature")
    lead.commit({"api/old.py": SHELL + MORE, "api/new.py": CLEAN + "\n\neval(input())\n"})
    lead.git("checkout", "-q", "main")
    job = machine("job", "ci")
    job.git("clone", "-q", "--depth=1", "--branch=feature", f"file://{lead.folder}", ".")
    job.git("checkout", "-q", "--detach")
    job("run", "api", "--base", "origin/main", "--trust", "--fail-on", "off")
    gate = "gate", "api", "--base", "origin/main", "--commit", "HEAD", "--json"
    failed = job(*gate, expect=1).json
    assert places(failed) == ["api/new.py:5"]
    accept = "findings", "triage", failed["findings"][0]["id"], "--status", "accepted"
    job(*accept, cwd=job.folder / "api", expect=6)
    lead(*accept, cwd=api)
    job(*gate)

    # A daemon with no checkout takes a detached campaign, and finishes its slice after SIGTERM.
    reviewer, worker = ScriptedReviewer(tmp_path / "reviewer"), machine("worker", "worker")
    worker.write({"daemon.toml": reviewer.table()})
    worker.env["THESPIDER_DAEMON_CONFIG"] = "daemon.toml"
    worker("daemon", "add-repo", lead.folder, "--folder", "api", "--project", project["selector"])
    config = (api / ".thespider/config.toml").read_text().partition("[[model]]")[0]
    lead.commit({"api/.thespider/config.toml": config + reviewer.table()})
    campaign = lead("run", "--detach", "--trust", "--json", cwd=api).json["campaign"]["id"]
    reviewer.hold.touch()
    with worker.start("daemon") as daemon:
        try:
            eventually(reviewer.living)
            daemon.send_signal(signal.SIGTERM)
            assert any("finishing the slices" in line for line in daemon.stderr)
            reviewer.hold.unlink()
            assert daemon.wait(60) == 0
        finally:
            daemon.kill()
    assert lead("wait", "--campaign", campaign, "--fail-on", "off", "--json", cwd=api).json["campaign"]["failed"] == 0

    verify = standardwebhooks.Webhook(re.search(r"whsec_\S+", hook)[0]).verify

    def finished():
        events = [verify(request.body, dict(request.headers)) for request in receiver.requests]
        return sorted(event["data"]["campaign"]["id"] for event in events if event["type"] == "campaign.finished")

    eventually(lambda: finished() == [failed["campaign"]["id"], campaign])
