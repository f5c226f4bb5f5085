"""Real Chromium. A test module, or its conftest, imports the fixtures `chromium` and `visit`."""

import shutil

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from thespider.server.http.request import SESSION_COOKIE

IN_BROWSER = [pytest.mark.slow, pytest.mark.needs("chromium")]
DESK = {"width": 1360, "height": 860}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# This list replaces Playwright's, so it starts with what we need of that. The rest would start renderers for the
# browser's own toolbar in each context, which doubles a context's cost.
_FEATURES_OFF = """AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsUpgrades PaintHolding
    HttpsFirstBalancedModeAutoEnable LensOverlay MediaRouter OptimizationHints NetworkTimeServiceQuerying AimEnabled
    PreconnectToSearch Translate
    WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup InitialWebUI SpareRendererForSitePerProcess"""

# Only the violations leave the browser: the whole result takes longer to pass on than to find.
_AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.slice(0, 3).map(at => `${id}: ${at.html.slice(0, 200)}: ${at.failureSummary}`))"""
_PLANTED = ".planted, :is(script, img):not([src^='/static/'], img.avatar), [href^='javascript' i], [style]"

expect.set_options(timeout=20_000)


def launch(playwright):
    arguments = [*_QUIET, f"--disable-features={','.join(_FEATURES_OFF.split())}"]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


def new_page(browser, url, session=None, **options):
    """Its `problems` collect script errors, policy violations, alerts, server errors and requests to other origins."""
    context = browser.new_context(**{"base_url": url, "viewport": DESK, **options})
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
    if page.evaluate("!window.axe"):
        page.evaluate(AXE_SCRIPT)
    return [f"{page.url}: {violation}" for violation in page.evaluate(_AXE)]


def assert_harmless(page):
    assert page.locator(_PLANTED).count() == 0, page.url


def faults_in_both_looks(page):
    """Of a `PHONE` page, light at a desk's width and dark at its own. It is loaded once, as that is half the cost."""
    assert_harmless(page)
    faults = []
    for size, scheme in ((DESK, "light"), (PHONE["viewport"], "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            faults.append(f"{page.url} is wider than {size['width']} px")
        faults += serious_violations(page)
    return faults
