import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def path(workspace):
    return f"/api/v1/workspaces/{workspace.id}"


def roles(workspace, path):
    return {member["userId"]: member["role"] for member in workspace.owner.api.get(f"{path}/members").json()}


def test_an_instance_admin_creates_workspaces_and_sees_them_all(server, workspace):
    admin, slug = server.user(admin=True), secrets.token_hex(6)
    created = admin.api.post("/api/v1/workspaces", json={"slug": slug, "name": "R&D"}).json()
    fixed = {"slug": slug, "name": "R&D", "accentColor": "neutral", "logoUrl": None, "settings": {}, "archivedAt": None}
    assert created == {"id": created["id"], "createdAt": created["createdAt"], **fixed}
    listed = admin.api.get("/api/v1/workspaces").json()
    assert [(each["id"], each["role"]) for each in listed[-2:]] == [(workspace.id, None), (created["id"], "owner")]
    assert admin.api.post("/api/v1/workspaces", json={"slug": slug, "name": "Again"}).status_code == 409


@pytest.mark.parametrize(
    "body",
    [{"slug": "-a"}, {"slug": "a\n"}, {"slug": "A"}, {"name": ""}, {"name": None}, {"archived": 1}, {"color": "red"}],
)
def test_a_bad_change_names_its_field(workspace, path, body):
    reply = workspace.owner.api.patch(path, json=body)
    assert reply.status_code == 400
    assert reply.json()["error"]["message"].startswith(f"{min(body)}: ")


def test_a_change_touches_only_the_given_fields(server, workspace, path):
    api = workspace.owner.api
    before = api.get(path).json()
    assert api.patch(path, json={}).json() == before
    assert api.patch(path, json={"accentColor": "teal"}).json() == before | {"accentColor": "teal"}
    assert api.patch(path, json={"slug": server.workspace().slug}).status_code == 409


def test_an_archived_workspace_can_only_be_restored(workspace, path):
    api = workspace.owner.api
    assert api.patch(path, json={"archived": True}).json()["archivedAt"]
    assert api.patch(path, json={"archived": False, "name": "Renamed"}).status_code == 409
    assert api.post(f"{path}/projects", json={"slug": "api", "name": "API"}).status_code == 409
    assert api.patch(path, json={"archived": False}).json()["archivedAt"] is None


def test_deleting_a_workspace_takes_its_projects_and_leaves_its_people(workspace, project, path):
    member = workspace.member(projects=[project])
    assert workspace.member("admin").api.delete(path).status_code == 403
    assert workspace.owner.api.delete(path).status_code == 204
    assert member.api.get("/api/v1/workspaces").json() == []
    assert workspace.server.sql("SELECT id FROM projects WHERE id = %s", project.id) == []


def test_a_logo_is_revalidated_by_its_tag(workspace, path):
    api = workspace.owner.api

    def upload(content, media_type="image/png"):
        return api.put(f"{path}/logo", content=content, headers={"Content-Type": media_type})

    assert upload(b"logo", "image/gif").status_code == 400
    url = upload(b"logo").json()["logoUrl"]
    logo = api.get(url)
    assert (logo.content, logo.headers["cache-control"]) == (b"logo", "private, no-cache")
    cached = {"If-None-Match": logo.headers["etag"]}
    assert api.get(url, headers=cached).status_code == 304
    assert upload(b"x" * 2**20).json()["logoUrl"] != url
    assert api.get(url, headers=cached).status_code == 200
    assert api.delete(f"{path}/logo").json()["logoUrl"] is None
    assert api.get(url).status_code == 404


def test_a_monthly_budget_is_set_and_lifted(workspace, path):
    api = workspace.owner.api
    for budget in (250.5, 0, None):
        api.put(f"{path}/budget", json={"monthlyBudgetUsd": budget})
        assert api.get(f"{path}/budget").json() == {"monthlyBudgetUsd": budget}
    for budget in (-1, "5"):
        assert api.put(f"{path}/budget", json={"monthlyBudgetUsd": budget}).status_code == 400


def test_a_member_is_added_by_address_in_any_case(server, workspace, path):
    api, user = workspace.owner.api, server.user()
    added = api.post(f"{path}/members", json={"email": user.email.upper()}).json()
    assert (added["userId"], added["role"], added["email"]) == (user.id, "member", user.email)
    assert api.get(f"{path}/members").json()[1:] == [added]
    assert api.post(f"{path}/members", json={"email": user.email}).status_code == 409
    assert api.post(f"{path}/members", json={"email": "nobody@example.com"}).status_code == 404
    assert api.post(f"{path}/members", json={"email": server.user().email, "role": "owner"}).status_code == 400


def test_removing_a_member_takes_them_off_its_projects(workspace, project, path):
    api, member = workspace.owner.api, workspace.member(projects=[project])
    assert [api.delete(f"{path}/members/{member.id}").status_code for _ in range(2)] == [204, 404]
    assert api.get(f"/api/v1/projects/{project.uid}/members").json() == []
    assert api.delete(f"{path}/members/{workspace.owner.id}").status_code == 403


def test_a_role_change_takes_effect_at_once_and_spares_the_owner(workspace, project, path):
    api, member = workspace.owner.api, workspace.member()
    assert api.patch(f"{path}/members/{member.id}", json={"role": "admin"}).json()["role"] == "admin"
    assert member.api.get(project.path).status_code == 200
    assert member.api.patch(f"{path}/members/{workspace.owner.id}", json={"role": "member"}).status_code == 403
    assert member.api.patch(f"{path}/members/{member.id}", json={"role": "owner"}).status_code == 400
    api.patch(f"{path}/members/{member.id}", json={"role": "member"})
    assert member.api.get(project.path).status_code == 404


def test_only_the_owner_transfers_and_only_to_a_member(server, workspace, path):
    owner, heir = workspace.owner, workspace.member("admin")
    assert heir.api.post(f"{path}/transfer", json={"userId": heir.id}).status_code == 403
    assert owner.api.post(f"{path}/transfer", json={"userId": server.user().id}).status_code == 400
    assert owner.api.post(f"{path}/transfer", json={"userId": heir.id}).json()["role"] == "owner"
    assert roles(workspace, path) == {owner.id: "admin", heir.id: "owner"}


def test_racing_transfers_leave_one_owner(workspace, path):
    heirs = [{"userId": workspace.member().id} for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda heir: workspace.owner.api.post(f"{path}/transfer", json=heir), heirs)
    assert sorted(reply.status_code for reply in replies) == [200, 403, 403, 403]
    assert sorted(roles(workspace, path).values()) == ["admin", "member", "member", "member", "owner"]
