"""`login`, `logout`, `status` and `open`, through the installed command."""

import re
import socket
import stat
import tomllib

import pytest

from tests.support.browsers import PASSWORD, sign_in, signed_in_user
from tests.support.replies import checked_client
from tests.support.terminal import Terminal


@pytest.fixture
def newcomer(tmp_path):
    return Terminal(tmp_path / "checkout", tmp_path / "home")


def stored_tokens(terminal):
    store = terminal.home / "thespider/auth.toml"
    return [login["token"] for login in tomllib.loads(store.read_text())["servers"].values()] if store.exists() else []


def start_login(terminal, server):
    process = terminal.start("login", server.url)
    return process, re.search(re.escape(server.url) + r"/approve\?code=(\S+)", process.stderr.readline())[1]


@pytest.mark.slow
def test_a_login_is_approved_in_a_browser_and_revoked_by_logout(server, newcomer):
    user = server.user()
    process, code = start_login(newcomer, server)
    typed = f"/v1/login-requests/{code.lower().replace('-', '')}"
    assert user.browser.get(typed).json()["scopes"] == ["read", "write"]
    assert user.api.post(f"{typed}/approve").status_code == 403
    assert user.browser.post(f"{typed}/approve").status_code == 204
    assert f"as {user.email}" in process.communicate()[1]
    assert stat.S_IMODE((newcomer.home / "thespider/auth.toml").stat().st_mode) == 0o600
    [token] = stored_tokens(newcomer)
    status = newcomer("status").stdout
    assert f"{server.url}: logged in as {user.email} (personal token, read, write, expires" in status
    assert newcomer("logout", "--json").json["revoked"]
    assert stored_tokens(newcomer) == []
    assert server.anonymous.get("/v1/login", headers={"Authorization": f"Bearer {token}"}).status_code == 401


@pytest.mark.slow
def test_a_denied_login_stores_nothing(server, newcomer):
    process, code = start_login(newcomer, server)
    server.user().browser.delete(f"/v1/login-requests/{code}")
    assert "denied" in process.communicate()[1]
    assert (process.returncode, stored_tokens(newcomer)) == (6, [])


def test_an_approval_gives_one_token_and_only_to_who_asked(server):
    def collect(secret):
        return server.anonymous.post("/v1/login-requests/collect", json={"secret": secret})

    request = server.anonymous.post("/v1/login-requests", json={"name": "Laptop", "scopes": ["read"]}).json()
    assert collect(request["secret"]).json() == {"token": None}
    approvals = [server.user().browser.post(f"/v1/login-requests/{request['code']}/approve") for _ in range(2)]
    assert [reply.status_code for reply in approvals] == [204, 404]
    assert collect(request["code"]).status_code == 404
    assert collect(request["secret"]).json()["token"]
    assert collect(request["secret"]).status_code == 404


def test_a_token_on_stdin_is_checked_stored_and_left_valid_by_logout(server, project, newcomer):
    token = project.workspace.owner.secret("worker", (), [project])
    ran = newcomer("login", server.url.removeprefix("http://") + "/", "--json", input=f"\ufeff{token}\r\n")
    assert (ran.json["server"], ran.json["login"]["kind"]) == (server.url, "worker")
    assert token not in ran.stdout + ran.stderr
    assert stored_tokens(newcomer) == [token]
    assert not newcomer("logout", "--json").json["revoked"]
    assert server.anonymous.get(project.path, headers={"Authorization": f"Bearer {token}"}).status_code == 200


@pytest.mark.parametrize(("piped", "exit_code"), [("spantail_pat_wrong", 6), ("\n", 5), ("two words", 5)])
def test_a_bad_token_is_not_stored(server, newcomer, piped, exit_code):
    assert (
        newcomer("login", server.url, "--json", input=piped, expect=exit_code).json["error"]["code"] == "invalid_token"
    )
    assert stored_tokens(newcomer) == []


def test_an_empty_token_file_does_not_wait_for_approval(server, newcomer):
    newcomer.write({"token.txt": ""})
    with (newcomer.folder / "token.txt").open() as empty:
        assert "one token" in newcomer.start("login", server.url, stdin=empty).communicate(timeout=60)[1]


def test_a_url_with_a_password_is_refused(server, newcomer):
    assert newcomer("login", server.url.replace("//", "//user:secret@"), expect=2).stdout == ""


def test_status_starts_nothing(newcomer):
    assert "Not logged in" in newcomer("status").stdout
    assert not (newcomer.home / "thespider/server").exists()


def test_status_shows_the_logins_that_commands_would_use(terminal):
    terminal.write({"auth.toml": ""})
    assert terminal("--auth", "auth.toml", "status", "--json").json["servers"] == []


def test_status_names_the_project_and_fails_for_a_refused_token(terminal, project):
    terminal.configure(project)
    status = terminal("status", "--json").json
    assert (status["config"]["project"], status["servers"][0]["source"]) == (project.selector, "environment")
    assert "invalid_token" in terminal("status", env={"THESPIDER_TOKEN": "revoked"}, expect=6).stdout


def test_logout_forgets_a_server_that_is_gone(newcomer):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        (newcomer.home / "thespider").mkdir()
        (newcomer.home / "thespider/auth.toml").write_text(f'[servers."{url}"]\nurl = "{url}"\ntoken = "old"\n')
        assert "still valid" in newcomer("logout").stderr
    assert stored_tokens(newcomer) == []


@pytest.mark.slow
def test_open_gives_a_team_servers_page_and_never_a_session(server, terminal, project):
    terminal.configure(project)
    assert terminal("open", "--no-browser").stdout == f"{server.url}/projects/{project.id}/findings\n"
    assert terminal("open", 999_999, "--json", expect=6).json["error"]["httpStatus"] == 404
    assert project.api.post("/v1/local-account/sign-in-link", json={"key": ""}).status_code == 403


def test_open_hands_the_page_to_the_browser(server, terminal):
    terminal.write({"browser": '#!/bin/sh\necho "$1" > opened\n'})
    (terminal.folder / "browser").chmod(0o755)
    assert terminal("open", env={"BROWSER": str(terminal.folder / "browser")}).stdout == ""
    assert (terminal.folder / "opened").read_text() == f"{server.url}/\n"


@pytest.mark.slow
def test_open_signs_the_local_user_in_once_and_they_can_set_an_address_and_password(laptop):
    laptop.env |= {"BROWSER": "", "DISPLAY": "", "WAYLAND_DISPLAY": "", "SSH_CONNECTION": "remote"}
    assert laptop("open", "--json", expect=6).json["error"]["code"] == "auth_store_unreadable"
    laptop("init")
    link = laptop("open").stdout.strip()
    origin = link.partition("/api/")[0]
    browser, other = (checked_client(origin, headers={"Origin": origin}) for _ in range(2))
    assert browser.get(link).headers["location"] == "/projects/1/findings"
    assert other.get(link).headers["location"] == "/login?error=link_expired"
    user = signed_in_user(browser)
    browser.patch(f"/api/v1/users/{user['id']}", json={"email": "owner@example.com"})
    browser.post("/api/auth/set-password", json={"newPassword": PASSWORD})
    assert sign_in(other, "owner@example.com").json()["user"]["id"] == user["id"]
    assert "/sign-in/link" in laptop("open").stdout
    laptop("server", "stop")
    assert "local: stopped" in laptop("status").stdout
