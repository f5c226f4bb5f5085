import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import yaml

from tests.support.ledger import Agent, log, ok, refusal
from tests.support.reporting import JUNE, REPORTS, draft, new_report, new_template, output, preview


@pytest.fixture(scope="module")
def dump(author):
    """Call it for the values of some template variables."""

    def values(user, workspace, *names, **filters):
        body = "[" + ",".join(f"{{{{ {name} | json | raw }}}}" for name in names) + "]"
        return json.loads(output(preview(user, workspace, new_template(author, body), **filters)))

    return values


def listed(user, **query):
    return [report["name"] for report in ok(user.api.get(REPORTS, params=query))]


def test_previewing_needs_the_read_scope_and_saving_the_write_scope(server, workspace):
    reader, body = workspace.owner.client(scopes=["read"]), draft(workspace)
    assert server.anonymous.post(f"{REPORTS}/preview", json=body).status_code == 401
    ok(reader.post(f"{REPORTS}/preview", json=body))
    assert refusal(reader.post(REPORTS, json=body)) == (403, "insufficient_scope")
    assert refusal(workspace.owner.client(scopes=["write"]).get(REPORTS)) == (403, "insufficient_scope")
    assert listed(workspace.owner) == []


def test_a_draft_is_refused_with_its_cause(server, workspace):
    for filters in (
        {"workspaceIds": ["a", "b"]},
        {"workspaceIds": [], "projectIds": ["a"]},
        {"dateRange": "someday"},
        {"dateRange": {"from": "2026-06-02", "to": "2026-06-01"}},
        {"dateRange": {"from": "2025-06-01", "to": "2026-06-02"}},
    ):
        assert ok(preview(workspace.owner, workspace, **filters), 400)["error"]["message"].startswith("filters")
    ok(preview(workspace.owner, workspace, dateRange={"from": "2025-06-01", "to": "2026-06-01"}))
    ok(preview(server.user(admin=True), workspace, "none"), 403)
    ok(preview(server.user(), workspace, workspaceIds=[]), 400)


@pytest.mark.parametrize("name", ["June report", "true", "2026", 'a: "b"\n---\n# c\u2028', " padded ", "日報"])
def test_the_front_matter_is_yaml_whatever_the_name(workspace, name):
    content = ok(preview(workspace.owner, workspace, name=name, tags=["- x"], userIds=[]))["content"]
    text = content[4:].split("\n---\n")[0]
    header = yaml.safe_load(text)
    assert list(header) == [
        "name",
        "version",
        "templateId",
        "period",
        "filters",
        "totalMinutes",
        "timezone",
        "generatedAt",
    ]
    assert (header["name"], header["filters"]) == (name, {"workspaceIds": [workspace.id], "tags": ["- x"]})
    assert "period:\n  from: 2026-06-01\n  to: 2026-06-30\n  preset: null\n" in text


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_preset_resolves_where_the_caller_is(workspace, zone):
    before = datetime.now(ZoneInfo(zone))
    days = new_report(workspace.member(timezone=zone), workspace, dateRange="today")["filters"]["dateRange"]
    assert days["from"] == days["to"] in (str(before.date()), str(datetime.now(ZoneInfo(zone)).date()))


def test_a_report_is_the_callers_own_work_unless_it_names_others_and_only_what_they_may_see(workspace, project):
    owner, member, hidden = workspace.owner, workspace.member(projects=[project]), workspace.project("Hidden")
    log(member, project, entryDate="2026-06-01", durationMinutes=1, tags=["a"])
    log(member, project, entryDate="2026-07-01", durationMinutes=2)
    log(owner, project, entryDate="2026-06-30", durationMinutes=4, tags=["b"])
    log(owner, hidden, entryDate="2026-06-15", durationMinutes=8)
    both = [owner.id, member.id]

    def minutes(user, **filters):
        return ok(preview(user, workspace, **filters))["totalMinutes"]

    assert [minutes(member), minutes(member, userIds=both), minutes(owner, userIds=both)] == [1, 5, 13]
    assert [minutes(owner, userIds=both, tags=["a", "b"]), minutes(owner, projectIds=[hidden.uid])] == [5, 8]
    assert minutes(owner, workspaceIds=[]) == 12


