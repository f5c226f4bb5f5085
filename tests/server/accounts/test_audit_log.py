from tests.support.browsers import PASSWORD, new_browser, sign_in, with_password


def test_the_log_names_the_tokens_owner_even_after_they_are_deleted(instance, admin):
    actor = instance.user("Admin", admin=True)
    actor.api.patch("/api/v1/instance/agents", json={"agentsEnabled": False})
    admin.api.delete(f"/api/v1/users/{actor.id}")
    [entry] = admin.api.get("/api/v1/audit-log", params={"userId": actor.id}).json()
    assert (entry["action"], entry["details"]) == ("instance.change", {"agentsEnabled": False})
    assert (entry["userEmail"], entry["credential"], entry["ipAddress"]) == (actor.email, "personal", "127.0.0.1")


def test_sign_ins_are_logged_newest_first_and_without_secrets(instance, admin):
    member, browser = with_password(instance.user()), new_browser(instance)
    sign_in(browser, member.email, "a wrong guess")
    sign_in(browser, member.email)
    token = browser.post("/api/v1/tokens", json={"name": "Laptop", "scopes": ["read"]}).json()["token"]
    log = admin.api.get("/api/v1/audit-log")
    assert [entry["action"] for entry in log.json()] == [
        "token.create",
        "session.start",
        "session.refuse",
        "password.set",
    ]
    assert not any(secret in log.text for secret in (PASSWORD, "a wrong guess", token))
    assert admin.api.get("/api/v1/audit-log?action=session&limit=1&offset=1").json() == log.json()[2:3]


def test_a_workspaces_admins_read_only_its_part_and_nothing_that_was_refused(instance):
    workspace, other = instance.workspace(), instance.workspace()
    for each in (workspace, other):
        each.owner.api.patch(f"/api/v1/workspaces/{each.id}", json={"name": "Renamed"})
    workspace.owner.api.patch(f"/api/v1/workspaces/{workspace.id}", json={"slug": other.slug})
    [entry] = workspace.owner.api.get(f"/api/v1/workspaces/{workspace.id}/audit-log").json()
    assert (entry["userId"], entry["details"]) == (workspace.owner.id, {"name": "Renamed"})


def test_entries_name_people_projects_and_tokens_also_once_they_are_gone(instance, admin):
    workspace = instance.workspace()
    project, member, api = workspace.project("Payments"), workspace.member(), workspace.owner.api
    api.post(f"/api/v1/projects/{project.uid}/members", json={"userId": member.id})
    api.patch(f"/api/v1/projects/{project.uid}", json={"status": "archived"})
    api.delete(f"/api/v1/projects/{project.uid}")
    admin.api.delete(f"/api/v1/users/{member.id}")
    instance.sql("DELETE FROM tokens WHERE user_id = %s", workspace.owner.id)
    log = {entry["action"]: entry for entry in admin.api.get("/api/v1/audit-log").json()}
    assert log["project.add_member"]["names"] == {project.uid: "Payments", member.id: member.email}
    assert log["project.delete"]["names"] == {project.uid: "Payments"}
    assert (log["project.delete"]["tokenName"], log["project.delete"]["workspaceSlug"]) == ("test", workspace.slug)


def test_a_name_that_is_someones_id_reveals_no_address(instance, admin):
    workspace = instance.workspace()
    workspace.owner.api.patch(f"/api/v1/workspaces/{workspace.id}", json={"name": admin.id})
    assert admin.email not in workspace.owner.api.get(f"/api/v1/workspaces/{workspace.id}/audit-log").text


def test_the_log_is_searched_by_any_words(instance, admin):
    workspace, newcomer = instance.workspace(), instance.user()
    workspace.project("100% Payments")
    workspace.owner.api.post(f"/api/v1/workspaces/{workspace.id}/members", json={"email": newcomer.email})
    admin.api.delete(f"/api/v1/users/{newcomer.id}")

    def found(**query):
        return [entry["action"] for entry in admin.api.get("/api/v1/audit-log", params=query).json()]

    assert found(q="DELETE") == found(action="delete") == found(q=admin.email) == ["user.delete"]
    assert found(q=newcomer.email) == ["user.delete", "member.add"]
    assert found(q=f"add {newcomer.email}") == ["member.add"]
    assert found(q="payments") == found(q="%") == ["project.create"]
    assert len(found(q="127.0.0.1")) == 3
    assert found(q="userId") == []


def test_an_agents_token_is_logged_like_any_other(instance, admin):
    agent = admin.browser.post("/api/v1/agents", json={"type": "codex", "name": "Laptop"}).json()
    path = f"/api/v1/agents/{agent['id']}"
    admin.browser.post(f"{path}/token/rotate")
    admin.browser.patch(path, json={"disabled": True})
    admin.browser.delete(path)
    log = admin.api.get("/api/v1/audit-log?q=laptop").json()
    assert [entry["action"] for entry in log] == ["agent.archive", "agent.change", "token.rotate", "token.create"]
