from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.ledger import ENTRIES, Agent, log, ok, refusal, work


def listed(user, workspace, path="", **query):
    return ok(user.api.get(ENTRIES + path, params={"workspaceId": workspace.id} | query))


def ids(entries):
    return [entry["id"] for entry in entries]


def test_logging_needs_a_user_with_the_write_scope(server, project):
    owner, body = project.workspace.owner, work(project)
    assert refusal(server.anonymous.post(ENTRIES, json=body)) == (401, "unauthorized")
    assert refusal(owner.client(scopes=["read", "admin"]).post(ENTRIES, json=body)) == (403, "insufficient_scope")
    assert refusal(Agent(owner, project.workspace).api.post(ENTRIES, json=body)) == (403, "forbidden")


def test_an_entry_keeps_what_was_sent(project):
    fields = {"entryDate": "2999-01-01", "note": "", "tags": ["b", "A", "b"], "durationMinutes": 9.0}
    times = {"startedAt": "2026-06-01T09:00Z", "endedAt": "2026-06-01T08:00:00.123999Z"}
    entry = log(project.workspace.owner, project, **fields, **times)
    assert entry.items() >= fields.items()
    assert (entry["startedAt"], entry["endedAt"]) == ("2026-06-01T09:00:00.000Z", "2026-06-01T08:00:00.123Z")
    assert entry["createdAt"] == entry["updatedAt"]
    assert ok(project.api.get(f"{ENTRIES}/{entry['id']}")) == entry


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_date_defaults_to_today_where_the_author_is(project, zone):
    author = project.workspace.member("admin", timezone=zone)
    before, entry, after = datetime.now(ZoneInfo(zone)), log(author, project), datetime.now(ZoneInfo(zone))
    assert entry["entryDate"] in (str(before.date()), str(after.date()))


def test_the_source_is_the_client(project):
    owner = project.workspace.owner
    sent = [(owner.browser, "cli"), (owner.api, "cli"), (owner.api, "mcp"), (owner.api, "github")]
    replies = [client.post(ENTRIES, json=work(project), headers={"x-spantail-client": name}) for client, name in sent]
    assert [reply.json()["source"] for reply in replies] == ["web", "cli", "mcp", "api"]


def test_a_bad_field_is_refused_with_its_reason(project):
    for fields, message in [
        ({"durationMinutes": 0}, "durationMinutes: must be at least 1"),
        ({"durationMinutes": "9"}, "durationMinutes: must be a number"),
        ({"description": "😀" * 1001}, "description: must have 1 to 2000 characters, not 2002"),
        ({"entryDate": "2026-02-30"}, "entryDate: day "),
        ({"startedAt": "2026-06-01T09:00:00+09:00"}, "startedAt: must be a UTC timestamp"),
        ({"tags": ["a\nb"]}, "tags.0: must have no control character"),
        ({"colour": "red"}, "colour: Extra inputs are not permitted"),
    ]:
        assert ok(project.api.post(ENTRIES, json=work(project, **fields)), 400)["error"]["message"].startswith(message)


def test_logging_checks_workspace_then_project(server, project):
    workspace, other = project.workspace, server.workspace().project()
    assert other.api.post(ENTRIES, json=work(project)).status_code == 404
    assert project.api.post(ENTRIES, json=work(project, projectId=other.uid)).status_code == 400
    assert workspace.member().api.post(ENTRIES, json=work(project)).status_code == 403
    log(workspace.member(projects=[project]), project)
    log(server.user(admin=True), project)
    server.sql("UPDATE workspaces SET archived_at = now() WHERE id = %s", workspace.id)
    assert project.api.post(ENTRIES, json=work(project, projectId=other.uid)).status_code == 409


def test_the_list_is_newest_first_filtered_and_paged(workspace, project):
    owner, member, second = workspace.owner, workspace.member(projects=[project]), workspace.project("Other")
    old = log(owner, project, entryDate="2026-05-31", tags=["Ops"])
    new = log(member, project, entryDate="2026-06-02")
    first, later = (log(owner, second, entryDate="2026-06-01", tags=["ops"]) for _ in range(2))
    assert listed(owner, workspace) == [new, later, first, old]
    assert listed(owner, workspace, limit=2, offset=1) == [later, first]
    assert listed(owner, workspace, projectId=project.uid) == [new, old]
    assert listed(owner, workspace, userId=member.id) == [new]
    assert listed(owner, workspace, tag="Ops", unknown="ignored") == [old]
    assert listed(owner, workspace, **{"from": "2026-06-01", "to": "2026-06-01"}) == [later, first]
    assert listed(owner, workspace, projectId="none") == []
    for bad in ({"limit": 0}, {"limit": 201}, {"offset": -1}, {"from": "June"}, {"workspaceId": ""}):
        assert owner.api.get(ENTRIES, params={"workspaceId": workspace.id} | bad).status_code == 400


