from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER
from tests.support.ledger import ENTRIES, ok

pytestmark = IN_BROWSER


def test_the_form_takes_a_typed_duration_but_no_blank_description_or_short_year(workspace, project, visit):
    page = visit(workspace.owner, f"/workspaces/{workspace.id}/timeline")
    page.keyboard.press("c")
    form = page.locator("#new-entry")
    description, day = form.locator("[name=description]"), form.locator("[name=entryDate]")
    description.fill("   ")
    form.locator("[name=duration]").fill("1:30")
    description.press("Enter")
    expect(description).to_have_attribute("aria-invalid", "true")
    description.fill("Review")
    day.fill("0026-06-01")
    description.press("Enter")
    expect(form).to_contain_text("year in full")
    day.fill("2026-06-01")
    description.press("Enter")
    expect(page.locator("#listing")).to_contain_text("1h 30m logged")
    [entry] = ok(workspace.owner.api.get(ENTRIES, params={"workspaceId": workspace.id}))
    assert entry["entryDate"] == "2026-06-01"
