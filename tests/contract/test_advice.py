"""What a command suggests works as printed."""

import re
import shlex
import shutil

import pytest

from tests.support.reviewers import ScriptedReviewer, buckets
from tests.support.scripted_model import Answer, ScriptedModel

FLAWED = {"a.py": "def f(x):\n    return eval(x)\n"}
AT_ONCE = "--timeout=0.001"

pytestmark = pytest.mark.slow


@pytest.fixture
def reviewer(tmp_path):
    return ScriptedReviewer(tmp_path / "reviewer")


def suggested(text, containing):
    """The arguments of the suggested command that has those words."""
    commands = re.findall(r"thespider ((?:(?!  )[^`\n])+)", text)
    return shlex.split(next(command for command in commands if containing in command))


def resume(terminal, stopped, *flags, **options):
    return terminal(*suggested(stopped.stdout + stopped.stderr, "--resume"), *flags, **options)


def test_resume_keeps_scanners_only(terminal, project, reviewer):
    terminal.write(FLAWED)
    terminal.configure(project, reviewer.table())
    stopped = terminal("run", "--scanners-only", AT_ONCE, expect=3)
    assert resume(terminal, stopped, "--json", expect=1).json["degraded"] is False
    assert reviewer.seen() == []


def test_resume_keeps_fail_on_unless_it_is_given_again(terminal):
    terminal.write(FLAWED)
    stopped = terminal("run", "--fail-on=off", AT_ONCE, expect=3)
    assert resume(terminal, stopped, "--json").json["fail_on"] == []
    resume(terminal, stopped, "--fail-on=critical,high", expect=1)


def test_resume_keeps_verify(terminal, project, reviewer):
    terminal.write({"a.py": "FLAW()\n"})
    terminal.configure(project, reviewer.table())
    stopped = terminal("run", "--verify", AT_ONCE, expect=3)
    assert len(resume(terminal, stopped, "--json", expect=1).json["verifications"]) == 1


def test_resume_keeps_the_models_where_the_snapshot_is_gone(terminal, project, reviewer, tmp_path):
    (programs := tmp_path / "programs").mkdir()  # with no coding agent
    (programs / "git").symlink_to(shutil.which("git"))
    terminal.env["PATH"] = str(programs)
    terminal.configure(project, reviewer.table())
    terminal.commit({"a.py": "x = 1\n"})
    with ScriptedModel(Answer({"reviewed": ["a.py", ".thespider/config.toml"], "reports": []})) as service:
        terminal.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{service.url}/v1"}
        stopped = terminal("run", "--model=openai/gpt-5", AT_ONCE, expect=3)
        shutil.rmtree(terminal.home / "thespider/work")
        assert "openai/gpt-5" in resume(terminal, stopped).stdout


def test_resume_of_a_pull_request_that_was_trusted_by_flag(terminal, project):
    terminal.commit({".thespider/config.toml": f'project = "{project.selector}"\n', "b.py": "x = 1\n"})
    terminal.git("checkout", "-qb", "change")
    terminal.commit(FLAWED | {".thespider/config.toml": 'project = "elsewhere/other"\n'})
    assert "pass --trust" in (refused := terminal("run", "--base=main", expect=5).stderr)
    assert "thespider trust" not in refused
    stopped = terminal("run", "--base=main", "--trust", AT_ONCE, "--json", expect=3)
    resume(terminal, stopped, expect=1)


def test_the_next_audit_after_a_resume_is_of_the_same_code(terminal):
    terminal.commit(FLAWED | {"tools/main.go": "package main\n"})
    stopped = terminal("run", "tools", "--profile=bugs", AT_ONCE, expect=3)
    again = suggested(resume(terminal, stopped, expect=4).stdout, "--model")
    assert again[:-2] == ["run", "tools", "--profile", "bugs"]


def test_a_spent_monthly_budget_is_named_and_not_the_campaigns(terminal, project, reviewer, server):
    def allow(usd):
        server.sql("UPDATE workspaces SET monthly_budget_usd = %s WHERE id = %s", usd, project.workspace.id)

    terminal.write({"a.py": "x = 1\n", "b.py": "x = 2\n"})
    terminal.configure(project, reviewer.table("concurrency = 1") + buckets("a", "b"))
    allow(0.5)
    stopped = terminal("run", expect=4)
    assert f"raises the monthly budget: {server.url}/workspaces/{project.workspace.id}/settings/" in stopped.stdout
    assert "spend more" not in stopped.stdout
    allow(10)
    resume(terminal, stopped)


@pytest.mark.parametrize("command", ["trust", "run", "init"])
def test_trust_without_a_terminal(terminal, project, command):
    terminal.write({"api/.thespider/config.toml": f'project = "{project.selector}"\n', "api/a.py": "x = 1\n"})
    refused = terminal(command, "api", expect=5).stderr
    assert ("--trust" in refused) == (command == "run")
    terminal(*suggested(refused, "trust"))
    terminal(command, "api")


def test_run_with_several_workspaces_says_how_to_choose(terminal, workspace, server):
    second = server.workspace()
    query = "INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, 'admin')"
    server.sql(query, second.id, workspace.owner.id)
    terminal.write({"a.py": "x = 1\n"})
    *command, _ = suggested(terminal("run", expect=6).stderr, "--workspace")
    terminal(*command, second.slug)
    assert terminal("run", "--json").json["project"]["selector"] == f"{second.slug}/checkout"


def test_who_may_not_create_a_project_is_told_how_to_join_one(terminal, project, workspace):
    terminal.env["THESPIDER_TOKEN"] = workspace.member(projects=[project]).token
    terminal.write({"a.py": "x = 1\n"})
    *command, _ = suggested(terminal("run", expect=6).stderr, "--project")
    terminal(*command, project.selector)
    terminal("run")


def test_after_a_pull_request_the_gate_tells_its_findings_from_old_ones(terminal, project):
    terminal.configure(project)
    terminal.commit(FLAWED)
    terminal.git("checkout", "-qb", "change")
    terminal.commit({"a.py": FLAWED["a.py"] + "LIMIT = 3\n"})
    ran = terminal("run", "--base=main", "--trust", expect=1)
    assert "No new findings" in terminal(*suggested(ran.stdout, "gate")).stderr