def test_a_member_sees_their_own_entries_and_their_projects(server, workspace, project):
    hidden, left, gone = (workspace.project(name) for name in ("Hidden", "Left", "Gone"))
    member = workspace.member(projects=[project, left, gone])
    seen = [log(workspace.owner, project), log(member, left), log(member, gone)]
    log(workspace.owner, gone, tags=["secret"], description="Merger")
    secret = log(workspace.owner, hidden, tags=["secret"], description="Merger")
    server.sql("DELETE FROM project_members WHERE project_uid = %s", left.uid)
    server.sql("DELETE FROM projects WHERE id = %s", gone.id)
    assert ids(listed(member, workspace)) == ids(seen[::-1])
    assert listed(member, workspace)[0]["projectId"] is None
    assert listed(member, workspace, "/stats")["entryCount"] == 3
    assert listed(member, workspace, "/tags") == []
    assert ok(member.api.get("/api/v1/search?q=merger"))["workEntries"] == []
    assert member.api.get(f"{ENTRIES}/{secret['id']}").status_code == 404
    assert server.user().api.get(ENTRIES, params={"workspaceId": workspace.id}).status_code == 404


def test_stats_and_tags_sum_up_the_entries(workspace, project):
    owner, member, second = workspace.owner, workspace.member("admin"), workspace.project("Other")
    log(owner, project, entryDate="2026-06-03", durationMinutes=10, tags=["b", "é"])
    log(owner, second, entryDate="2026-06-01", durationMinutes=20, tags=["Z", "b"])
    log(member, second, entryDate="2026-06-01", durationMinutes=40)
    assert listed(owner, workspace, "/stats") == {
        "totalMinutes": 70,
        "entryCount": 3,
        "byDate": [
            {"date": "2026-06-01", "minutes": 60, "count": 2},
            {"date": "2026-06-03", "minutes": 10, "count": 1},
        ],
        "byProject": [
            {"projectId": second.uid, "minutes": 60, "count": 2},
            {"projectId": project.uid, "minutes": 10, "count": 1},
        ],
        "byUser": [{"userId": member.id, "minutes": 40, "count": 1}, {"userId": owner.id, "minutes": 30, "count": 2}],
    }
    assert listed(owner, workspace, "/stats", tag="b", to="2026-06-02")["totalMinutes"] == 20
    assert listed(owner, workspace, "/tags") == ["Z", "b", "é"]
    assert listed(owner, workspace, "/tags", projectId=project.uid) == ["b", "é"]


def test_editing_changes_only_what_is_sent(workspace, project):
    entry = log(workspace.owner, project, note="Note", tags=["a"])
    path = f"{ENTRIES}/{entry['id']}"
    changed = ok(project.api.patch(path, json={"note": None, "tags": ["b"]}))
    assert changed == entry | {"note": None, "tags": ["b"], "updatedAt": changed["updatedAt"]}
    assert ok(project.api.patch(path, json={}))["tags"] == ["b"]
    for bad in ({"projectId": None}, {"projectId": "none"}, {"description": None}):
        assert project.api.patch(path, json=bad).status_code == 400
    ok(project.api.delete(path), 204)
    assert project.api.get(path).status_code == 404


def test_only_a_change_of_project_needs_access_to_it(server, workspace, project):
    member, closed = workspace.member(projects=[project]), workspace.project("Closed")
    path = f"{ENTRIES}/{log(member, project)['id']}"
    server.sql("DELETE FROM project_members WHERE user_id = %s", member.id)
    ok(member.api.patch(path, json={"projectId": project.uid}))
    ok(member.api.patch(path, json={"projectId": closed.uid}), 403)


