from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from tests.support.browsers import PASSWORD, new_browser, sign_in, signed_in_user, with_password


def test_with_mail_off_an_admin_creates_accounts(instance, admin):
    newcomer = {"email": "Member@Example.com", "name": "Member", "grantTemplateAuthor": True}
    user = admin.api.post("/api/v1/users", json=newcomer).json()
    password = user.pop("generatedPassword")
    assert (len(password), user["isAdmin"], user["canManageTemplates"]) == (24, False, True)
    assert admin.api.get("/api/v1/users").json()[1:] == [user]
    assert sign_in(new_browser(instance), "member@example.com", password).status_code == 200
    assert admin.api.post("/api/v1/users", json=newcomer).status_code == 409
    assert admin.api.post("/api/v1/invitations", json={"email": "other@example.com"}).status_code == 403


def test_with_mail_on_an_admin_invites(instance, admin, mailbox, mail_on):
    assert admin.api.post("/api/v1/users", json={"email": "member@example.com", "name": "Member"}).status_code == 403
    invitation = admin.api.post("/api/v1/invitations", json={"email": "Member@example.com", "grantAdmin": True}).json()
    assert admin.api.get("/api/v1/invitations").json() == [invitation]
    granted = {"email": "member@example.com", "grantAdmin": True, "grantTemplateAuthor": False, "acceptedAt": None}
    created, expires = (datetime.fromisoformat(invitation[name]) for name in ("createdAt", "expiresAt"))
    assert (invitation.items() >= granted.items(), round((expires - created) / timedelta(days=1))) == (True, 7)
    for taken in ("member@example.com", admin.email):
        assert admin.api.post("/api/v1/invitations", json={"email": taken}).status_code == 409
    path = mailbox.next_link("member@example.com").replace("/invite/", "/api/v1/invitations/accept/")
    assert mailbox.last["From"].addresses[0].display_name == "Audit, Équipe"
    assert instance.anonymous.get(path).json() == {"email": "member@example.com"}
    accepted = instance.anonymous.post(path, json={"name": "Member", "password": PASSWORD})
    assert (accepted.status_code, accepted.content, accepted.headers.get("set-cookie")) == (201, b"", None)
    assert sign_in(new_browser(instance), "member@example.com").json()["user"]["isAdmin"]
    assert instance.anonymous.post(path, json={"name": "Member", "password": PASSWORD}).status_code == 404
    assert admin.api.get("/api/v1/invitations").json() == []


def test_an_expired_or_withdrawn_invitation_is_gone_and_can_be_sent_again(instance, admin, mailbox, mail_on):
    def invite():
        invitation = admin.api.post("/api/v1/invitations", json={"email": "member@example.com"}).json()
        return invitation["id"], mailbox.next_link("member@example.com").replace(
            "/invite/", "/api/v1/invitations/accept/"
        )

    _, expired = invite()
    instance.sql("UPDATE invitations SET expires_at = now()")
    assert instance.anonymous.get(expired).status_code == 404
    invitation_id, withdrawn = invite()
    assert [admin.api.delete(f"/api/v1/invitations/{invitation_id}").status_code for _ in range(2)] == [204, 404]
    assert instance.anonymous.get(withdrawn).status_code == 404


def test_an_invitation_that_cannot_be_mailed_is_undone(admin, mail_on):
    reply = admin.api.post("/api/v1/invitations", json={"email": "member@refused.example"})
    assert reply.status_code == 502
    assert "No such mailbox" in reply.json()["error"]["message"]
    assert admin.api.get("/api/v1/invitations").json() == []


def test_a_senders_name_cannot_add_a_header(admin, mailbox, mail_on):
    admin.api.patch("/api/v1/instance/email", json={"emailEnabled": True, "emailFromName": "A\r\nBcc: x@example.com"})
    admin.api.post("/api/v1/invitations", json={"email": "member@example.com"})
    mailbox.next_link("member@example.com")
    assert (mailbox.last["Bcc"], mailbox.last["From"].addresses[0].addr_spec) == (None, "audit@example.com")


