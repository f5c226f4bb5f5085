import signal
import socket

import pytest

from tests.support.audits import Audit, planned, snapshot
from tests.support.balancer import Balancer
from tests.support.fleet import detached, repo_table
from tests.support.flows import CHARGE, RULE_FILE, SAST, TEAM_RULE
from tests.support.reviewers import eventually

pytestmark = pytest.mark.slow


def messages(audit):
    audit.ended()
    return " ".join(str(one["message"]) for one in audit.get("/slices"))


def test_a_pull_request_from_ci_is_reviewed_by_a_model_that_only_the_daemon_has(terminal, project, machine, reviewer):
    own_pass = '[[pass]]\ncode = "refunds"\nprompt = "Look at refunds."\n'
    config = f'project = "{project.selector}"\nexclude = ["/secret.py"]\nnotes = "Staff are trusted."\n{own_pass}'
    terminal.commit({"api/.thespider/config.toml": config, "api/app.py": "old = 'FLAW'\n", "api/secret.py": "x = 1\n"})
    terminal.git("checkout", "-q", "--detach")
    terminal.commit({"api/app.py": "old = 'FLAW'\n\n\ndef f():\n    new = 'FLAW'\n", "api/secret.py": "x = 2\n"})
    flags = "--detach", "--trust", "--base=main", "--depth=deep", "--model=test/reviewer", "--json"
    ran = terminal("run", "api", *flags, env={"CI": "1"})
    assert "no daemon serves ruff, sast, secrets, test/reviewer" in ran.stderr
    assert "billed to the daemons' login" in ran.stderr

    scanners = "".join(f'[[model]]\ncode = "{code}"\nagent = "scanner"\n' for code in ("ruff", "sast", "secrets"))
    daemon = machine(project).serve(scanners + reviewer.table() + repo_table(project, terminal.folder))
    waited = terminal("wait", "--campaign", ran.json["campaign"]["id"], "--json", cwd=terminal.folder / "api", expect=1)
    assert not waited.json["degraded"]
    assert any("new = 'FLAW'" in found["canonical_title"] for found in waited.json["verdict"]["findings"])
    assert len({call["texts"]["api/app.py"] for call in reviewer.calls()}) == 2  # the head's and the merge base's
    prompts = " ".join(call["prompt"] for call in reviewer.calls())
    assert "Look at refunds." in prompts and "Staff are trusted." in prompts and "secret.py" not in prompts
    daemon.stop()
    assert not list(daemon.home.glob("thespider/snapshots/*")) + list(daemon.home.glob("thespider/work/*/*/*"))


def test_reuse_follows_the_daemons_runner_and_not_the_planners(terminal, project, machine, reviewer):
    def detach():
        return terminal("run", "--detach", "--json").json["campaign"]

    def serve(rest):
        daemon.serve(reviewer.table(rest) + repo_table(project, terminal.folder))
        eventually(lambda: daemon.has_said("serving"))

    terminal.configure(project, f'exclude = [".thespider"]\n{reviewer.table()}')
    terminal.commit({"app.py": "x = 1\n"})
    daemon = machine(project)
    serve('effort = "low"')
    terminal("wait", "--campaign", detach()["id"])
    assert detach()["reused"] == 1
    assert terminal("run", "--dry-run", "--json").json["estimate_usd"] > 0
    daemon.stop()
    serve('effort = "high"')
    assert detach()["reused"] == 0


def test_a_checkouts_project_is_served_once_trusted_with_commits_from_its_origin(terminal, project, machine, reviewer):
    terminal.commit({".thespider/config.toml": f'project = "{project.selector}"\n{reviewer.table()}'})
    daemon = machine(project)
    assert "add-repo" in daemon("daemon", expect=5).stderr
    daemon.git("clone", "-q", terminal.folder, ".")
    assert "not trusted" in daemon("daemon", expect=5).stderr
    daemon("trust", "--yes")
    terminal.commit({"app.py": "x = 1\n"})
    daemon.serve(None)
    assert detached(project, terminal).ended()["completed"] == 1


