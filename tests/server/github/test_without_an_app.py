import secrets
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.github_app import deliver
from tests.support.ledger import ENTRIES, Agent, ok, refusal


def mappings(workspace):
    return f"/api/v1/workspaces/{workspace.id}/github-mappings"


def map_to(project, name):
    return project.api.post(mappings(project.workspace), json={"repoFullName": name, "projectId": project.uid})


def new_name():
    return f"acme/repo-{secrets.token_hex(4)}"


@pytest.fixture
def repository(project):
    return ok(map_to(project, new_name()), 201)["repoFullName"]


def log_work(api, *repositories, **fields):
    body = {"remotes": [f"git@github.com:{name}.git" for name in repositories], "issueNumber": 12, "args": "1h"}
    return api.post("/api/v1/github/log-work", json=body | fields)


def test_mappings_are_listed_by_name_in_lower_case_and_can_be_deleted(workspace, project):
    name = new_name()
    second, first = (ok(map_to(project, f"{name}.{end}".upper()), 201) for end in "ba")
    assert (first["repoFullName"], first["projectName"], first["source"]) == (f"{name}.a", "Payments API", "manual")
    assert ok(workspace.member().api.get(mappings(workspace))) == [first, second]
    path = f"{mappings(workspace)}/{first['id']}"
    assert [project.api.delete(path).status_code for _ in range(2)] == [204, 404]
    assert ok(project.api.get(f"{mappings(workspace)}/unmapped-repos")) == {"repos": []}


def test_a_repository_has_one_project_in_the_whole_instance(server, project, repository):
    other = server.workspace().project()
    assert refusal(map_to(other, repository.upper())) == (409, "conflict")
    foreign = {"repoFullName": new_name(), "projectId": other.uid}
    assert project.api.post(mappings(project.workspace), json=foreign).status_code == 400
    [mapping] = ok(project.api.get(mappings(project.workspace)))
    assert other.api.delete(f"{mappings(other.workspace)}/{mapping['id']}").status_code == 404
    ok(project.api.patch(f"/api/v1/projects/{project.uid}", json={"status": "archived"}))
    ok(project.api.delete(f"/api/v1/projects/{project.uid}"), 204)
    ok(map_to(other, repository), 201)


def test_a_malformed_name_is_refused(project):
    names = ["acme", "-acme/pay", "acme-/pay", "acme/pay/x", "acme/..", "acme/pay\n", "a/" + "x" * 139]
    assert {map_to(project, name).status_code for name in names} == {400}


def test_work_is_logged_in_the_first_mapped_remote_on_the_users_own_day(workspace, project, repository):
    later = ok(map_to(workspace.project("Other"), new_name()), 201)["repoFullName"]
    member = workspace.member(projects=[project], timezone="Pacific/Kiritimati")
    member.api.headers["x-spantail-client"] = "mcp"
    logged = ok(log_work(member.api, new_name(), repository.upper(), later, args="1h 30m yesterday"), 201)
    url = f"https://github.com/{repository}/issues/12"
    assert logged["resolved"] == {
        "repo": repository,
        "workspaceId": workspace.id,
        "projectId": project.uid,
        "projectName": "Payments API",
        "issue": {"number": 12, "title": None, "url": url},
        "tags": [],
        "linkedAgentEntryIds": [],
        "degraded": True,
    }
    yesterday = str(datetime.now(ZoneInfo("Pacific/Kiritimati")).date() - timedelta(days=1))
    expected = {"description": "#12", "note": url, "durationMinutes": 90, "entryDate": yesterday, "source": "mcp"}
    assert logged["entry"].items() >= expected.items()


def test_refusals_come_in_order_and_log_nothing(server, workspace, project, repository):
    assert log_work(project.api, remotes=["https://gitlab.com/acme/pay"], args="x").status_code == 400
    unmapped = log_work(project.api, new_name(), args="x")
    assert unmapped.status_code == 404 and "/settings/github" in unmapped.text
    assert log_work(server.user().api, repository, args="x").status_code == 404
    assert log_work(workspace.member().api, repository, args="x").status_code == 403
    assert log_work(project.api, repository, args="x").status_code == 400
    ok(project.api.patch(f"/api/v1/workspaces/{workspace.id}", json={"archived": True}))
    assert log_work(project.api, repository).status_code == 409
    assert ok(project.api.get(ENTRIES, params={"workspaceId": workspace.id})) == []


def test_logging_spends_the_ledgers_budget(server, project, repository):
    ok(log_work(project.api, repository), 201)
    server.sql(
        "UPDATE throttles SET spent = 120 WHERE key IN (SELECT 'ledger:' || id FROM tokens WHERE user_id = %s)",
        project.workspace.owner.id,
    )
    refused = log_work(project.api, repository)
    assert refused.status_code == 429 and refused.headers["retry-after"]


def test_the_users_sessions_on_the_issue_are_linked_and_noted(workspace, project, repository):
    agent = Agent(workspace.owner, workspace)

    def session(name, description="", *, days_ago=1, by=agent, **context):
        started = (datetime.now(UTC) - timedelta(days=days_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
        context = {"repositories": [f"https://github.com/{repository.upper()}"]} | context
        return ok(by.summary(sessionId=name, description=description, startedAt=started, context=context))["id"]

    by_ref = session("ref", " Retry\n the  refund ", refs=[f"GitHub:{repository}#12"])
    by_branch = session("branch", "Retry the refund", days_ago=2, branches=["main", "fix/12-refund"])
    named = session("named", "x" * 300, days_ago=90, repositories=[])
    session("old", days_ago=31, branches=["12"])
    session("elsewhere", branches=["12"], repositories=["https://github.com/acme/other"])
    session("other issue", branches=["123"], refs=[f"github:{repository}#123"])
    session("colleague", by=Agent(workspace.member(), workspace), branches=["12"])
    logged = ok(log_work(project.api, repository, sessionId="named"), 201)
    assert logged["resolved"]["linkedAgentEntryIds"] == [named, by_ref, by_branch]
    assert logged["entry"]["note"].split("\n")[1:] == ["", "Agent sessions:", f"- {'x' * 200}", "- Retry the refund"]
    assert len(ok(project.api.get(f"{ENTRIES}/{logged['entry']['id']}/agent-entries"))) == 3

    for number in range(52):
        session(f"many {number}", f"{number:0200}", days_ago=0, branches=["12"])
    logged = ok(log_work(project.api, repository, sessionId="named"), 201)
    assert len(logged["resolved"]["linkedAgentEntryIds"]) == 50
    assert 9_800 < len(logged["entry"]["note"]) <= 10_000


def test_the_apps_routes_say_that_there_is_none(server):
    admin = server.user(admin=True)
    assert ok(admin.api.get("/api/v1/instance/github/enabled")) == {"enabled": False}
    assert ok(admin.api.get("/api/v1/instance/github")) == {"app": None, "installations": []}
    assert admin.browser.get("/api/github/connect").headers["location"] == "/settings/authentication?github=no_app"
    assert deliver(server, "ping", {}).status_code == 404
