from unittest.mock import ANY

import pytest

from tests.support.browsers import PASSWORD, new_address, new_browser, sign_in, signed_in_user, with_password
from tests.support.replies import checked_client


@pytest.fixture
def member(instance):
    return with_password(instance.user())


def test_signing_in_sets_a_cookie_that_scripts_cannot_learn(instance, member):
    browser = new_browser(instance)
    reply = sign_in(browser, member.email.upper())
    name, *attributes = reply.headers["set-cookie"].lower().split("; ")
    assert name.startswith("better-auth.session_token=")
    assert set(attributes) == {"httponly", "max-age=604800", "path=/", "samesite=lax"}
    session = browser.get("/api/auth/get-session")
    assert reply.json() == {"redirect": False, "token": session.json()["session"]["token"], "user": ANY}
    assert (session.json()["session"]["userId"], session.json()["user"]) == (member.id, reply.json()["user"])
    assert session.json()["session"]["ipAddress"] == "127.0.0.1"
    assert browser.cookies["better-auth.session_token"] not in reply.text + session.text


def test_over_https_the_cookie_is_secure(instance, member):
    proxied = checked_client(instance.url, headers={"X-Forwarded-Proto": "https"})
    cookie = sign_in(proxied, member.email).headers["set-cookie"]
    assert cookie.startswith("__Secure-better-auth.session_token=")
    assert "; Secure" in cookie


def test_a_wrong_password_and_an_unknown_address_look_alike(instance, member):
    replies = [sign_in(new_browser(instance), email, "wrong password") for email in (member.email, new_address())]
    assert {(reply.status_code, reply.json()["code"]) for reply in replies} == {(401, "INVALID_EMAIL_OR_PASSWORD")}
    assert replies[0].text == replies[1].text


def test_only_an_argon2_hash_of_a_password_is_stored(instance, member):
    [stored] = instance.sql("SELECT password_hash, i::text AS whole FROM identities i")
    assert stored["password_hash"].startswith("$argon2id$")
    assert PASSWORD not in stored["whole"]


def test_signing_out_ends_the_session_on_the_server(member):
    assert "Max-Age=0" in member.browser.post("/api/auth/sign-out").headers["set-cookie"]
    cookie = {"Cookie": f"better-auth.session_token={member.session}"}
    assert member.server.anonymous.get("/api/v1/me", headers=cookie).status_code == 401


def test_signing_out_with_a_token_does_not_revoke_it(member):
    assert member.api.post("/api/auth/sign-out").json() == {"success": True}
    assert member.api.get("/api/auth/get-session").json() is None
    assert member.api.get("/api/v1/me").status_code == 200


def test_a_post_with_a_cookie_needs_an_origin(member):
    del member.browser.headers["Origin"]
    reply = member.browser.post("/api/auth/sign-out")
    assert (reply.status_code, reply.json()["code"]) == (403, "MISSING_OR_NULL_ORIGIN")


def test_guessing_is_throttled_but_does_not_lock_out_other_networks(instance, member):
    def from_network(address):
        return checked_client(instance.url, headers={"X-Forwarded-For": address})

    guesses = [sign_in(from_network(f"2001:db8::{n}"), member.email, "a guess").status_code for n in range(10)]
    assert guesses == [401] * 10
    refused = sign_in(from_network("2001:db8::ff"), member.email)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 300
    assert sign_in(from_network("192.0.2.1"), member.email).status_code == 200


@pytest.mark.slow
def test_signing_in_often_is_not_throttled(instance, member):
    assert {sign_in(new_browser(instance), member.email).status_code for _ in range(11)} == {200}


def test_changing_a_password_needs_the_current_one_and_can_end_other_sessions(instance, member):
    browser = new_browser(instance)
    sign_in(browser, member.email)

    def change(current, new, **fields):
        return browser.post("/api/auth/change-password", json={"currentPassword": current, "newPassword": new} | fields)

    assert change("wrong password", "caf\u00e9 au lait").json()["code"] == "INVALID_PASSWORD"
    assert change(PASSWORD, "caf\u00e9 au lait").json()["token"] is None
    assert signed_in_user(member.browser)
    assert change("cafe\u0301 au lait", "a third password", revokeOtherSessions=True).json()["token"]
    assert signed_in_user(browser)
    assert signed_in_user(member.browser) is None
    assert sign_in(new_browser(instance), member.email).status_code == 401


def test_a_session_alone_cannot_replace_a_password(member):
    reply = member.browser.post("/api/auth/set-password", json={"newPassword": "another password"})
    assert reply.json()["code"] == "PASSWORD_ALREADY_SET"


def request_reset(server, email, **headers):
    return server.anonymous.post("/api/auth/request-password-reset", json={"email": email}, headers=headers)


def reset(server, link, password="a new password"):
    body = {"token": link.rpartition("/")[2], "newPassword": password}
    return server.anonymous.post("/api/auth/reset-password", json=body)


def test_a_reset_link_works_once_and_signs_the_user_out(instance, member, mailbox, mail_on):
    replies = [request_reset(instance, new_address()), request_reset(instance, member.email, Host="192.0.2.1")]
    assert replies[0].json() == replies[1].json() == {"status": True, "message": ANY}
    link = mailbox.next_link(member.email)
    assert link.startswith(f"{instance.url}/reset-password/")
    assert reset(instance, link, "short").json()["code"] == "PASSWORD_TOO_SHORT"
    assert reset(instance, link).json() == {"status": True}
    assert reset(instance, link).json()["code"] == "INVALID_TOKEN"
    assert signed_in_user(member.browser) is None
    assert sign_in(new_browser(instance), member.email, "a new password").status_code == 200
    assert mailbox.messages.empty()


def test_a_reset_link_ends_with_time_a_new_password_or_a_new_address(instance, admin, member):
    def link():
        return admin.browser.post(f"/api/v1/users/{member.id}/reset-link").json()["url"]

    expired = link()
    instance.sql("UPDATE tickets SET expires_at = now()")
    assert reset(instance, expired).status_code == 400
    older = link()
    assert reset(instance, link()).status_code == 200
    assert reset(instance, older).status_code == 400
    before_move = link()
    admin.browser.patch(f"/api/v1/users/{member.id}", json={"email": new_address()}).raise_for_status()
    assert reset(instance, before_move).status_code == 400


def test_a_reset_link_is_no_sign_in_link(instance, admin, member):
    token = admin.browser.post(f"/api/v1/users/{member.id}/reset-link").json()["url"].rpartition("/")[2]
    reply = new_browser(instance).get("/api/auth/sign-in/link", params={"token": token})
    assert (reply.headers["location"], reply.headers.get("set-cookie")) == ("/login?error=link_expired", None)


def test_reset_requests_are_throttled_whether_or_not_the_account_exists(instance):
    assert [request_reset(instance, "nobody@example.com").status_code for _ in range(6)] == [200] * 5 + [429]