def test_it_runs_only_its_own_models_and_refuses_what_a_plan_makes_up(terminal, workspace, project, machine, reviewer):
    head, other = terminal.commit({"api/app.py": "x = 1\n", "top.py": "x = 1\n"}), workspace.project()

    def plan(target=project, **changes):
        return detached(target, terminal, ["api/app.py"], **{"root": "api/"} | changes)

    waiting = plan(model="test/other"), plan(other)
    machine(project, other).serve(reviewer.table() + repo_table(project, terminal.folder, 'folder = "api"'))
    wrong_hash = snapshot(planned("test/reviewer", {"api/app.py": "0" * 40}, estimate_usd=1), commit=head)
    refusals = [
        (plan(commit="--all"), "no commit hash"),
        (plan(commit="main"), "no commit hash"),
        (plan(commit="1" * 40), "has no commit 111111111111"),
        (plan(root=""), "does not serve the folder"),
        (plan(root="api/../"), "does not serve the folder"),
        (plan(estimate_usd=0), "planned as a free scanner"),
        (Audit(project, wrong_hash, detached=True, root="api/"), "not the one that was planned"),
    ]
    for audit, words in refusals:
        assert words in messages(audit)
    assert plan().ended()["completed"] == len(reviewer.calls()) == 1
    assert [audit.get()["pending"] for audit in waiting] == [1, 1]


@pytest.mark.parametrize(("signals", "completed"), [(1, 1), (2, 0)])
def test_one_signal_drains_and_a_second_hands_back(terminal, project, machine, reviewer, signals, completed):
    terminal.commit({"app.py": "SLOW = 1\n", "next.py": "x = 1\n"})
    reviewer.hold.touch()
    audit = detached(project, terminal, ["app.py", "next.py"])
    daemon = machine(project).serve(reviewer.table() + repo_table(project, terminal.folder), "--jobs=1")
    eventually(reviewer.calls)
    daemon.process.terminate()
    eventually(lambda: daemon.has_said("finishing"))
    daemon.process.send_signal(signal.SIGINT) if signals == 2 else reviewer.hold.unlink()
    assert daemon.process.wait(30) == 0
    eventually(lambda: audit.get()["completed"] == completed)
    assert [one["attempts"] for one in audit.get("/slices")] == [completed, 0]
    assert not reviewer.living()


def test_a_result_outlives_an_outage_and_a_kill(terminal, server, project, machine, reviewer):
    terminal.commit({"app.py": "SLOW = 'FLAW'\n"})
    reviewer.hold.touch()
    audit, settings = detached(project, terminal), reviewer.table() + repo_table(project, terminal.folder)
    with Balancer(server.url) as balancer:
        daemon = machine(project, url=balancer.url).serve(settings)
        eventually(reviewer.calls)
        balancer.backends.clear()
        reviewer.hold.unlink()
        eventually(lambda: any(b"FLAW" in file.read_bytes() for file in daemon.home.glob("*/work/*/spool/*/[0-9]*")))
        daemon.process.kill()
        daemon.process.wait()
        daemon.serve(settings)
        eventually(lambda: daemon.has_said("until the server is back"))
        balancer.backends.append(server.url)
        assert (audit.ended()["open_findings"], len(reviewer.calls())) == (1, 1)
        daemon.stop()


