import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.browsers import PASSWORD, new_address, new_browser, sign_in, signed_in_user
from tests.support.reviewers import eventually


def printed(server, pattern):
    return eventually(lambda: re.search(pattern, server.log.read_text()))[1]


def setup_token(server):
    return printed(server, re.escape(server.url) + r"/setup\?token=(\w+)")


def sign_up(browser, **fields):
    return browser.post(
        "/api/auth/sign-up/email", json={"name": "Owner", "email": new_address(), "password": PASSWORD} | fields
    )


@pytest.mark.parametrize("fields", [{}, {"setupToken": "guess"}, {"setupToken": "é"}])
def test_the_first_account_needs_the_printed_link(instance, fields):
    reply = sign_up(new_browser(instance), **fields)
    assert (reply.status_code, reply.json()["error"]["code"]) == (403, "forbidden")
    assert instance.anonymous.get("/api/v1/instance/auth-providers").json()["selfSignupAvailable"]


def test_the_first_account_is_an_admin_and_closes_sign_up(instance):
    browser = new_browser(instance)
    user = sign_up(browser, email="Owner@Example.com", setupToken=setup_token(instance)).json()["user"]
    assert (user["email"], user["isAdmin"]) == ("owner@example.com", True)
    assert signed_in_user(browser) == user
    assert sign_up(new_browser(instance), setupToken=setup_token(instance)).json()["error"]["code"] == "forbidden"
    options = instance.anonymous.get("/api/v1/instance/auth-providers").json()
    assert options == {"google": False, "github": False, "selfSignupAvailable": False}


def test_the_starter_templates_speak_the_first_browsers_language(instance):
    instance.sql("DELETE FROM report_templates")
    browser = new_browser(instance)
    browser.headers["Accept-Language"] = "ja,en;q=0.8"
    sign_up(browser, setupToken=setup_token(instance))
    assert not browser.get("/api/v1/report-templates/daily").json()["name"].isascii()


def test_racing_first_sign_ups_give_one_admin(instance):
    token = setup_token(instance)
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda _: sign_up(new_browser(instance), setupToken=token).status_code, range(6))
    assert sorted(statuses) == [200, 403, 403, 403, 403, 403]
    assert len(instance.sql("SELECT id FROM users")) == 1


@pytest.mark.parametrize(("password", "code"), [("x" * 7, "PASSWORD_TOO_SHORT"), ("x" * 129, "PASSWORD_TOO_LONG")])
def test_a_password_has_8_to_128_characters(instance, password, code):
    reply = sign_up(new_browser(instance), password=password, setupToken=setup_token(instance))
    assert (reply.status_code, reply.json()["code"]) == (400, code)


@pytest.mark.slow
def test_a_first_sign_up_through_a_provider_needs_the_link_too(instance, providers):
    def attempt(**fields):
        browser = new_browser(instance)
        url = browser.post("/api/auth/sign-in/social", json={"provider": "oidc", **fields}).json()["url"]
        browser.get(providers.consent(url, sub="1", email="owner@example.com", email_verified=True))
        return signed_in_user(browser)

    assert attempt() is None
    assert attempt(setupToken=setup_token(instance))["isAdmin"]
    assert attempt()["isAdmin"]


@pytest.mark.slow
def test_servers_on_one_database_print_the_same_link_and_share_throttles(instance, start_server):
    second = start_server("--allowed-host=team.example", "--workers=2", database_url=instance.database_url)
    assert setup_token(second) == setup_token(instance)
    replies = [sign_in(new_browser(server), "nobody@example.com") for server in [instance, second] * 6]
    assert [reply.status_code for reply in replies] == [401] * 10 + [429] * 2
    second.stop()
    assert second.log.read_text().count("/setup?token=") == 1


@pytest.mark.slow
def test_a_private_server_needs_no_link_and_can_capture_mail(start_server):
    server = start_server(THESPIDER_SMTP_URL="capture")
    browser = new_browser(server)
    assert sign_up(browser).status_code == 200
    assert "/setup" not in server.log.read_text()
    browser.patch("/api/v1/instance/email", json={"emailEnabled": True, "emailFromAddress": "audit@example.com"})
    assert browser.post("/api/v1/invitations", json={"email": "member@example.com"}).status_code == 201
    assert f"{server.url}/invite/" in server.anonymous.get("/api/dev/mail").text


@pytest.mark.slow
@pytest.mark.parametrize("is_local", [True, False])
def test_an_operator_gets_a_link_for_a_moved_local_account_or_for_the_one_they_name(
    instance, admin, start_server, is_local
):
    instance.sql("UPDATE users SET is_local = %s", is_local)
    variables = {} if is_local else {"THESPIDER_RESET_PASSWORD": admin.email.upper()}
    server = start_server("--allowed-host=team.example", database_url=instance.database_url, **variables)
    token = printed(server, r"/reset-password/([\w-]+)")
    server.anonymous.post("/api/auth/reset-password", json={"token": token, "newPassword": PASSWORD})
    assert sign_in(new_browser(server), admin.email).status_code == 200
    server.stop()


@pytest.mark.slow
def test_a_server_clears_what_has_expired_and_nothing_else(instance, admin, start_server):
    other = instance.user()
    for user in (admin, other):
        admin.browser.post(f"/api/v1/users/{user.id}/reset-link").raise_for_status()
    for table in ("tokens", "tickets"):
        instance.sql(f"UPDATE {table} SET expires_at = now() WHERE user_id = %s", other.id)
    instance.sql("INSERT INTO throttles VALUES ('old', 1, now()), ('new', 1, now() + interval '1 hour')")
    server = start_server(database_url=instance.database_url)
    eventually(lambda: instance.sql("SELECT key FROM throttles") == [{"key": "new"}])
    server.stop()
    assert instance.sql("SELECT user_id FROM tickets") == [{"user_id": admin.id}]
    assert instance.sql("SELECT kind FROM tokens WHERE user_id = %s", other.id) == [{"kind": "personal"}]
    assert signed_in_user(admin.browser)
