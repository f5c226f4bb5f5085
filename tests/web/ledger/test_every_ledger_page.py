"""Every page of the ledger, filled with markup: it stays text, loads nothing, fits a phone, and passes axe."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER, PHONE, faults_in_both_looks
from tests.support.ledger import Agent, log, ok
from tests.support.reporting import REPORTS, mail, new_report, send

pytestmark = IN_BROWSER

TAG = '"><img class=planted src=/a.png>'
MARKUP = f"{TAG}<script>alert(1)</script> [link](javascript:alert(2)) ![image](/planted.png) {'w' * 90}"


@pytest.fixture(scope="module")
def scene(server):
    workspace = server.workspace()
    owner, project = workspace.owner, workspace.project(TAG)
    member = workspace.member(projects=[project])
    server.sql("UPDATE users SET name = %s, is_admin = true WHERE id IN (%s, %s)", TAG, owner.id, member.id)
    facts = {"description": MARKUP, "context": {"branches": [TAG]}, "usage": {"totalTokens": 1500, "costUsd": 0.5}}
    session = ok(Agent(owner, workspace, TAG).summary(projectId=project.uid, sessionId=TAG, **facts))
    entry = log(owner, project, description=MARKUP, note=MARKUP, tags=[TAG], sessionId=TAG)
    report = new_report(owner, workspace, name=TAG, note=f"{MARKUP}\n\n- [ ] open", dateRange="last_7_days")
    ok(send(owner, report, member, sendToSelf=True, message=MARKUP), 201)
    opened = mail(owner)[0]["id"]
    owner.api.post(f"/api/v1/inbox/{opened}/read").raise_for_status()  # or the page would redraw itself under axe
    ok(send(owner, report, sendToSelf=True), 201)
    ok(owner.api.post(f"{REPORTS}/{report['id']}/shares"), 201)
    thread = f"/api/v1/report-contents/{report['reportContentId']}"
    ok(owner.api.post(f"{thread}/comments", json={"body": MARKUP}), 201)
    ok(owner.api.put(f"{thread}/reactions", json={"emoji": "+1"}))
    base = f"/workspaces/{workspace.id}"
    mapping = {"repoFullName": f"acme/{workspace.slug}", "projectId": project.uid}
    ok(owner.api.post(f"/api/v1{base}/github-mappings", json=mapping), 201)
    # After `|` comes the key that opens a dialog of the page.
    paths = [f"{base}/timeline?period=custom|c", f"{base}/timeline?entry={entry['id']}", f"{base}/stats"]
    paths += [f"{base}/timeline?session={session['id']}", "/reports", f"/reports/{report['id']}|s"]
    paths += [f"/reports/{report['id']}/edit", "/report-templates", "/report-templates/daily", "/inbox?folder=sent"]
    paths += [f"/inbox?message={opened}", "/search?q=planted", "/settings/agents", "/settings/github"]
    return SimpleNamespace(owner=owner, paths=paths)


def test_each_page_is_harmless_fits_and_passes_axe(scene, visit):
    page, faults = visit(scene.owner, "/reports", **PHONE), []
    for path, _, key in (each.partition("|") for each in scene.paths):
        assert page.goto(path).status == 200, path
        if page.locator("#preview").count():
            expect(page.locator("#preview h1")).to_be_visible()
        faults += faults_in_both_looks(page)
        if key:
            page.keyboard.press(key)
            expect(page.locator("dialog[open]")).to_be_visible()
            faults += faults_in_both_looks(page)
    assert not faults, "\n".join(faults)
