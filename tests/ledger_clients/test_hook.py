"""The usage hook, called by the real coding agents against a scripted model."""

import json
import shutil
import subprocess
import tomllib

import pytest

from tests.support.ledger import ok, refusal
from tests.support.replies import checked_client
from tests.support.reviewers import eventually
from tests.support.scripted_model import ScriptedModel, Use, read
from tests.support.scripted_model_dialects import CACHED, INPUT, OUTPUT, STREAMS, Response
from tests.support.scripted_model_setup import KEY, scripted_environment
from thespider.agent.usage.transcripts import read_transcript

PRIVATE = "PRIVATE-WORDS"
CLAUDE = "claude", "-p", PRIVATE, "--model", "claude-sonnet-5"
CODEX = "codex", "exec", "--skip-git-repo-check", "-m", "gpt-5.5"
ALL = "--sessions", "all"
THEIR_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}], "PreToolUse": []}


class Desk:
    """A user who has both coding agents."""

    def __init__(self, terminal, workspace, model):
        self.terminal, self.workspace, self.model = terminal, workspace, model
        self.env = scripted_environment(model, terminal.home, "claude", "codex")
        self.env |= {"CODEX_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        self.env |= {name: value for name, value in terminal.env.items() if name.startswith("THESPIDER_")}
        for name in filter(shutil.which, ("sleep", "setsid")):
            (terminal.home / "bin" / name).symlink_to(shutil.which(name))
        self.config = terminal.home / ".codex/config.toml"
        self.config.parent.mkdir()
        quiet = "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n"
        self.config.write_text(f'openai_base_url = "{model.url}/v1"\n{quiet}')

    def run(self, *command):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 100}
        ran = subprocess.run(command, env=self.env, cwd=self.terminal.folder, **options)
        assert ran.returncode == 0 and ran.stdout == f"Said {PRIVATE}\n", ran
        assert "hook" not in ran.stderr.lower()

    def entries(self):
        return ok(self.workspace.owner.api.get("/api/v1/agent-entries", params={"workspaceId": self.workspace.id}))

    def expect(self, *counts):
        eventually(lambda: sorted(entry["eventCount"] for entry in self.entries()) == list(counts))
        return self.entries()

    def spooled(self):
        return b"".join(path.read_bytes() for path in (self.terminal.home / "thespider/hook").iterdir())


@pytest.fixture
def model():
    with ScriptedModel(Response(f"Said {PRIVATE}")) as scripted:
        yield scripted


@pytest.fixture
def desk(owner, workspace, model):
    return Desk(owner, workspace, model)


@pytest.mark.slow
@pytest.mark.needs("node")
def test_claude_sessions_are_recorded_once_through_tools_subagents_resumes_and_forks(desk, owner, project, model):
    owner.commit({"app.py": PRIVATE})
    owner.git("remote", "add", "origin", "https://user:password@example.com/acme/payments.git")
    owner.configure(project)
    owner("hook", "install", "claude")
    task = {"description": "Look", "prompt": PRIVATE, "subagent_type": "general-purpose", "run_in_background": False}
    model.steps[:0] = [Use(read("app.py"), read("app.py")), Response(calls=(("Agent", task),))]
    desk.run(*CLAUDE)
    [entry] = desk.expect(4)
    assert list(owner.home.glob(".claude/projects/*/*/subagents/*.jsonl"))
    usage = entry["usage"]
    assert (usage["inputTokens"], usage["cacheReadTokens"], usage["outputTokens"]) == (
        4 * INPUT,
        4 * CACHED,
        4 * OUTPUT,
    )
    assert entry["projectId"] == project.uid
    facets = {
        "models": ["claude-sonnet-5"],
        "branches": ["main"],
        "repositories": ["https://example.com/acme/payments"],
    }
    assert entry["context"] == facets

    desk.run(*CLAUDE, "--resume", entry["sessionId"])
    desk.expect(5)
    desk.run(*CLAUDE, "--resume", entry["sessionId"], "--fork-session")
    desk.expect(1, 5)
    [hook, _] = owner.ask("hook", "status")["hooks"]
    assert (hook["sent"], hook["waiting"]) == (len(model.requests), 0)
    assert PRIVATE.encode() not in desk.spooled()


