"""The ledger's commands, for a team that never runs an audit."""

import subprocess
import sys
from datetime import date, timedelta

import pytest

from tests.support.audits import Audit, planned, snapshot
from tests.support.audits import report as flaw
from tests.support.ledger import ENTRIES, log, ok
from tests.support.reporting import mail, new_report, send

JUNE = "--from", "2026-06-01", "--to", "2026-06-30"


@pytest.mark.slow
def test_a_team_sets_up_and_logs_work_with_no_checkout(server, terminal_of):
    admin = server.user(admin=True)
    run, slug = terminal_of(admin), f"books-{admin.id[:8]}".lower()
    run("workspaces", "create", slug, "--name", "Books")
    run("projects", "create", "site", "--member", admin.email.upper())
    assert "site" in run("projects", "list").stdout
    entry = run.ask("log", "Wrote copy", "--project", "site", "--duration", "1h 5m", "--tag", "a", "--tag", "b")[
        "entry"
    ]
    assert (entry["durationMinutes"], entry["tags"], entry["source"]) == (65, ["a", "b"], "cli")
    assert run("entries", "list").stdout.splitlines()[1].split() == [
        *(entry["id"], entry["entryDate"], "1h", "05m", "site", "Member", "Wrote", "copy", "a,", "b")
    ]
    assert run("entries", "tags").stdout == "a\nb\n"
    assert run("entries", "stats", "--user", admin.email).stdout.startswith("1h 05m in 1 entry\n")
    assert entry["id"] in run("search", "wrote", "COPY").stdout


@pytest.mark.slow
def test_an_entry_is_edited_viewed_and_deleted(owner, project):
    other = project.workspace.project("Other")
    entry = log(project.workspace.owner, project, note="Old", tags=["a"], description="Red \x1b[31m")
    assert "Red \\u{1b}[31m\n\nOld" in owner("entries", "view", entry["id"]).stdout
    changed = owner.ask("entries", "edit", entry["id"], "--project", other.slug, "--clear-note", "--clear-tags")[
        "entry"
    ]
    assert (changed["projectId"], changed["note"], changed["tags"]) == (other.uid, None, [])
    assert "--yes" in owner("entries", "delete", entry["id"], expect=2).stderr
    owner("entries", "delete", entry["id"], "--yes")
    assert project.api.get(f"{ENTRIES}/{entry['id']}").status_code == 404


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("log x --duration 1.5", 2, "not a duration"),
        ("log x --duration 1h", 2, "--project is needed: payments-api"),
        ("log x --duration 1h --project paymnts", 6, "choose from payments-api"),
        ("entries list --from 2026-02-30", 2, "not a day"),
        ("entries edit x --note a --clear-note", 2, "only one of"),
        ("entries view ../reports", 6, "nothing has the id"),
        ("report create --template daily --from 2026-06-01", 2, "both --from and --to"),
        ("report preview --template dayly", 6, "choose from daily"),
        ("inbox flag x --star --unstar", 2, "only one of"),
    ],
)
def test_a_mistake_is_named_and_has_its_exit_code(owner, project, arguments, code, said):
    ran = owner(*arguments.split(), "--json", expect=code)
    assert said in ran.stderr
    assert ran.stdout == "" if code == 2 else said in ran.json["error"]["message"]


@pytest.mark.slow
def test_of_several_workspaces_none_is_guessed(server, owner, workspace):
    second = server.workspace()
    server.sql(
        "INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, 'admin')", second.id, workspace.owner.id
    )
    assert owner.ask("entries", "list", expect=5)["error"]["code"] == "workspace_required"
    second.project("Second")
    owner("workspaces", "use", second.slug)
    assert [project["slug"] for project in owner.ask("projects", "list")["projects"]] == ["second"]
    assert owner.ask("projects", "list", "--workspace", workspace.slug)["projects"] == []
    assert owner.ask("workspaces", "list")["default"] == second.slug


@pytest.mark.slow
def test_a_config_names_the_project_only_once_it_is_trusted(owner, project):
    owner.write(
        {".thespider/config.toml": f'server = "{project.workspace.server.url}"\nproject = "{project.selector}"'}
    )
    assert "is not trusted" in owner("log", "Work", "--duration", "5", expect=2).stderr
    owner("trust", "--yes")
    assert owner.ask("log", "Work", "--duration", "5")["entry"]["projectId"] == project.uid


def test_a_day_can_be_yesterday(owner, project):
    before = date.today()
    entry = owner.ask("log", "Work", "--project", project.slug, "--duration", "5", "--date", "yesterday")["entry"]
    assert date.fromisoformat(entry["entryDate"]) + timedelta(1) in (before, date.today())


@pytest.mark.slow
def test_an_audit_report_from_a_projects_folder_shows_no_other_project(owner, project):
    workspace = project.workspace
    for place in (project, workspace.project("Other client")):
        Audit(place, snapshot(planned())).work(lambda _, place=place: [flaw(f"Flaw in {place.slug}")])
    owner.write({".thespider/config.toml": f'server = "{workspace.server.url}"\nproject = "{project.selector}"'})
    owner("trust", "--yes")
    shown = owner.ask("report", "create", "--template", "audit")["report"]["renderedMarkdown"]
    assert "Flaw in payments-api" in shown and "other-client" not in shown
    whole = owner("report", "create", "--template", "audit", "--workspace", workspace.slug)
    assert whole.stderr.endswith(", in payments-api, other-client\n")


