"""What the pages of reports, stats and search tell a team."""

import re

from playwright.sync_api import expect

from tests.support.audits import Audit, planned, snapshot
from tests.support.browser import IN_BROWSER
from tests.support.ledger import Agent, event, log, ok
from tests.support.reporting import REPORTS, draft, mail, new_report, send

pytestmark = IN_BROWSER


def test_the_stats_and_a_report_agree_on_agents_time_and_on_an_unknown_cost(workspace, visit):
    agent, times = Agent(workspace.owner, workspace), ("09:00:00", "09:10:00", "17:00:00", "17:10:00")
    ok(agent.events(*(event(time, time, model="house-model") for time in times)))
    ok(agent.summary(sessionId="other", durationMinutes=25, startedAt="2026-06-02T09:00Z"))
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/stats?from=2026-06-01&to=2026-06-30")
    expect(page.locator(".stat", has_text="Agent time")).to_contain_text("45m")
    expect(page.locator(".stat", has_text="Agent cost")).to_contain_text("unknown")
    expect(page.locator("main")).not_to_contain_text("$0.0")
    ok(
        agent.summary(
            sessionId="paid", durationMinutes=0, startedAt="2026-06-03T09:00Z", usage={"totalTokens": 1, "costUsd": 2}
        )
    )
    page.reload()
    expect(page.locator(".stat", has_text="Agent cost")).to_contain_text("$2.00+")
    page.goto(f"/reports/{new_report(workspace.owner, workspace)['id']}")
    expect(page.locator(".markdown")).to_contain_text(re.compile(r"Agents: 45m .* cost: \$2\.00\+"))


def test_a_member_sees_that_the_budget_is_spent_though_not_in_their_project(workspace, project, visit):
    member = workspace.member(projects=[workspace.project("Quiet")])
    Audit(project, snapshot(planned(estimate_usd=0.5))).work(usage={"cost_usd": 1.2})
    page = visit(member, f"/workspaces/{workspace.id}")
    spend = page.locator(".stat", has_text="Spend this month")
    expect(spend).to_contain_text(re.compile(r"\$0\.00\s*in your projects"))
    ok(workspace.owner.api.put(f"/api/v1/workspaces/{workspace.id}/budget", json={"monthlyBudgetUsd": 1}))
    page.reload()
    expect(spend).to_contain_text(re.compile(r"\$1\.20\s*the workspace’s \$1\.00 is spent"))


def test_a_teams_report_covers_those_who_left_and_refuses_a_hidden_project(server, workspace, project, visit):
    maker, leaver = workspace.member(projects=[project]), workspace.member(projects=[project])
    workspace.project("Secret")
    server.sql("UPDATE users SET name = 'Bob' WHERE id = %s", leaver.id)
    log(maker, project, description="Own review")
    log(leaver, project, description="**Last** fix of `a<b` in the user's cart")
    ok(workspace.owner.api.delete(f"/api/v1/workspaces/{workspace.id}/members/{leaver.id}"), 204)
    page = visit(maker, "/reports/new?template=monthly")
    page.get_by_role("checkbox", name="Bob has left").check()
    expect(page.locator("#preview h1")).to_have_text(re.compile(r"^Team Bob \d{4}-\d\d$"))
    expect(page.locator("#preview")).to_contain_text("Last fix of a<b in the user's cart")
    page.get_by_role("checkbox", name="Everyone").check()
    expect(page.locator("#preview h1")).to_have_text(re.compile(r"^Team \d{4}-\d\d$"))
    expect(page.locator("#preview")).to_contain_text("Own review · 30m · Member")
    expect(page.locator("#preview")).to_contain_text("Projects left out, which the author cannot see: 1")
    page.get_by_role("checkbox", name="Secret no access").check()
    expect(page.locator("#preview-status")).to_contain_text("You have no access to the project Secret")
    page.get_by_role("checkbox", name="Secret no access").uncheck()
    page.get_by_role("button", name="Save report").click()
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_role("checkbox", name="Everyone")).to_be_checked()


def test_an_edit_leaves_the_sent_version_its_readers_and_its_discussion(workspace, visit):
    owner, member = workspace.owner, workspace.member()
    report = new_report(owner, workspace, note="First wording")
    ok(send(owner, report, member), 201)
    ok(member.api.post("/api/v1/inbox/read-all"), 204)
    ok(member.api.post(f"/api/v1/report-contents/{report['reportContentId']}/comments", json={"body": "A typo"}), 201)
    ok(owner.api.patch(f"{REPORTS}/{report['id']}", json=draft(workspace, note="Second wording")))
    page = visit(owner, f"/reports/{report['id']}")
    expect(page.locator("#report-facts")).to_contain_text(re.compile("2, made just now.*not sent", re.DOTALL))
    expect(page.locator("aside .card")).to_contain_text(re.compile("Version 1 .*read by 1 of 1", re.DOTALL))
    earlier = page.get_by_role("region", name="Discussion of version 1")
    expect(earlier).to_contain_text("A typo")
    earlier.get_by_label("Write a comment").fill("Mended")
    page.keyboard.press("Control+Enter")
    expect(earlier.locator(".remark")).to_have_count(2)
    assert mail(member)[0]["readAt"] is None
    earlier.get_by_role("link", name="Read version 1").click()
    expect(page.locator("#panel .markdown")).to_contain_text("First wording")


def test_a_new_comment_shows_as_unread_until_its_thread_is_seen(workspace, visit):
    owner, member = workspace.owner, workspace.member()
    report = new_report(owner, workspace)
    comments = f"/api/v1/report-contents/{report['reportContentId']}/comments"
    ok(send(owner, report, member), 201)
    ok(member.api.post(comments, json={"body": "Why?"}), 201)
    page = visit(owner, "/inbox")
    expect(page.get_by_role("link", name="Inbox, 1 unread")).to_be_visible()
    expect(page.locator(".mail .unread")).to_contain_text("New comment")
    with page.expect_response("**/read"):
        page.goto(f"/reports/{report['id']}")
    expect(page.get_by_role("link", name="Inbox", exact=True)).to_be_visible()
    assert mail(owner)[0]["readAt"]
    with page.expect_response("**/read"):
        ok(member.api.post(comments, json={"body": "Never mind"}), 201)
    expect(page.get_by_text("Never mind")).to_be_visible()
    assert mail(owner)[0]["readAt"]


def test_search_leads_to_a_received_report(workspace, visit):
    member = workspace.member()
    ok(send(workspace.owner, new_report(workspace.owner, workspace, name="Überprüfung im Juni"), member), 201)
    page = visit(member, "/search")
    page.get_by_role("searchbox").fill("juni überprüfung")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Überprüfung im Juni").click()
    expect(page.locator("#panel h1")).to_have_text("Überprüfung im Juni")


def test_the_template_editor_names_the_line_of_a_tag_that_is_never_closed(workspace, visit):
    page = visit(workspace.member(admin=True), "/report-templates/new")
    page.get_by_label("Name", exact=True).fill("Brief")
    page.get_by_label("Body").fill("# Title\n\n{% for entry in entries %}\n- {{ entry.description }}\n")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("{% for %} has no {% endfor %} (line 3)")).to_be_in_viewport()