@pytest.mark.slow
@pytest.mark.needs("node")
def test_codex_sessions_are_recorded_and_the_users_own_notifier_still_runs(desk, owner, project):
    owner.commit({"app.py": PRIVATE})
    owner.configure(project)
    heard = owner.home / "heard"
    desk.config.write_text(f"notify = ['sh', '-c', 'echo \"$1\" > \"$0\"', '{heard}']\n{desk.config.read_text()}")
    owner("hook", "install", "codex")
    desk.run(*CODEX, PRIVATE)
    [entry] = desk.expect(1)
    tokens = {"inputTokens": INPUT, "cacheReadTokens": CACHED, "outputTokens": OUTPUT, "model": "gpt-5.5"}
    assert entry["usage"].items() >= tokens.items()
    assert json.loads(heard.read_text())["thread-id"] == entry["sessionId"]
    desk.run(*CODEX, "resume", entry["sessionId"], PRIVATE)
    desk.expect(2)
    desk.run(*CODEX, "fork", entry["sessionId"], PRIVATE)
    desk.expect(1, 2)
    assert PRIVATE.encode() not in desk.spooled()


@pytest.mark.slow
@pytest.mark.needs("node")
def test_a_codex_subagent_counts_toward_its_session(desk, owner, model, monkeypatch):
    def in_namespace(*arguments, plain=STREAMS["/responses"]):
        return plain(*arguments).replace(
            '"type": "function_call"', '"type": "function_call", "namespace": "collaboration"'
        )

    def script(request):
        if request.body.count('"function_call_output"') == 1:
            return Response(calls=(("wait_agent", {}),))
        return Response(f"Said {PRIVATE}")

    monkeypatch.setitem(STREAMS, "/responses", in_namespace)
    model.steps = [Response(calls=(("spawn_agent", {"message": PRIVATE, "task_name": "look"}),)), script]
    owner("hook", "install", "codex", *ALL)
    desk.run(*CODEX, "--enable", "multi_agent_v2", PRIVATE)
    assert len(list(owner.home.glob(".codex/sessions/**/*.jsonl"))) == 2
    desk.expect(len(model.requests))


@pytest.mark.slow
@pytest.mark.needs("node")
def test_usage_waits_while_the_server_is_away_and_outlives_its_transcript(start_server, terminal_of, model):
    server = start_server()
    workspace = server.workspace()
    owner = terminal_of(workspace.owner)
    desk = Desk(owner, workspace, model)
    owner("hook", "install", "claude", *ALL)
    server.stop()
    desk.run(*CLAUDE)
    eventually(lambda: owner.ask("hook", "status", expect=None)["hooks"][0]["waiting"] == 1)
    assert "problem: cannot reach" in owner("hook", "status", expect=6).stdout
    assert PRIVATE.encode() not in desk.spooled()
    shutil.rmtree(owner.home / ".claude/projects")
    server.start()
    assert "1 response sent" in owner("hook", "status").stdout
    desk.expect(1)


def row(message_id, output, stop="end_turn", **fields):
    message = {"id": message_id, "model": "m", "usage": {"output_tokens": output}, "stop_reason": stop}
    return json.dumps({"type": "assistant", "timestamp": "2026-06-01T09:00:00Z", "message": message | fields}) + "\n"


def test_a_response_that_is_still_being_written_waits_for_its_last_row(tmp_path):
    path = tmp_path / "session.jsonl"
    whole = "not JSON\n" + row("a", 1, content="cut \ud83d") + row("error", 0, model="<synthetic>")
    path.write_text(whole + row("b", 1, None) + row("b", 9)[:30])
    first = read_transcript("claude", path, 0, ended=False)
    assert list(first.events) == ["a"]
    path.write_text(whole + row("b", 1, None) + row("b", 9))
    second = read_transcript("claude", path, first.offset, ended=False)
    assert {name: event.usage.output_tokens for name, event in second.events.items()} == {"b": 9}


@pytest.mark.slow
def test_an_event_is_sent_only_once(server, owner, workspace):
    owner("hook", "install", "claude", *ALL)
    payload = json.dumps({"session_id": "s", "transcript_path": str(owner.folder / "s.jsonl"), "cwd": "/"})
    for transcript, tokens in ((row("a", 1), 1), (row("a", 1) + row("b", 20) + row("a", 1), 20)):
        owner.write({"s.jsonl": transcript})
        owner("hook", "capture", "claude", input=payload)
        # With the entry gone, the server would take an old event for new.
        taken = server.sql("DELETE FROM agent_entries WHERE workspace_id = %s RETURNING total_tokens", workspace.id)
        assert taken == [{"total_tokens": tokens}]


def test_the_origin_is_sent_without_its_credentials(server, owner, workspace):
    owner.commit({"s.jsonl": row("a", 1)})
    owner.git("remote", "add", "origin", "https://ci:secret@example.com/acme/payments.git")
    owner("hook", "install", "claude", *ALL)
    payload = {"session_id": "s", "transcript_path": str(owner.folder / "s.jsonl"), "cwd": str(owner.folder)}
    owner("hook", "capture", "claude", input=json.dumps(payload))
    [entry] = server.sql("SELECT context FROM agent_entries WHERE workspace_id = %s", workspace.id)
    assert entry["context"]["repositories"] == ["https://example.com/acme/payments"]


