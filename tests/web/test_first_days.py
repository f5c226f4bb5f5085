"""What a new account and a new server are told: the time zone, mail, dead links, and a project's repository."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER, PHONE, faults_in_both_looks, new_page
from tests.support.browsers import PASSWORD, with_password
from tests.support.mailboxes import Mailbox
from tests.support.reviewers import eventually
from thespider.server.caller import digest

pytestmark = IN_BROWSER

AUCKLAND = "Pacific/Auckland"
STORE_MAIL_AS_ON = "UPDATE instance SET email_enabled = true, email_from_address = 'audit@example.com'"


def zone_of(user):
    return user.api.get("/api/v1/me").json()["user"]["timezone"]


@pytest.mark.parametrize("first_page", ["/", "/approve"])
def test_the_first_sign_in_takes_the_browsers_zone_and_a_later_one_leaves_it(server, workspace, visit, first_page):
    user = with_password(workspace.owner)
    page = visit(server, first_page, timezone_id=AUCKLAND)
    page.get_by_label("Email").fill(user.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    eventually(lambda: zone_of(user) == AUCKLAND)
    assert user.browser.post("/settings/browser-zone", json={"timezone": "Asia/Tokyo"}).json() == {"adopted": False}
    assert zone_of(user) == AUCKLAND


def test_the_very_first_page_logs_work_on_the_browsers_day(project, visit):
    page = visit(project.workspace.owner, "/", timezone_id=AUCKLAND)
    expect(page.locator("#quick-entry")).to_have_attribute("data-zone", AUCKLAND)


def test_an_emptied_zone_stays_empty(workspace, visit):
    page = visit(workspace.owner, "/settings/account", timezone_id=AUCKLAND)
    expect(page.get_by_label("Time zone")).to_have_value(AUCKLAND)
    page.get_by_label("Time zone").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved")
    with page.expect_response("**/browser-zone"):
        page.reload()
    assert zone_of(workspace.owner) is None


@pytest.mark.parametrize(("computer", "expected"), [("UTC", AUCKLAND), ("Asia/Tokyo", "Asia/Tokyo")])
def test_the_local_account_gets_the_computers_zone_or_else_the_browsers(laptop, chromium, computer, expected):
    laptop.env["TZ"] = computer
    laptop("init")
    link = laptop("open", "--no-browser").stdout.strip()
    page = new_page(chromium, link.partition("/api/")[0], timezone_id=AUCKLAND)
    page.goto(link)
    expect(page.locator("#quick-entry")).to_have_attribute("data-zone", expected)
    page.goto("/forgot-password")
    expect(page.get_by_text("thespider open")).to_be_visible()
    page.context.close()


@pytest.mark.parametrize("smtp_url", ["", "mail.example.com:587", "capture"])
def test_mail_is_off_without_an_smtp_server_whatever_is_stored(start_server, visit, smtp_url):
    server = start_server("--allowed-host=spider.example.com", THESPIDER_SMTP_URL=smtp_url)
    admin = server.user(admin=True)
    server.sql(STORE_MAIL_AS_ON)
    page = visit(server, "/forgot-password")
    expect(page.get_by_text("This server sends no mail")).to_be_visible()
    asked = server.anonymous.post("/api/auth/request-password-reset", json={"email": admin.email}).json()
    assert "sends no mail" in asked["message"]
    assert admin.api.post("/api/v1/users", json={"email": "new@example.com", "name": "New"}).status_code == 201

    page = visit(admin, "/admin/instance")
    expect(page.get_by_label("Send mail")).not_to_be_checked()
    page.get_by_label("Send mail").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("needs an SMTP server")


def test_a_dead_reset_link_or_invitation_says_so_at_once(start_server, visit):
    with Mailbox() as mailbox:
        server = start_server(THESPIDER_SMTP_URL=f"smtp+plain://127.0.0.1:{mailbox.port}")
        admin = server.user(admin=True)
        link = admin.browser.post(f"/api/v1/users/{admin.id}/reset-link").json()["url"]
        page = visit(server, link, **PHONE)
        page.reload()  # looking does not use it up
        expect(page.get_by_label("New password")).to_be_visible()
        assert faults_in_both_looks(page) == []

        server.sql("UPDATE tickets SET expires_at = now()")
        invite = "INSERT INTO invitations (digest, email, grant_admin, grant_template_author) VALUES (%s, %s, 'f', 'f')"
        server.sql(invite, digest("overtaken"), admin.email)
        for path in ("/invite/unknown", "/invite/overtaken", "/reset-password/unknown", link):
            page.goto(path)
            expect(page.get_by_role("heading", level=1)).to_have_text("This link no longer works")
            expect(page.locator("main form")).to_have_count(0)
        expect(page.get_by_text("Ask an admin for a new one")).to_be_visible()
        server.sql(STORE_MAIL_AS_ON)
        page.reload()
        expect(page.get_by_role("link", name="Get a new link")).to_be_visible()
        assert faults_in_both_looks(page) == []


def test_a_new_project_keeps_its_repository_or_says_why_not(workspace, visit):
    page = visit(workspace.owner, f"/workspaces/{workspace.id}")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("Payments")
    page.get_by_label("Repository").fill("acme/payments")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("must be an address with its host")
    page.get_by_label("Repository").fill("github.com/acme/payments")
    page.keyboard.press("Enter")
    page.wait_for_url("**/projects/*")
    [project] = workspace.owner.api.get("/v1/projects").json()
    assert project["repository_url"] == "https://github.com/acme/payments"


def test_an_archived_project_says_why_it_takes_no_audit(project, visit):
    project.api.patch(f"/api/v1/projects/{project.uid}", json={"status": "archived"}).raise_for_status()
    page = visit(project.workspace.owner, f"/projects/{project.id}")
    expect(page.locator(".notice")).to_contain_text("Payments API is archived, and takes no audits")
