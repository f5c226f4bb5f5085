"""`doctor`, and `run --model` with nothing else set up."""

import json

import pytest

from tests.support.scripted_model import Answer
from tests.support.scripted_model_setup import KEY, scripted_environment
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

SUBSCRIPTION = {"claudeAiOauth": {"accessToken": "subscription", "expiresAt": 4 * 10**12, "scopes": ["user:inference"]}}


def subscribe(bench, user):
    user.env = {name: value for name, value in user.env.items() if not name.startswith(("CLAUDE", "CODEX", "GEMINI"))}
    user.env |= scripted_environment(bench.service, user.home, "claude")
    bench.write({".claude/.credentials.json": json.dumps(SUBSCRIPTION)}, user.home)
    del user.env["ANTHROPIC_API_KEY"]  # with the scripted address, it would be a gateway's


def test_doctor_says_what_would_be_billed_and_what_is_wrong_and_runs_nothing(bench, tmp_path):
    user = Terminal(tmp_path / "checkout", tmp_path / "home")
    subscribe(bench, user)
    assert "your Claude subscription" in user("doctor").stdout
    own = f'[[model]]\ncode = "own"\nagent = "command"\ncommand = "touch {tmp_path}/ran"\n'
    user.write({".thespider/config.toml": f'project = "a/b"\n{own}[[model]]\ncode = "openai/x"\nagent = "codex"\n'})

    ran = user("doctor", "--model", "anthropic/claude-sonnet-5", "--json", expect=4)

    own, codex, claude = ran.json["models"]
    assert (own["problem"], ran.json["trusted"]) == (None, False)
    assert "npm install -g @openai/codex" in codex["problem"]
    assert (claude["agent"], claude["version"], claude["login"]) == ("claude", "2.1.358", "your Claude subscription")
    assert KEY not in ran.stdout
    assert (bench.service.requests, (tmp_path / "ran").exists()) == ([], False)


def test_a_subscriber_audits_a_folder_with_one_flag(bench, terminal, project):
    terminal.configure(project)
    terminal.commit({"app.js": "db.query('SELECT ' + name)\n", ".gitignore": ".thespider/\n"})
    subscribe(bench, terminal)
    report = {"title": "SQL injection", "severity": "high", "files": [{"path": "app.js", "quote": "db.query("}]}
    bench.service.steps = [Answer({"reports": [report], "reviewed": ["app.js", ".gitignore"]})]

    first = terminal("run", "--model", "anthropic/claude-sonnet-5", "--fail-on", "high", "--json", expect=1)
    requests = len(bench.service.requests)
    terminal("run", "--model", "anthropic/claude-sonnet-5", "--fail-on", "high", expect=1)

    assert "your Claude subscription" in first.stderr
    assert first.json["usage"]["cost_usd"] > 0
    assert len(bench.service.requests) == requests > 0
    [finding] = terminal("findings", "list", "--json").json["findings"]
    assert (finding["canonical_title"], finding["primary_line"]) == ("SQL injection", 1)
