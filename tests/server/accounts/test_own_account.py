import re
from datetime import datetime, timedelta

import pytest

from tests.support.replies import checked_client


def holder(server, token):
    return checked_client(server.url, headers={"Authorization": f"Bearer {token['token']}"})


def test_me_has_the_profile_and_the_workspaces(workspace):
    owner = workspace.owner
    me = owner.api.get("/api/v1/me").json()
    flags = {"isAdmin": False, "canManageTemplates": False, "imageUrl": None, "timezone": None}
    assert me["user"] == {"id": owner.id, "name": "Owner", "email": owner.email, **flags}
    assert me["memberships"] == owner.api.get("/api/v1/workspaces").json()
    assert [(each["id"], each["role"]) for each in me["memberships"]] == [(workspace.id, "owner")]


def test_a_time_zone_must_be_real(server):
    browser = server.user().browser
    for given, stored in (("asia/tokyo", "Asia/Tokyo"), ("UTC", "UTC"), (None, None)):
        assert browser.patch("/api/v1/me", json={"timezone": given}).json()["user"]["timezone"] == stored
    for body in ({}, {"timezone": "Mars/Olympus"}, {"timezone": "../UTC"}, {"timezone": "localtime"}):
        assert browser.patch("/api/v1/me", json=body).status_code == 400


def test_an_avatar_gets_a_new_url_with_each_upload(server):
    user = server.user()

    def upload(content):
        reply = user.browser.post("/api/v1/me/avatar", content=content, headers={"Content-Type": "image/gif"})
        return reply.json()["user"]["imageUrl"]

    first, url = upload(b"first"), upload(b"second")
    assert first != url
    image = server.user().api.get(url)
    assert (image.content, image.headers["content-type"]) == (b"second", "image/gif")
    assert (image.headers["cache-control"], image.headers["x-content-type-options"]) == (
        "private, max-age=86400",
        "nosniff",
    )
    assert user.browser.delete("/api/v1/me/avatar").json()["user"]["imageUrl"] is None
    assert user.api.get(url).status_code == 404


@pytest.mark.parametrize(("media_type", "size"), [("image/svg+xml", 10), ("image/png", 0), ("image/png", 2**20 + 1)])
def test_an_avatar_is_a_small_raster_image(server, media_type, size):
    reply = server.user().browser.post("/api/v1/me/avatar", content=b"x" * size, headers={"Content-Type": media_type})
    assert reply.status_code == 400


def test_a_token_is_shown_once_and_works_until_it_is_revoked(server):
    user = server.user()
    token = user.browser.post("/api/v1/tokens", json={"name": "Laptop", "scopes": ["read"], "expiresInDays": 2}).json()
    assert token.keys() == {"id", "name", "scopes", "lastUsedAt", "expiresAt", "createdAt", "token"}
    assert re.fullmatch(r"spantail_pat_[\w-]{43}", token["token"])
    assert datetime.fromisoformat(token["expiresAt"]) - datetime.fromisoformat(token["createdAt"]) == timedelta(days=2)
    assert holder(server, token).get("/api/v1/me").status_code == 200
    listed = user.browser.get("/api/v1/tokens")
    assert [each["name"] for each in listed.json()] == ["test", "Laptop"]
    assert listed.json()[1]["lastUsedAt"]
    assert token["token"] not in listed.text
    assert server.user(admin=True).browser.delete(f"/api/v1/tokens/{token['id']}").status_code == 404
    assert user.browser.delete(f"/api/v1/tokens/{token['id']}").status_code == 204
    assert holder(server, token).get("/api/v1/me").status_code == 401


@pytest.mark.parametrize(
    "fields",
    [
        {"scopes": []},
        {"scopes": ["root"]},
        {"scopes": ["read"], "expiresInDays": 0},
        {"scopes": ["read"], "projectIds": ["any"]},
        {"kind": "ci"},
        {"kind": "session", "scopes": ["read"]},
        {"kind": "worker", "projectIds": ["any"], "scopes": ["admin"]},
    ],
)
def test_a_token_must_fit_its_kind(server, fields):
    assert server.user().browser.post("/api/v1/tokens", json={"name": "Laptop"} | fields).status_code == 400


def test_only_an_instance_admin_lists_and_revokes_another_users_tokens(server):
    user, admin = server.user(), server.user(admin=True)
    assert admin.api.get("/api/v1/tokens").status_code == 403
    assert user.browser.get("/api/v1/tokens", params={"ownerUserId": admin.id}).status_code == 403
    assert admin.client(scopes=["read"]).get("/api/v1/tokens", params={"ownerUserId": user.id}).status_code == 403
    [token] = admin.api.get("/api/v1/tokens", params={"ownerUserId": user.id}).json()
    assert admin.api.delete(f"/api/v1/users/{user.id}/tokens/{token['id']}").status_code == 204
    assert user.api.get("/api/v1/me").status_code == 401


@pytest.mark.parametrize("kind", ["worker", "ci"])
def test_a_machines_token_reaches_its_projects_while_its_owner_does(server, workspace, kind):
    chosen, other, hidden = (workspace.project() for _ in range(3))
    member = workspace.member(projects=[chosen, other])

    def create(project):
        return member.browser.post("/api/v1/tokens", json={"name": "Fleet", "kind": kind, "projectIds": [project.uid]})

    assert create(hidden).status_code == 404
    token = create(chosen).json()
    assert (token["kind"], token["projectIds"]) == (kind, [chosen.uid])
    machine = holder(server, token)
    assert [project["id"] for project in machine.get("/v1/projects").json()] == [chosen.id]
    assert machine.get("/api/v1/me").status_code == 403
    workspace.owner.api.delete(f"/api/v1/projects/{chosen.uid}/members/{member.id}")
    assert machine.get("/v1/projects").json() == []