@pytest.mark.slow
def test_a_report_is_drafted_revised_shared_and_deleted(server, owner, project):
    member = project.workspace.member(projects=[project])
    log(member, project, entryDate="2026-06-02", description="Their work")
    flags = "--template", "monthly", "--project", project.slug, "--user", member.email, *JUNE
    assert "Their work" in owner("report", "preview", *flags).stdout
    report_id = owner("report", "create", *flags, "--note", "Hello").stdout.strip()
    revised = owner.ask("report", "edit", report_id, "--name", "June", "--clear-projects")["report"]
    assert (revised["version"], revised["note"], revised["totalMinutes"]) == (2, "Hello", 30)
    assert "projectIds" not in revised["filters"]
    assert owner("report", "view", report_id).stdout.startswith("---\nname: June\n")
    assert "2026-06-01 to 2026-06-30" in owner("report", "list", "--workspace", project.workspace.slug).stdout
    assert "this-month" in owner("report", "templates").stdout

    shared = owner("report", "share", report_id, "--expires-in", 7)
    assert "only this machine can open it" in shared.stderr
    url = shared.stdout.strip()
    assert "Their work" in server.anonymous.get(url).text
    link_id, state, *_ = owner("report", "shares", report_id).stdout.splitlines()[1].split()
    owner("report", "unshare", link_id, "--yes")
    assert (state, server.anonymous.get(url).status_code) == ("open", 404)
    owner("report", "delete", report_id, "--yes")
    assert ok(project.api.get("/api/v1/reports")) == []


@pytest.mark.slow
def test_a_report_is_sent_read_and_discussed(owner, workspace, terminal_of):
    member = workspace.member()
    reader, report = terminal_of(member), new_report(workspace.owner, workspace)
    assert member.email in owner("report", "recipients", report["id"]).stdout
    assert (
        owner("report", "send", report["id"], "--to", member.email, "--message", "Ready").stdout
        == "Sent to 1 recipient\n"
    )
    message_id, *_, state = reader("inbox", "list").stdout.splitlines()[1].split()
    shown = reader("inbox", "view", message_id).stdout
    assert state == "unread" and "\n\nReady\n\n" in shown and "templateId" not in shown
    reader("inbox", "read", message_id)
    assert "1/1" in owner("report", "sends", report["id"]).stdout

    comment = reader.ask("report", "comment", message_id, "Frist")["comment"]["id"]
    reader("report", "comment", message_id, "First\nline", "--edit", comment)
    owner("report", "react", report["id"], "-1", "--comment", comment)
    reader("report", "react", message_id, "thumbs-up")
    lines = owner("report", "discussion", report["id"]).stdout.splitlines()
    assert (lines[0], lines[3:]) == (
        "+1 from Member",
        ["  | First", "  | line", "-1 from Owner"],
    ) and "edited" in lines[2]
    reader("report", "comment", message_id, "--delete", comment, "--yes")
    assert owner.ask("report", "discussion", report["id"])["discussion"]["comments"] == []


@pytest.mark.slow
def test_messages_are_flagged_and_counted(owner, workspace):
    ok(send(workspace.owner, new_report(workspace.owner, workspace), workspace.member(), sendToSelf=True), 201)
    [received], [sent] = mail(workspace.owner), mail(workspace.owner, "sent")
    owner("inbox", "read-all")
    assert mail(workspace.owner)[0]["readAt"]
    owner("inbox", "unread", received["id"])
    owner("inbox", "flag", sent["id"], "--star")
    owner("inbox", "flag", sent["batchId"], "--sent", "--archive")
    assert owner.ask("inbox", "counts")["counts"] == {
        "inbox": 1,
        "unread": 1,
        "starred": 1,
        "sent": 0,
        "archive": 1,
        "trash": 0,
    }


def test_no_ledger_command_loads_a_heavy_library():
    names = "log entries report inbox search workspaces projects hook mcp"
    script = f"""import sys
from thespider.cli.app import COMMANDS
for name in {names.split()}: __import__("thespider.cli.commands." + COMMANDS[name])
print(*{{"pydantic", "rich", "httpx", "mcp", "anyio"}} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.slow
def test_every_kind_of_document_fits_the_schema(owner, project):
    workspace = project.workspace
    entry = log(workspace.owner, project, entryDate="2026-06-02", tags=["june"], description="June")
    report = new_report(workspace.owner, workspace, tags=["june"])["id"]
    assert owner.ask("report", "send", report, "--to", workspace.member("admin").email, "--self")["delivered"] == 1
    [sent] = owner.ask("inbox", "list", "--folder", "sent")["items"]
    for command in (
        *(f"report {verb} {report}" for verb in ("recipients", "sends", "share", "shares", "discussion")),
        *(f"report react {report} eyes", "report list", "report templates", "report preview --template daily"),
        *(f"inbox view {sent['id']}", f"inbox flag {sent['id']} --star", "inbox read-all", "search june"),
        *("entries stats", "entries tags", "entries export", f"entries delete {entry['id']} --yes"),
        *(f"workspaces use {workspace.slug}", "projects create second"),
    ):
        assert owner.ask(*command.split())["ok"]


def test_a_former_members_work_keeps_their_name(workspace, project, owner):
    leaver = workspace.member(projects=[project])
    log(leaver, project)
    ok(project.api.delete(f"/api/v1/workspaces/{workspace.id}/members/{leaver.id}"), 204)
    assert leaver.name in owner("entries", "stats").stdout
    assert leaver.email in owner("entries", "export").stdout
