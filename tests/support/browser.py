"""Real Chromium. A test module, or its conftest, imports the fixtures `chromium` and `visit`."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from thespider.server.http.call import SESSION_COOKIE

IN_BROWSER = [pytest.mark.slow, pytest.mark.needs("chromium")]
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=20_000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def new_page(browser, url, session=None, **options):
    """Its `problems` collect script errors, policy violations, alerts, server errors and requests to other origins."""
    context = browser.new_context(**{"base_url": url, "viewport": {"width": 1360, "height": 860}, **options})
    if session:
        context.add_cookies([{"name": SESSION_COOKIE, "value": session, "url": url}])
    page = context.new_page()
    page.problems = problems = []
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    page.on("dialog", lambda dialog: (problems.append(f"alert: {dialog.message}"), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(f"{url}/") or problems.append(f"request to {sent.url}"))
    page.on("response", lambda reply: reply.status == 500 and problems.append(f"{reply.url} failed"))
    return page


@pytest.fixture(scope="module")
def chromium():
    """Not for the session: while Playwright runs, its event loop keeps other tests from starting one."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(chromium):
    """`visit(user, "/path")` is a page on which that user is signed in; `visit(server, …)`, one on which nobody is."""
    pages = []

    def open_page(who, path, **options):
        server = getattr(who, "server", who)
        pages.append(new_page(chromium, server.url, getattr(who, "session", None), **options))
        pages[-1].goto(path)
        return pages[-1]

    yield open_page
    for page in pages:
        page.context.close()
    assert [problem for page in pages for problem in page.problems] == []


def serious_violations(page):
    """What axe rates serious or critical."""
    found = Axe().run(page).response["violations"]
    return [
        f"{page.url}: {violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
