"""The pages count the default branch, and lead to what other branches add."""

import pytest
from playwright.sync_api import expect

from tests.support.audits import flaw_on_each
from tests.support.browser import IN_BROWSER

pytestmark = IN_BROWSER


def expect_flaws_on(page, *branches):
    for branch in ("main", "login", "search"):
        expect(page.get_by_role("link", name=f"Flaw on {branch}")).to_have_count(int(branch in branches))


@pytest.mark.parametrize("start", ["/findings", ""], ids=["findings", "dashboard"])
def test_a_link_leads_to_what_other_branches_add(project, visit, start):
    flaw_on_each(project, "main")
    page = visit(project.workspace.owner, f"/projects/{project.id}{start}")
    expect(page.get_by_text("Other branches add")).to_have_count(0)
    flaw_on_each(project, "login", "search")
    page.reload()
    page.get_by_role("link", name="Other branches add 2 to act on").click()
    expect_flaws_on(page, "main", "login", "search")
    page.get_by_role("link", name="Remove the filter All branches").click()
    expect_flaws_on(page, "main")


def test_open_on_a_side_branch_shows_its_findings_beside_the_default_branchs(project, terminal, visit):
    def opened():
        link = terminal("open", "--no-browser").stdout.strip()
        return visit(project.workspace.owner, link.removeprefix(project.workspace.server.url))

    flaw_on_each(project, "main", "login", "search")
    terminal.configure(project)
    terminal.commit({"main.py": ""})
    expect_flaws_on(opened(), "main")
    terminal.git("checkout", "-qb", "login")
    expect_flaws_on(page := opened(), "main", "login")
    page.get_by_role("link", name="Remove the filter With branch login").click()
    expect_flaws_on(page, "main")
