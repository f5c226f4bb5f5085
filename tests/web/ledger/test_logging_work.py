from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER
from tests.support.ledger import ENTRIES, Agent, log, ok

pytestmark = IN_BROWSER


def entries(workspace):
    return ok(workspace.owner.api.get(ENTRIES, params={"workspaceId": workspace.id}))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_work_is_logged_edited_and_deleted_by_keyboard(workspace, project, visit):
    earlier = log(workspace.owner, project, description="Planning\nand more", tags=["a, b"], entryDate="2026-06-01")
    page = visit(workspace.owner, f"/workspaces/{workspace.id}")
    press(page, "g", "t")
    page.wait_for_url("**/timeline")
    press(page, "c")
    page.keyboard.type("Reviewed the refund flow")
    press(page, "Tab", *"soon", "Enter")
    expect(page.locator("#new-entry").get_by_role("alert")).to_contain_text("'soon' is not a duration")
    press(page, "Control+a")
    press(page, *"1h 30m", "Tab", "Tab", *"good first issue, review", "Enter")
    expect(page.locator("#listing section").first).to_contain_text("Today1h 30m logged")
    expected = {"durationMinutes": 90, "tags": ["good first issue", "review"], "source": "web", "note": None}
    assert entries(workspace)[0].items() >= expected.items()

    press(page, "j", "o")
    expect(page.locator("#panel h2").first).to_have_text("Reviewed the refund flow")
    press(page, "ArrowDown")
    expect(page.locator("#panel h2").first).to_have_text("Planning and more")
    press(page, "e", "Tab")
    page.keyboard.type("2h")
    press(page, "Control+Enter")
    expect(page.locator("#panel .facts")).to_contain_text("2h")
    assert entries(workspace)[1] | {"updatedAt": ""} == earlier | {"durationMinutes": 120, "updatedAt": ""}

    page.get_by_role("button", name="Delete").press("Enter")
    press(page, "Tab", "Enter")
    expect(page.locator("#panel")).to_have_count(0)
    assert len(entries(workspace)) == 1


def test_ticked_sessions_become_an_entry_or_are_deleted_while_the_list_stays_live(workspace, project, visit):
    workspace.project("Another")
    agent = Agent(workspace.owner, workspace)
    for hour, description in ((7, "Left alone"), (8, "Add retries"), (9, "Test retries")):
        when = f"2026-06-01T0{hour}:00:00Z"
        ok(agent.summary(sessionId=when, startedAt=when, description=description, projectId=project.uid))
    page = visit(workspace.owner, "/reports")
    with page.expect_response("**/realtime"):
        page.goto(f"/workspaces/{workspace.id}/timeline")
    press(page, "j", "x", "j", "x")
    log(workspace.member(projects=[project]), project, description="From a colleague", entryDate="2026-05-01")
    expect(page.locator("#listing")).to_contain_text("From a colleague")
    expect(page.locator("#ticked")).to_contain_text("2 sessions")
    press(page, "c", "Enter")
    expect(page.locator("#listing")).to_contain_text("Test retries; Add retries")
    entry = entries(workspace)[0]
    assert (entry["durationMinutes"], entry["entryDate"], entry["projectId"]) == (20, "2026-06-01", project.uid)
    assert len(ok(project.api.get(f"{ENTRIES}/{entry['id']}/agent-entries"))) == 2

    page.get_by_label("Whose work").select_option("agents")
    expect(page.locator("[data-row]")).to_have_count(3)
    page.get_by_role("link", name="Left alone").focus()
    press(page, "x", "d", "Tab", "Enter")
    expect(page.locator("[data-row]")).to_have_count(2)
    page.go_back()
    expect(page.locator("[data-row]")).to_have_count(4)

    press(page, "Control+k")
    page.keyboard.type("a colleague")
    expect(page.locator("#palette")).to_contain_text("From a colleague")
    press(page, "Enter")
    expect(page.locator("#panel h2")).to_have_text("From a colleague")
