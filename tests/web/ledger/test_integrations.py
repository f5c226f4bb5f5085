import json
from urllib.parse import parse_qs

from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER
from tests.support.github_app import GitHub, query_of

pytestmark = IN_BROWSER


def test_an_agent_is_created_rotated_and_disabled(server, workspace, visit):
    def status_of(secret):
        body = {"workspaceId": workspace.id, "sessionId": "s", "durationMinutes": 1}
        headers = {"Authorization": f"Bearer {secret}"}
        return server.anonymous.post("/api/v1/agent-entries", json=body, headers=headers).status_code

    def revealed(done):
        expect(page.locator("#reveal")).to_be_visible()
        secret = page.get_by_label("Text to copy").input_value()
        page.get_by_role("button", name="Done").click()
        expect(page.locator("main")).to_contain_text(done)
        return secret

    page = visit(workspace.owner, "/settings/agents")
    expect(page.locator("main")).to_contain_text(f"thespider hook install --server {server.url} --workspace team-")
    page.keyboard.press("c")
    page.keyboard.type("Laptop\n")
    first = revealed("not used yet")
    assert status_of(first) == 200
    page.reload()
    page.get_by_label("Manage Laptop").click()
    page.get_by_role("button", name="Rotate the token").click()
    page.locator("#confirm .danger").click()
    second = revealed("not used yet")
    assert [status_of(first), status_of(second)] == [401, 200]
    page.get_by_label("Manage Laptop").click()
    page.get_by_role("button", name="Disable").click()
    expect(page.get_by_text("Disabled")).to_be_visible()
    assert status_of(second) == 401


def test_the_app_is_registered_an_account_connected_and_a_repository_mapped(start_server, visit):
    with GitHub() as github:
        server = start_server(**github.variables)
        project = server.workspace().project()
        admin = project.workspace.member("admin", admin=True)
        page = visit(admin, "/settings/github?github_error=state")
        expect(page.get_by_role("alert").first).to_contain_text("Start it again")
        with page.expect_request(f"{github.url}/settings/apps/new?*") as leaving:
            page.get_by_role("button", name="Register at GitHub").click()
        page.wait_for_url(f"{github.url}/**")
        back = json.loads(parse_qs(leaving.value.post_data)["manifest"][0])["redirect_url"]
        page.goto(f"{back}?state={query_of(leaving.value.url)['state']}&code={github.code('manifest')}")
        assert page.url.endswith("/our-ledger/installations/new")

        page.goto("/settings/authentication")
        page.get_by_role("link", name="Connect").click()
        page.wait_for_url(f"{github.url}/**")
        asked, code = query_of(page.url), github.code({"id": 5, "login": "developer"})
        page.goto(f"{asked['redirect_uri']}?state={asked['state']}&code={code}")
        expect(page.get_by_text("Connected as developer")).to_be_visible()

        page.goto("/settings/github")
        page.keyboard.press("c")
        page.keyboard.type(f"{github.repository()['full_name']}\n")
        expect(page.get_by_text("Logs to Payments API · covered by the App")).to_be_visible()
        page.problems[:] = [problem for problem in page.problems if not problem.startswith(f"request to {github.url}/")]
        github.shutdown()
