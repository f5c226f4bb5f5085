"""Which sessions the usage hook sends."""

import json

import pytest

from tests.ledger_clients.test_hook import row
from tests.support.terminal import Terminal
from thespider.agent.usage.transcripts import read_transcript

pytestmark = pytest.mark.slow


@pytest.fixture
def work(owner, tmp_path):
    """Has a session make a response in each of the folders, on a branch named as the folder is."""

    def session(name, *folders):
        rows = [json.loads(row(f"{name}-{folder.name}", 1)) | {"cwd": str(folder)} for folder in folders]
        lines = [json.dumps(fields | {"gitBranch": folder.name}) for fields, folder in zip(rows, folders, strict=True)]
        transcript = tmp_path / f"{name}.jsonl"
        transcript.write_text("\n".join([*lines, ""]))
        payload = {"session_id": name, "transcript_path": str(transcript), "cwd": str(folders[-1])}
        owner("hook", "capture", "claude", input=json.dumps(payload))

    return session


def sent(server, user):
    query = "SELECT session_id, context FROM agent_entries WHERE user_id = %s"
    return {entry["session_id"]: entry["context"]["branches"] for entry in server.sql(query, user.id)}


def test_work_outside_the_workspaces_projects_stays_on_the_machine(server, owner, project, work, tmp_path):
    owner.commit({"app.py": ""})
    owner.configure(project)
    (private := tmp_path / "private").mkdir()
    assert "only sessions in" in owner("hook", "install", "claude").stdout
    work("outside", private)
    work("inside", owner.folder)
    work("moving", private, owner.folder)
    assert sent(server, project.workspace.owner) == {"inside": ["my folder"], "moving": ["my folder"]}
    assert owner.ask("hook", "status")["hooks"][0]["waiting"] == 0


@pytest.mark.parametrize(("sessions", "names"), [("workspace", []), ("projects", ["other"]), ("all", ["other", "out"])])
def test_more_is_sent_only_on_request(server, owner, workspace, work, tmp_path, sessions, names):
    owner.commit({"app.py": ""})
    other = server.workspace()
    server.sql(
        "INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, 'admin')", other.id, workspace.owner.id
    )
    owner.configure(other.project())
    owner("hook", "install", "claude", "--workspace", workspace.slug, "--sessions", sessions)
    work("other", owner.folder)
    work("out", tmp_path)
    assert sorted(sent(server, workspace.owner)) == names


def test_a_hook_that_an_older_version_installed_stops_sending_other_sessions(server, owner, workspace, work, tmp_path):
    owner("hook", "install", "claude", "--sessions", "all")
    work("watched", tmp_path)
    path = owner.home / "thespider/hook/claude.json"
    installation = json.loads(path.read_text())
    del installation["sessions"]
    path.write_text(json.dumps(installation))
    server.sql("DELETE FROM agent_entries WHERE workspace_id = %s", workspace.id)
    with (tmp_path / "watched.jsonl").open("a") as transcript:
        transcript.write(row("later", 1))
    work("new", tmp_path)
    assert sent(server, workspace.owner) == {}
    assert owner.ask("hook", "status")["hooks"][0]["waiting"] == 0


def test_a_session_that_visits_other_repositories_does_not_name_them(server, owner, project, tmp_path):
    user, other = project.workspace.owner, server.workspace()
    server.sql("INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, 'admin')", other.id, user.id)
    client = Terminal(tmp_path / "client", owner.home, THESPIDER_SERVER=server.url, THESPIDER_TOKEN=user.token)
    for checkout, its_project, origin in ((owner, project, "me/pay"), (client, other.project(), "client/merger")):
        checkout.commit({"app.py": ""})
        checkout.git("remote", "add", "origin", f"https://example.com/{origin}.git")
        checkout.configure(its_project)
    owner("hook", "install", "claude", "--workspace", project.workspace.slug)
    transcript = tmp_path / "session.jsonl"

    def turn(ends_in, event, *rows):
        with transcript.open("a") as file:
            file.writelines(json.dumps(fields) + "\n" for fields in rows)
        payload = {"session_id": "s", "transcript_path": str(transcript), "cwd": str(ends_in.folder)}
        owner("hook", "capture", "claude", input=json.dumps(payload | {"hook_event_name": event}))

    first, second = (json.loads(row(id, 1)) | {"cwd": str(owner.folder)} for id in "ab")
    pulls = [{"type": "pr-link", "prRepository": name, "prNumber": 7} for name in ("acme/Pay", "client/merger")]
    turn(owner, "Stop", first)
    turn(client, "SessionEnd", second, *pulls)

    [entry] = server.sql("SELECT context, event_count FROM agent_entries WHERE user_id = %s", user.id)
    assert (entry["event_count"], entry["context"]["refs"]) == (2, ["github:acme/Pay#7"])
    assert entry["context"]["repositories"] == ["https://example.com/me/pay"]


def test_a_codex_session_that_is_resumed_elsewhere_leaves_its_first_branch_behind(tmp_path):
    rows = [("session_meta", {"cwd": "/private", "git": {"branch": "merger"}})]
    for folder in ("/private", "/project"):
        usage = {"response_id": folder, "usage": {"input_tokens": 1, "output_tokens": 1}}
        rows += [("turn_context", {"cwd": folder}), ("token_usage_record", usage)]
    lines = [{"type": kind, "timestamp": "2026-06-01T09:00:00Z", "payload": payload} for kind, payload in rows]
    (transcript := tmp_path / "rollout.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))

    events = read_transcript("codex", transcript, 0, ended=False).events

    assert [id for id, event in events.items() if "merger" in event.attributes.values()] == ["/private"]