def test_a_template_sees_entries_groups_and_totals(server, workspace, project, dump):
    reader, gone = workspace.member("admin", timezone="Asia/Tokyo"), workspace.project("Gone")
    late = log(reader, project, entryDate="2026-06-02", durationMinutes=50, note="N", tags=["t"])
    log(reader, gone, entryDate="2026-06-01", durationMinutes=20)
    server.sql("DELETE FROM projects WHERE id = %s", gone.id)
    agent = Agent(reader, workspace)
    ok(agent.summary(startedAt="2026-05-31T15:00Z", usage={"totalTokens": 7, "costUsd": 0.5}, projectId=project.uid))
    ok(agent.summary(sessionId="July in Tokyo", startedAt="2026-06-30T15:00Z"))
    names = ("entries", "agent_entries", "groups", "agent_groups.by_agent", "totals", "projects", "period")
    entries, [session], groups, [by_agent], totals, projects, period = dump(reader, workspace, *names)
    assert entries[1] == {
        "id": late["id"],
        "workspace_id": workspace.id,
        "workspace_name": "Team",
        "project_id": project.uid,
        "project_name": "Payments API",
        "user_id": reader.id,
        "user_name": "Admin",
        "entry_date": "2026-06-02",
        "duration_minutes": 50,
        "description": "Review",
        "note": "N",
        "tags": ["t"],
        "finding_id": None,
        "from_issue": False,
    }
    expected = {"entry_date": "2026-06-01", "agent_name": "Claude", "input_tokens": 0, "cost_usd": 0.5, "model": None}
    assert session.items() >= expected.items()
    assert [(each["key"], each["name"], each["total_minutes"]) for each in groups["by_project"]] == [
        ("", "(no project)", 20),
        (project.uid, "Payments API", 50),
    ]
    assert groups["by_date"][0] == {"key": "2026-06-01", "entries": entries[:1], "total_minutes": 20}
    assert (by_agent["total_tokens"], by_agent["session_count"]) == (7, 1)
    tokens = {"tokens": 7, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.5, "cost_is_partial": False}
    agents = {"sessions": 1, "minutes": 10, "hours": 0.17} | tokens
    assert totals == {"minutes": 70, "hours": 1.17, "entries": 2, "hidden_projects": 0, "agents": agents}
    assert projects == [{"id": project.uid, "slug": project.slug, "name": "Payments API", "workspace_id": workspace.id}]
    assert period == JUNE | {"preset": None, "label": "2026-06"}
    assert dump(workspace.owner, workspace, "agents", userIds=[reader.id]) == [
        [{"id": agent.id, "name": "Claude", "type": "claude_code"}]
    ]


@pytest.mark.parametrize("starter", ["daily", "weekly", "monthly"])
def test_each_starter_shows_the_work_the_agents_and_the_note(workspace, project, starter):
    log(workspace.owner, project, entryDate="2026-06-01", durationMinutes=65, description="Fix\n<b>login</b>")
    ok(Agent(workspace.owner, workspace).summary(startedAt="2026-06-01T09:00Z", usage={"totalTokens": 4321}))
    text = output(preview(workspace.owner, workspace, starter, note="All well"))
    for part in ("# June\n", "Mon, Jun 1, 2026", "1h 05m", "Fix &lt;b&gt;login", "Payments API", "4,321", "All well"):
        assert part in text
    assert "\n\n\n" not in text
    assert "  - " not in text


def test_suggestions_are_plain_text_and_see_only_what_the_filters_name(server, author, workspace, project):
    owner, stranger = workspace.owner, server.workspace().project()
    server.sql("UPDATE workspaces SET name = 'R&D''s' WHERE id = %s", workspace.id)
    log(owner, project, entryDate="2026-06-01")
    found = ok(preview(owner, workspace))
    assert [found[key] for key in ("suggestedName", "suggestedNote")] == ["R&D's Owner 2026-06", ""]
    assert (found["entryCount"], found["projectCount"]) == (1, 1)
    note = " {{ entries.size }}{{ report.name }} {{ projects | map: 'name' }} {{ users | map: 'name' }} "
    template = new_template(author, "x", nameTemplate="😀" * 51, noteTemplate=note)
    found = ok(
        preview(owner, workspace, template, projectIds=[project.uid, stranger.uid], userIds=[owner.id, author.id])
    )
    assert (found["suggestedName"], found["suggestedNote"]) == ("😀" * 50, "0 Payments API Owner")
    failing = new_template(author, "x", nameTemplate="{{ 'now' | date: '%Y', 'No/Where' }}")
    assert ok(preview(owner, workspace, failing))["suggestedName"] == ""


