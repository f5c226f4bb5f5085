"""Forms save what was meant, once, and keep what is not saved yet."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER
from tests.support.browsers import PASSWORD, with_password
from tests.support.ledger import ENTRIES, Agent, log, ok

pytestmark = IN_BROWSER

OUTSIDE = (5, 5)


def entries(workspace):
    return ok(workspace.owner.api.get(ENTRIES, params={"workspaceId": workspace.id}))


def timeline(visit, workspace, query=""):
    return visit(workspace.owner, f"/workspaces/{workspace.id}/timeline{query}")


def type_entry(page):
    page.locator("#log-work").click()
    page.get_by_label("What did you do?").fill("A long story")
    page.get_by_label("Duration").fill("1h")


def lose_next_reply(page, pattern):
    def perform_and_hang_up(route):
        assert route.fetch().ok
        route.abort()

    page.route(pattern, perform_and_hang_up, times=1)


def expire_sessions(user):
    user.server.sql("UPDATE tokens SET expires_at = now() WHERE user_id = %s AND kind = 'session'", user.id)


def sign_in_in_another_tab(page, user):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in in a new tab").click()
    tab = opened.value
    tab.get_by_label("Email").fill(user.email)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text("You are signed in")
    tab.close()


@pytest.mark.parametrize("way_out", ["Cancel", "Close", "Escape"])
def test_cancelled_edits_are_not_saved_later(workspace, project, visit, way_out):
    entry = log(workspace.owner, project, tags=["review"])
    page = timeline(visit, workspace, f"?entry={entry['id']}")
    dialog = page.locator("#edit-entry")
    page.locator("#edit").click()
    for label in ("What did you do?", "Tags", "Note"):
        dialog.get_by_label(label).fill("Cancelled")
    if way_out == "Escape":
        page.keyboard.press("Escape")
    else:
        dialog.get_by_role("button", name=way_out).click()
    page.locator("#edit").click()
    dialog.get_by_label("Duration").fill("2h")
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_have_text("Saved")
    assert entries(workspace)[0] | {"updatedAt": ""} == entry | {"durationMinutes": 120, "updatedAt": ""}


def test_saving_an_entry_undoes_no_change_that_was_made_elsewhere(workspace, project, visit):
    entry = log(workspace.owner, project, note="To be cleared")
    page = timeline(visit, workspace, f"?entry={entry['id']}")
    page.locator("#edit").click()
    ok(project.api.patch(f"{ENTRIES}/{entry['id']}", json={"description": "Changed elsewhere"}))
    page.locator("#edit-entry").get_by_label("Note").fill("")
    page.locator("#edit-entry").get_by_label("Duration").fill("2h")
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_have_text("Saved")
    [saved] = entries(workspace)
    assert (saved["description"], saved["durationMinutes"], saved["note"]) == ("Changed elsewhere", 120, None)


@pytest.mark.parametrize("card", [0, 1])
def test_saving_an_untouched_card_undoes_nothing(project, visit, card):
    page = visit(project.workspace.owner, f"/projects/{project.id}/settings")
    changes = {"": {"name": "Renamed"}, "/audit-settings": {"adminsAcceptRisk": True}}
    for path, change in changes.items():
        ok(project.api.patch(f"/api/v1/projects/{project.uid}{path}", json=change))
    page.get_by_role("button", name="Save").nth(card).click()
    expect(page.locator("#toasts")).to_have_text("Saved")
    expect(page.get_by_label("Name").first).to_have_value("Renamed")
    expect(page.get_by_label("Only admins accept risks")).to_be_checked()


def test_renaming_a_user_gives_back_no_right_that_was_taken_meanwhile(server, visit):
    user = server.user("Demoted", admin=True)
    page = visit(server.user(admin=True), "/admin/users")
    page.get_by_role("button", name="Manage Demoted").click()
    page.locator("#sheet").get_by_label("Name").fill("Renamed")
    server.sql("UPDATE users SET is_admin = false WHERE id = %s", user.id)
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_have_text("Saved")
    stored = server.sql("SELECT name, is_admin FROM users WHERE id = %s", user.id)
    assert stored == [{"name": "Renamed", "is_admin": False}]


def test_a_click_outside_closes_a_dialog_only_while_nothing_is_typed(workspace, project, visit):
    page = timeline(visit, workspace)
    page.locator("#log-work").click()
    page.mouse.click(*OUTSIDE)
    expect(page.locator("#new-entry")).to_be_hidden()
    type_entry(page)
    page.mouse.click(*OUTSIDE)
    expect(page.get_by_label("What did you do?")).to_be_visible()


def test_saving_one_card_keeps_the_edits_of_another(project, visit):
    page = visit(project.workspace.owner, f"/projects/{project.id}/settings")
    page.get_by_label("Default branch").fill("trunk")
    page.get_by_label("Only admins accept risks").check()
    page.get_by_label("Name").first.fill("Renamed")
    page.keyboard.press("Enter")
    expect(page.locator("#sidebar")).to_contain_text("Renamed")
    page.get_by_label("Default branch").press("Enter")
    path = f"/api/v1/projects/{project.uid}/audit-settings"
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert ok(project.api.get(path)).items() >= {"defaultBranch": "trunk", "adminsAcceptRisk": True}.items()


def test_a_new_colour_keeps_the_budget_that_is_being_typed(workspace, visit):
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/settings/general")
    page.get_by_label("Dollars a month").fill("75")
    [colour] = page.get_by_label("Colour").select_option(index=3)
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator("html")).to_have_attribute("data-accent", colour)
    expect(page.locator("#toasts")).to_have_text("Saved")
    expect(page.get_by_label("Dollars a month")).to_have_value("75")


def test_a_late_reply_keeps_the_dialog_that_was_opened_meanwhile(workspace, visit):
    workspace.member()
    page, held = visit(workspace.owner, f"/workspaces/{workspace.id}/settings"), []
    page.route("**/members/*", lambda route: held.append(route))
    page.get_by_label("Role of Member").select_option("admin")
    page.get_by_role("button", name="Add member").click()
    page.keyboard.type("half")
    held[0].continue_()
    expect(page.locator("#toasts")).to_have_text("Saved")
    page.keyboard.type("way")
    expect(page.locator("dialog:modal").get_by_label("Email")).to_have_value("halfway")


def test_a_dialog_that_outlasts_going_back_does_not_stand_in_for_the_next(workspace, project, visit):
    log(workspace.owner, project)
    page = timeline(visit, workspace)
    page.locator("[data-row] a").click()
    page.locator("#edit").click()
    page.go_back()
    expect(page.locator("#panel")).to_have_count(0)
    page.locator("dialog:modal").get_by_role("button", name="Cancel").click()
    expect(page.locator("#edit-entry")).to_have_count(0)


def test_a_switch_that_is_flipped_back_before_the_reply_ends_as_shown(start_server, visit):
    server = start_server()
    page, held = visit(server.user(admin=True), "/admin/instance"), []
    page.route("**/instance/realtime", lambda route: held.append(route), times=1)
    page.get_by_label("Live updates").uncheck()
    page.get_by_label("Live updates").check()
    with page.expect_response(lambda reply: reply.request.post_data_json == {"realtimeEnabled": True}):
        held[0].continue_()
    assert server.sql("SELECT realtime_enabled FROM instance") == [{"realtime_enabled": True}]


def test_a_button_in_a_sheet_keeps_the_edits_beside_it(server, visit):
    user = server.user("Being edited")
    page = visit(server.user(admin=True), "/admin/users")
    page.get_by_role("button", name="Manage Being edited").click()
    sheet = page.locator("#sheet")
    sheet.get_by_label("Name").fill("Renamed")
    sheet.get_by_role("button", name="Revoke").click()
    page.locator("#confirm").get_by_role("button", name="Revoke").click()
    expect(page.locator("#toasts")).to_have_text("Revoked")
    expect(sheet.get_by_role("button", name="Revoke")).to_have_count(0)
    sheet.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_have_text("Saved")
    assert server.sql("SELECT name FROM users WHERE id = %s", user.id) == [{"name": "Renamed"}]


def test_an_entry_outlasts_its_session(workspace, project, visit):
    owner, page = with_password(workspace.owner), timeline(visit, workspace)
    type_entry(page)
    expire_sessions(owner)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    sign_in_in_another_tab(page, owner)
    page.get_by_label("Duration").press("Enter")
    expect(page.locator("#listing")).to_contain_text("A long story")
    assert len(entries(workspace)) == 1


def test_a_note_on_a_finding_outlasts_its_session(project, with_findings, visit):
    with_findings(1)
    owner = with_password(project.workspace.owner)
    page = visit(owner, f"/projects/{project.id}/findings")
    page.keyboard.press("e")
    page.keyboard.type("A long story")
    expire_sessions(owner)
    page.keyboard.press("Control+Enter")
    sign_in_in_another_tab(page, owner)
    page.locator("#decision").get_by_role("button", name="Save").click()
    expect(page.locator("#detail")).to_contain_text("A long story")


def test_with_nothing_to_lose_an_expired_session_leads_to_sign_in(workspace, project, visit):
    page = timeline(visit, workspace)
    expire_sessions(workspace.owner)
    page.get_by_label("Whose work").select_option("agents")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_a_retry_after_a_lost_reply_logs_once(workspace, project, visit):
    page = timeline(visit, workspace)
    type_entry(page)
    lose_next_reply(page, f"**{ENTRIES}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The server does not answer.")
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_have_text("Logged")
    assert len(entries(workspace)) == 1

    type_entry(page)  # the same again, on purpose
    page.keyboard.press("Enter")
    expect(page.locator("[data-row]")).to_have_count(2)


def test_a_changed_retry_is_told_of_the_first_try(workspace, project, visit):
    page = timeline(visit, workspace)
    type_entry(page)
    lose_next_reply(page, f"**{ENTRIES}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Duration").fill("2h")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Your earlier try was saved")
    assert [entry["durationMinutes"] for entry in entries(workspace)] == [60]


def test_a_retry_logs_the_time_on_a_finding_once(project, with_findings, visit):
    with_findings(1)
    page = visit(project.workspace.owner, f"/projects/{project.id}/findings")
    page.keyboard.press("e")
    page.get_by_label("Time spent").fill("1h")
    lose_next_reply(page, "**/work")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The decision is saved")
    page.keyboard.press("Enter")
    expect(page.locator("#decision")).to_be_hidden()
    assert len(entries(project.workspace)) == 1


def test_sessions_are_logged_once_and_then_only_for_what_they_add(workspace, project, visit):
    agent = Agent(workspace.owner, workspace)
    ok(agent.summary(projectId=project.uid, description="Refunds"))
    page, stale = timeline(visit, workspace), timeline(visit, workspace)
    for tab in (stale, page):
        tab.get_by_label("Tick this session").check()
        tab.locator("#log-ticked").click()
    page.keyboard.press("Enter")
    expect(page.locator(".by-agent .badge")).to_have_text("Logged")
    stale.get_by_label("What did you do?").fill("In other words")
    stale.keyboard.press("Enter")
    expect(stale.get_by_role("alert")).to_contain_text("is logged already")
    page.get_by_label("Tick this session").check()
    page.locator("#log-ticked").click()
    expect(page.locator("#toasts")).to_contain_text("is logged already")

    ok(agent.summary(projectId=project.uid, description="Refunds", durationMinutes=25))
    expect(page.locator(".by-agent .badge")).to_have_text("Partly logged")
    page.locator("#log-ticked").click()
    page.keyboard.press("Enter")
    expect(page.locator(".by-person")).to_have_count(2)
    assert sorted(entry["durationMinutes"] for entry in entries(workspace)) == [10, 15]


@pytest.mark.parametrize("key", ["ArrowDown", "End", "a"])
def test_a_key_on_a_role_saves_nothing_until_it_is_confirmed(workspace, visit, key):
    member, sent = workspace.member(), []
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/settings")
    page.on("request", lambda request: request.method == "PATCH" and sent.append(request))
    page.get_by_label("Role of Member").press(key)
    expect(page.get_by_label("Role of Member")).to_have_value("admin")
    expect(page.get_by_role("button", name="Save")).to_be_visible()
    assert sent == []
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_have_text("Saved")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    assert ok(member.api.get("/api/v1/workspaces"))[0]["role"] == "admin"


def test_a_secret_survives_a_lost_reply_and_stays_until_it_is_copied(workspace, visit):
    page = visit(workspace.owner, "/settings/tokens", permissions=["clipboard-write"])
    page.get_by_role("button", name="New token").click()
    lose_next_reply(page, "**/api/v1/tokens")
    page.keyboard.type("Laptop\n")
    expect(page.get_by_role("alert")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Laptop")).to_have_count(1)

    dialog = page.locator("#reveal")
    page.mouse.click(*OUTSIDE)
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    dialog.get_by_role("button", name="Copy").click()
    expect(page.locator("#toasts")).to_have_text("Copied")
    page.mouse.click(*OUTSIDE)
    expect(dialog).to_be_visible()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