def test_editing_is_refused_as_hidden_then_archived_then_foreign_then_invalid(server, workspace, project):
    path = f"{ENTRIES}/{log(workspace.member(projects=[project]), project)['id']}"
    bad = {"durationMinutes": 0}
    assert [project.api.patch(path, json=bad).status_code, project.api.delete(path).status_code] == [403, 403]
    server.sql("UPDATE workspaces SET archived_at = now() WHERE id = %s", workspace.id)
    assert project.api.patch(path, json=bad).status_code == 409
    outsider = workspace.member().api
    assert [outsider.patch(path, json=bad).status_code, outsider.patch(path, content="{").status_code] == [404, 404]


def test_an_entry_links_to_its_authors_agent_entries(workspace, project):
    owner, member = workspace.owner, workspace.member(projects=[project])
    agent = Agent(owner, workspace)
    late = ok(agent.summary(sessionId="late", startedAt="2026-06-02T09:00Z", projectId=project.uid))
    early = ok(agent.summary(sessionId="early", startedAt="2026-06-01T09:00Z"))
    entry = log(owner, project, agentEntryIds=[late["id"], late["id"]], sessionId="early")
    path = f"{ENTRIES}/{entry['id']}/agent-entries"
    assert ok(owner.api.get(path)) == [early, late]
    assert ok(member.api.get(path)) == [late]
    ok(member.api.post(ENTRIES, json=work(project, agentEntryIds=[late["id"]])), 400)
    log(member, project, sessionId="unknown")
    ok(owner.api.post("/api/v1/agent-entries/delete", json={"workspaceId": workspace.id, "ids": [late["id"]]}))
    assert ok(owner.api.get(path)) == [early]


def test_search_is_literal_ignores_case_and_pages(workspace, project):
    def found(q, **query):
        return ids(ok(project.api.get("/api/v1/search", params={"q": q} | query))["workEntries"])

    entry = log(workspace.owner, project, description="Éclair 100% DONE", note="a_b\\c " + "n" * 100, tags=["Tag"])
    for term in ("éclair", "done a", " done ", "0% d", "A_B\\", "tAg", "n" * 100):
        assert found(term) == [entry["id"]], term
    for term in ("1%e", "1_0", "donexa", "done z"):
        assert found(term) == [], term
    many = ids(log(workspace.owner, project) for _ in range(10))[::-1]
    assert (found("review"), found("review", limit=5, offset=8)) == (many[:8], many[8:])
    for term in (" ", "n" * 101):
        assert project.api.get("/api/v1/search", params={"q": term}).status_code == 400


def test_common_and_rare_tags_and_terms_are_found_among_thousands_of_entries(server, workspace, project):
    server.sql(
        """INSERT INTO work_entries (workspace_id, project_uid, user_id, entry_date, duration_minutes, description,
                                     tags, source)
           SELECT %s, %s, %s, date '2026-06-01' - n / 10, n, word || ' common', ARRAY[word, 'common'], 'api'
           FROM generate_series(1200, 1, -1) n, lower(CASE WHEN n IN (5, 1199) THEN 'rare' ELSE 'other' END) word""",
        *(workspace.id, project.uid, workspace.owner.id),
    )
    for word, offset, minutes in (("common", 0, [1, 2]), ("common", 1100, [1101, 1102]), ("rare", 0, [5, 1199])):
        page = {"limit": 2, "offset": offset}
        searched = ok(project.api.get("/api/v1/search", params={"q": word} | page))["workEntries"]
        assert [entry["durationMinutes"] for entry in searched] == minutes
        assert listed(workspace.owner, workspace, tag=word, **page) == searched
    assert listed(workspace.member(), workspace, tag="rare") == []


def test_writes_share_one_budget_in_which_invalid_requests_count(server, workspace, project):
    assert {project.api.post(ENTRIES, json={}).status_code for _ in range(120)} == {400}
    reply = project.api.post(f"{ENTRIES}/batch", json={})
    assert refusal(reply) == (429, "rate_limited")
    assert 0 < int(reply.headers["retry-after"]) <= 60
    ok(workspace.owner.client().post(ENTRIES, json=work(project)), 201)


def test_a_body_is_json_whatever_its_content_type(project):
    body = project.api.build_request("POST", ENTRIES, json=work(project)).content
    for label in ("text/plain", "application/x-www-form-urlencoded"):
        ok(project.api.post(ENTRIES, content=body, headers={"Content-Type": label}), 201)