def test_disabling_signs_a_user_out_and_suspends_their_tokens(instance, admin):
    member = with_password(instance.user())
    path = f"/api/v1/users/{member.id}"
    assert admin.api.patch(path, json={"disabled": True}).json()["disabled"]
    assert member.api.get("/api/v1/me").status_code == 401
    assert sign_in(new_browser(instance), member.email).status_code == 403
    admin.api.patch(path, json={"disabled": False})
    assert signed_in_user(member.browser) is None
    assert member.api.get("/api/v1/me").status_code == 200


def test_a_change_touches_only_the_given_fields(instance, admin):
    assert [admin.api.patch(f"/api/v1/users/{admin.id}", json={}).json()] == admin.api.get("/api/v1/users").json()
    path, changes = f"/api/v1/users/{instance.user().id}", {"name": "Author", "canManageTemplates": True}
    before = admin.api.get("/api/v1/users").json()[1]
    assert admin.api.patch(path, json=changes).json() == before | changes


def test_only_a_browser_can_change_an_address(instance, admin):
    path = f"/api/v1/users/{admin.id}"
    assert admin.api.patch(path, json={"email": "owner@example.com"}).status_code == 403
    assert admin.browser.patch(path, json={"email": instance.user().email}).status_code == 409
    assert admin.browser.patch(path, json={"email": "Owner@example.com"}).json()["email"] == "owner@example.com"


@pytest.mark.parametrize(
    ("method", "body"), [("PATCH", {"isAdmin": False}), ("PATCH", {"disabled": True}), ("DELETE", None)]
)
def test_admins_cannot_remove_themselves_or_each_other_at_once(instance, admin, method, body):
    other = instance.user("Admin", admin=True)

    def remove(actor, target):
        return actor.api.request(method, f"/api/v1/users/{target.id}", json=body)

    assert remove(admin, admin).status_code == 403
    with ThreadPoolExecutor(2) as pool:
        assert sum(reply.is_success for reply in pool.map(remove, (admin, other), (other, admin))) == 1
    assert len(instance.sql("SELECT id FROM users WHERE is_admin AND NOT disabled")) == 1


def test_an_owner_can_be_deleted_only_after_a_transfer(instance, admin):
    workspace = instance.workspace()
    heir, path = workspace.member(), f"/api/v1/users/{workspace.owner.id}"
    assert workspace.slug in admin.api.delete(path).json()["error"]["message"]
    admin.api.post(f"/api/v1/workspaces/{workspace.id}/transfer", json={"userId": heir.id})
    assert [admin.api.delete(path).status_code for _ in range(2)] == [204, 404]
    assert workspace.owner.api.get("/api/v1/me").status_code == 401


def test_an_invitation_gives_way_to_an_account_and_does_not_outlive_it(instance, admin, mailbox, mail_on):
    admin.api.post("/api/v1/invitations", json={"email": "member@example.com", "grantAdmin": True})
    path = mailbox.next_link("member@example.com").replace("/invite/", "/api/v1/invitations/accept/")
    admin.api.patch("/api/v1/instance/email", json={"emailEnabled": False})
    user = admin.api.post("/api/v1/users", json={"email": "member@example.com", "name": "Member"}).json()
    assert instance.anonymous.post(path, json={"name": "Member", "password": PASSWORD}).status_code == 409
    admin.api.delete(f"/api/v1/users/{user['id']}")
    assert instance.anonymous.get(path).status_code == 404


def test_an_unknown_user_or_invitation_is_not_found_whatever_the_body(instance, admin):
    assert admin.api.patch("/api/v1/users/nobody", json={"name": ""}).status_code == 404
    assert instance.anonymous.post("/api/v1/invitations/accept/nothing", json={}).status_code == 404