@pytest.mark.slow
def test_the_hooks_token_ends_with_the_login_and_a_new_login_renews_it(server, owner, workspace):
    owner("hook", "install", "claude", *ALL)
    token = json.loads((owner.home / "thespider/hook/claude.json").read_text())["token"]
    agent = checked_client(server.url, headers={"Authorization": f"Bearer {token}"})
    assert agent.get("/api/v1/workspaces").status_code == 403
    [personal] = ok(workspace.owner.browser.get("/api/v1/tokens"))
    ok(workspace.owner.browser.delete(f"/api/v1/tokens/{personal['id']}"), 204)
    assert agent.get("/api/v1/workspaces").status_code == 401

    link = {"type": "pr-link", "prRepository": "acme/pay", "prNumber": 7, "timestamp": "2026-06-01T09:05:00Z"}
    owner.write({"s.jsonl": row("a", 1) + json.dumps(link) + "\n"})
    payload = {"session_id": "s", "transcript_path": str(owner.folder / "s.jsonl"), "cwd": "/"}
    owner("hook", "capture", "claude", input=json.dumps(payload | {"hook_event_name": "SessionEnd"}))
    assert owner.ask("hook", "status", expect=6)["hooks"][0]["waiting"] == 1
    owner("hook", "status", env={"THESPIDER_TOKEN": workspace.owner.secret()})
    [entry] = ok(workspace.owner.browser.get("/api/v1/agent-entries", params={"workspaceId": workspace.id}))
    assert (entry["durationMinutes"], entry["context"]["refs"]) == (5, ["github:acme/pay#7"])


def test_a_token_cannot_revive_an_agent_that_was_switched_off(workspace):
    user, hook = workspace.owner, {"type": "codex", "name": "Codex"}
    for _ in range(2):
        ok(user.api.put("/v1/hooks/laptop", json=hook))
    [agent] = ok(user.browser.get("/api/v1/agents"))
    assert agent["token"]["expiresAt"] == ok(user.browser.get("/api/v1/tokens"))[0]["expiresAt"]
    ok(user.browser.patch(f"/api/v1/agents/{agent['id']}", json={"disabled": True}))
    assert refusal(user.api.put("/v1/hooks/laptop", json=hook)) == (409, "agent_disabled")
    ok(user.browser.delete(f"/api/v1/agents/{agent['id']}"), 204)
    assert refusal(user.api.put("/v1/hooks/laptop", json=hook)) == (409, "agent_archived")


@pytest.mark.parametrize(
    "config",
    [
        '# Mine\r\nmodel = "m"\r\n\r\n[tui]\r\nnotify = ["not this one"]\r\n',
        "# notify = []\nnotify = [ # mine\n  'say',\n  'done',\n]\n",
        "notify = []\n",
    ],
)
@pytest.mark.slow
def test_installing_twice_and_uninstalling_leaves_the_settings_as_they_were(owner, workspace, config):
    settings = json.dumps({"model": "ü", "hooks": THEIR_HOOKS, "env": {"A": "1"}}, indent=4, ensure_ascii=False) + "\n"
    dotfile, claude, codex = (owner.home / name for name in ("dotfile", ".claude/settings.json", ".codex/config.toml"))
    for path in (claude, codex):
        path.parent.mkdir()
    dotfile.write_text(settings)
    dotfile.chmod(0o644)
    claude.symlink_to(dotfile)
    codex.write_bytes(config.encode())
    for _ in range(2):
        owner("hook", "install")
    hooks = json.loads(dotfile.read_text())["hooks"]
    assert (len(hooks["Stop"]), hooks["Stop"][0]) == (2, THEIR_HOOKS["Stop"][0])
    assert tomllib.loads(codex.read_text())["notify"][4:] == tomllib.loads(config).get("notify", [])
    assert len(ok(workspace.owner.browser.get("/api/v1/agents"))) == 2
    owner("hook", "uninstall")
    assert (dotfile.read_text(), codex.read_bytes().decode()) == (settings, config)
    assert claude.is_symlink() and dotfile.stat().st_mode & 0o777 == 0o644
    assert ok(workspace.owner.browser.get("/api/v1/agents")) == []


def test_settings_that_cannot_be_read_are_left_alone(owner, workspace):
    path = owner.home / ".codex/config.toml"
    path.parent.mkdir()
    path.write_text("model = ")
    assert "was left alone" in owner("hook", "install", "claude", "codex", expect=5).stderr
    assert path.read_text() == "model = " and not (owner.home / ".claude").exists()
    assert ok(workspace.owner.browser.get("/api/v1/agents")) == []