def test_an_edit_is_a_new_version_of_a_whole_draft(workspace, project):
    owner = workspace.owner
    first = new_report(owner, workspace, note="Note", tags=[])
    path = f"{REPORTS}/{first['id']}"
    assert first["filters"] == {"workspaceIds": [workspace.id], "tags": [], "dateRange": JUNE}
    log(owner, project, entryDate="2026-06-01")
    assert ok(owner.api.get(path)) == first
    ok(owner.api.patch(path, json={"name": "Only"}), 400)
    second = ok(owner.api.patch(path, json=draft(workspace, "weekly")))
    assert [second[key] for key in ("version", "note", "totalMinutes")] == [2, None, 30]
    assert (second["snapshotProjectIds"], second["snapshotWorkspaceIds"]) == ([project.uid], [workspace.id])
    assert second["reportContentId"] != first["reportContentId"]
    assert "\nversion: 2\n" in second["renderedMarkdown"]
    assert ok(owner.api.get(f"{REPORTS}/template-ids")) == ["weekly"]


def test_admins_read_a_report_and_only_its_owner_changes_it(server, workspace):
    member, admin = workspace.member(), server.user(admin=True)
    path = f"{REPORTS}/{new_report(member, workspace)['id']}"
    unnamed = f"{REPORTS}/{new_report(member, workspace, name='All', workspaceIds=[])['id']}"
    readers = (admin, workspace.owner, workspace.member())
    assert [user.api.get(path).status_code for user in readers] == [200, 200, 404]
    assert [user.api.get(unnamed).status_code for user in readers] == [200, 404, 404]
    for user in readers:
        assert [user.api.patch(path, content="{").status_code, user.api.delete(path).status_code] == [404, 404]
    assert "not JSON" in ok(member.api.patch(path, content="{"), 400)["error"]["message"]
    assert listed(workspace.owner, workspaceId=workspace.id) == ["June"]
    assert (listed(admin, ownerUserId=member.id), listed(admin)) == (["All", "June"], [])
    for query in ({"workspaceId": workspace.id}, {"ownerUserId": member.id}):
        assert member.api.get(REPORTS, params=query).status_code == 403


def test_a_report_outlives_its_workspace_but_its_owner_can_then_only_delete_it(server, workspace):
    owner = workspace.owner
    path = f"{REPORTS}/{new_report(owner, workspace)['id']}"
    server.sql("DELETE FROM workspaces WHERE id = %s", workspace.id)
    assert {owner.api.get(path + rest).status_code for rest in ("", "/shares", "/sends", "/recipients")} == {403}
    assert [report["totalMinutes"] for report in ok(owner.api.get(REPORTS))] == [None]
    ok(owner.api.delete(path), 204)


def test_reports_are_filtered_paged_and_searched(workspace, project):
    owner, other = workspace.owner, workspace.project("Other")
    new_report(owner, workspace, name="Whole", note="The BUDGET")
    new_report(owner, workspace, "weekly", name="One", projectIds=[project.uid])
    new_report(
        owner, workspace, name="May", projectIds=[other.uid], dateRange={"from": "2026-05-01", "to": "2026-05-31"}
    )
    assert listed(owner, offset=2) == ["May", "One", "Whole"]
    assert listed(owner, limit=1, offset=1) == listed(owner, templateId="weekly") == ["One"]
    assert listed(owner, projectId=project.uid) == listed(owner, **{"from": "2026-06-30"}) == ["One", "Whole"]
    assert listed(owner, to="2026-05-01") == ["May"]
    assert [found["name"] for found in ok(owner.api.get("/api/v1/search?q=budget"))["reports"]] == ["Whole"]
    assert ok(workspace.member("admin").api.get("/api/v1/search?q=budget"))["reports"] == []
