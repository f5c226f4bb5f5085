"""Deleting, public links and the audit log, as an admin meets them."""

import re

from playwright.sync_api import expect

from tests.support.audits import Audit, planned, snapshot
from tests.support.browser import IN_BROWSER, PHONE, faults_in_both_looks
from tests.support.ledger import log, ok
from tests.support.reporting import REPORTS, mail, new_report, send

pytestmark = IN_BROWSER

UUID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-")


def confirm(page, verb, *, goes, stays):
    """Agree to the open confirmation, which must name both."""
    question = page.locator("#confirm p")
    expect(question).to_contain_text(goes)
    expect(question).to_contain_text(stays)
    page.locator("#confirm").get_by_role("button", name=verb).click()


def delete_project(page, project):
    page.goto(f"/projects/{project.id}/settings")
    page.get_by_role("button", name="Archive").click()
    page.get_by_role("button", name="Delete project").click()
    confirm(page, "Delete project", goes="campaigns, findings", stays="Its spend stays in the monthly budget")
    expect(page).to_have_url(f"/workspaces/{project.workspace.id}")


def test_a_project_with_time_on_a_finding_is_deleted_and_its_entries_stay_private(project, with_findings, visit):
    workspace, [finding_id] = project.workspace, with_findings(1)
    ok(project.api.post(f"{project.path}/findings/{finding_id}/work", json={"durationMinutes": 30}), 201)
    other, outsider = workspace.project("Other"), workspace.member()
    ok(project.api.post(f"/api/v1/projects/{other.uid}/members", json={"userId": outsider.id}), 201)
    log(outsider, other, description="Their own work")
    page = visit(workspace.owner, "/")
    delete_project(page, project)
    everyone = f"/workspaces/{workspace.id}/timeline?person={workspace.owner.id}"
    page.goto(everyone)
    expect(page.locator("main")).to_contain_text("Flaw in module_0.py")
    theirs = visit(outsider, everyone)
    expect(theirs.locator("main")).not_to_contain_text("Flaw in module_0.py")


def test_the_overview_still_counts_a_deleted_projects_spend(project, visit):
    workspace = project.workspace
    ok(project.api.put(f"/api/v1/workspaces/{workspace.id}/budget", json={"monthlyBudgetUsd": 1}))
    for audited, cost in ((workspace.project("Other"), 0.25), (project, 1.2)):
        Audit(audited, snapshot(planned())).work(usage={"cost_usd": cost})
    page = visit(workspace.owner, "/")
    delete_project(page, project)
    expect(page.locator("main")).to_contain_text("$1.45")


def test_a_deleted_users_hours_stay_in_the_stats(server, project, visit):
    workspace = project.workspace
    leaver = workspace.member(projects=[project])
    server.sql("UPDATE users SET name = %s WHERE id = %s", leaver.email, leaver.id)
    log(leaver, project, durationMinutes=95)
    page = visit(server.user(admin=True), "/admin/users")
    page.get_by_label(f"Manage {leaver.email}").click()
    page.get_by_role("button", name="Delete user").click()
    confirm(page, "Delete user", goes="memberships, tokens, public links", stays="hours, costs")
    expect(page.get_by_role("status")).to_have_text("Deleted")
    expect(page.locator("main")).not_to_contain_text(leaver.email)
    stats = visit(workspace.owner, f"/workspaces/{workspace.id}/stats").locator("main")
    expect(stats).to_contain_text("1h 35m")
    expect(stats).to_contain_text("Deleted user")


def test_an_admin_revokes_one_link_and_a_removal_ends_the_rest(server, workspace, visit):
    member, owner = workspace.member(), workspace.owner
    ok(send(owner, new_report(owner, workspace, name="Sent <b>"), member), 201)
    message = mail(member)[0]["id"]
    first = ok(member.api.post(f"/api/v1/inbox/{message}/shares"), 201)
    second = ok(member.api.post(f"{REPORTS}/{new_report(member, workspace)['id']}/shares"), 201)

    def statuses():
        return [server.anonymous.get(f"/share/{link['token']}").status_code for link in (first, second)]

    page = visit(owner, f"/workspaces/{workspace.id}/settings", **PHONE)
    page.get_by_role("link", name="Public links").click()
    row = page.get_by_role("listitem").filter(has_text="Sent <b>")
    expect(row).to_contain_text(member.email)
    assert faults_in_both_looks(page) == []
    row.get_by_role("button", name="Revoke").click()
    confirm(page, "Revoke", goes="stops working", stays="report stays")
    expect(row).to_contain_text("Revoked")
    assert statuses() == [404, 200]

    page.get_by_role("link", name="Members").click()
    page.get_by_label("More for Member").click()
    page.get_by_role("button", name="Remove").click()
    confirm(page, "Remove", goes="public links", stays="hours, costs and comments stay")
    expect(page.get_by_role("status")).to_have_text("Removed")
    assert statuses() == [404, 404]


def test_deleting_a_workspace_says_what_goes_and_what_stays(workspace, visit):
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/settings/general")
    page.get_by_role("button", name="Delete workspace").click()
    confirm(page, "Delete workspace", goes="hours and spend", stays="audit log stay")
    expect(page.get_by_text("You are in no workspace yet")).to_be_visible()


def test_the_audit_log_shows_names_and_is_filtered_by_any_word(server, project, visit):
    workspace, api, newcomer = project.workspace, project.api, server.user()
    ok(api.post(f"/api/v1/workspaces/{workspace.id}/members", json={"email": newcomer.email}), 201)
    ok(api.post(f"/api/v1/projects/{project.uid}/members", json={"userId": newcomer.id}), 201)
    ok(api.patch(f"/api/v1/projects/{project.uid}", json={"status": "archived"}))
    ok(api.delete(f"/api/v1/projects/{project.uid}"), 204)
    ok(api.post(f"/api/v1/workspaces/{workspace.id}/transfer", json={"userId": newcomer.id}))
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/settings/audit-log")
    entries = page.locator("main .list > li")
    expect(entries.first).to_contain_text(f"user: {newcomer.email}")
    expect(entries.first).to_contain_text("token “test”")
    expect(page.locator("main")).not_to_contain_text(UUID)
    for words, actions in (
        ("delete", ["project.delete"]),
        (newcomer.email, ["workspace.transfer", "project.add_member", "member.add"]),
    ):
        page.get_by_label("Filter the log").fill(words)
        page.keyboard.press("Enter")
        expect(entries.locator("strong")).to_have_text(actions)
    everything = visit(server.user(admin=True), f"/admin/audit-log?q=delete+{workspace.slug}")
    expect(everything.locator("main .list > li")).to_contain_text(["project: Payments API"])