def test_a_dead_repository_a_silent_host_and_a_refused_login_hold_up_nothing(terminal, workspace, machine, reviewer):
    paths = [f"file{number}.py" for number in range(6)]
    terminal.commit({path: f"x = {path!r}\n" for path in paths})
    dead, silent, sound = projects = [workspace.project() for _ in range(3)]
    stuck = [detached(dead, terminal, paths), detached(silent, terminal, paths)]
    stuck.append(detached(sound, terminal, paths, model="anthropic/keyless"))
    audit, later = detached(sound, terminal, paths), terminal.home / "later.git"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        daemon = machine(*projects).serve(
            reviewer.table()
            + '[[model]]\ncode = "anthropic/keyless"\nagent = "api"\napi_key_env = "UNSET_KEY"\nconcurrency = 1\n'
            + repo_table(dead, later)
            + repo_table(silent, f"http://user:hunter2@127.0.0.1:{listener.getsockname()[1]}/app.git")
            + repo_table(sound, terminal.folder),
            "--jobs=2",
        )
        assert audit.ended()["completed"] == 6
        assert daemon.has_said("anthropic/keyless has stopped") == 1
        assert daemon.has_said(f"{dead.selector} is paused") <= 4
        assert [(one.get()["failed"], one.get()["completed"]) for one in stuck] == [(0, 0)] * 3
        assert stuck[0].get()["usage"]["charged_usd"] <= 1  # a reservation at most
        terminal.git("clone", "-q", "--bare", ".", later)
        assert stuck[0].ended()["completed"] == 6
    eventually(lambda: daemon.has_said(f"{silent.selector} is paused"))
    daemon.stop()
    assert not daemon.has_said("hunter2")


def test_projects_take_turns_until_the_months_budget_is_spent(terminal, workspace, machine, reviewer):
    paths = [f"file{number}.py" for number in range(8)]
    terminal.commit({path: f"x = {path!r}\n" for path in paths})
    workspace.server.sql("UPDATE workspaces SET monthly_budget_usd = 9 WHERE id = %s", workspace.id)
    projects = [workspace.project() for _ in range(3)]
    audits = [detached(project, terminal, paths) for project in projects]
    settings = reviewer.table() + "".join(repo_table(project, terminal.folder) for project in projects)
    for _ in range(2):
        machine(*projects).serve(settings, "--jobs=1")
    completed = [audit.ended()["completed"] for audit in audits]
    assert sum(completed) == len(reviewer.calls()) == 9 and min(completed) >= 2
    assert all("monthly budget of $9.00 is spent" in messages(audit) for audit in audits)


def test_only_a_few_finished_campaigns_keep_their_snapshots(terminal, project, machine, reviewer):
    terminal.commit({"app.py": "x = 1\n"})
    audits = [detached(project, terminal) for _ in range(12)]
    daemon = machine(project).serve(reviewer.table() + repo_table(project, terminal.folder))
    assert [audit.ended()["completed"] for audit in audits] == [1] * 12
    eventually(lambda: len(list(daemon.home.glob("thespider/snapshots/*"))) == 8)


def test_a_revoked_token_ends_it(terminal, workspace, project, machine):
    daemon = machine(project).serve(repo_table(project, terminal.folder))
    eventually(lambda: daemon.has_said("serving"))
    workspace.server.sql("DELETE FROM tokens WHERE user_id = %s AND kind = 'worker'", workspace.owner.id)
    assert daemon.process.wait(30) == 6 and daemon.has_said("invalid_token")


def test_a_daemon_reviews_a_pull_request_with_the_rules_of_its_target_branch(terminal, project, machine):
    terminal.configure(project, SAST)
    terminal.commit()
    terminal.git("branch", "feature")
    terminal.commit({RULE_FILE: TEAM_RULE})
    terminal.git("checkout", "-q", "feature")
    terminal.commit({"pay.py": CHARGE})
    campaign = terminal("run", "--detach", "--base=main", "--json").json["campaign"]
    machine(project).serve(repo_table(project, terminal.folder))
    [found] = terminal("wait", "--campaign", campaign["id"], "--json", expect=1).json["verdict"]["findings"]
    assert found["canonical_title"] == "legacy_charge skips the fraud check"


def test_it_scans_the_history_in_its_mirror(terminal, project, machine):
    secrets = '[[model]]\ncode = "secrets"\nagent = "scanner"\n'
    terminal.configure(project, secrets)
    added = terminal.commit({".env": "DB_PASSWORD=tr0ub4dor\n"})
    terminal.commit({".env": "DB_PASSWORD=\n"})
    machine(project).serve(secrets + repo_table(project, terminal.folder))
    terminal("wait", "--campaign", terminal("run", "--detach", "--json").json["campaign"]["id"])
    [finding] = terminal("findings", "list", "--json").json["findings"]
    assert finding["canonical_title"].endswith(f"in commit {added[:7]}")
