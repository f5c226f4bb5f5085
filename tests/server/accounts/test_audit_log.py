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
