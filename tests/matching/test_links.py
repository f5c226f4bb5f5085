"""Reports of one flaw that cite its two ends: of a traced flow, or of a route as the code map has it."""

from itertools import permutations

import pytest
from msgspec.structs import replace

from bench.matching.project import Project
from tests.matching.reviews import report, review, scan
from thespider.agent.briefing.application import Application
from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.agent.tracking.citations import CitationChecker
from thespider.matching import match
from thespider.schemas.reports import Citation, Report

FILES = {
    "shop/urls.py": """from django.urls import path
from shop import views

urlpatterns = [
    path("search", views.search),
    path("purge", views.purge),
]
""",
    "shop/views.py": """from django.shortcuts import render
from shop import store


def search(request):
    term = request.GET["term"]
    rows = store.find(term)
    return render(request, "results.html", {"term": term, "rows": rows})


def purge(request):
    store.run("DELETE FROM items WHERE kind = " + request.GET["kind"])
""",
    "shop/store.py": """def find(term):
    return cursor.execute("SELECT * FROM items WHERE name = " + term)
""",
    "shop/templates/results.html": "<h1>{{ term|safe }}</h1>\n" + "<br>\n" * 60 + "<p>{{ shop.motto|safe }}</p>\n",
}
URLS, VIEWS, STORE, TEMPLATE = FILES
XSS = {"title": "Cross-site scripting through term", "cwe": 79}


class Shop:
    """Makes reports as a worker sends them."""

    def __init__(self, folder, files=FILES):
        self.files = files
        snapshot = Snapshot(folder, Manifest())
        for path, text in files.items():
            snapshot.add(path, text.encode(), blob_hash(text.encode(), None), source=True)
        self.routes = Application(snapshot).route_index
        self.checker = CitationChecker(snapshot, folder, list(files), exact=False)

    def cite(self, path, line, step=None):
        quote = self.files[path].split("\n")[line - 1].strip()
        return self.checker.check(Citation(path=path, line=line, quote=quote, step=step))

    def model(self, path, line, title="SQL injection", cwe=89, name="a", campaign=1):
        files = self.routes.add_parts(Report(title=title, severity="high", files=[self.cite(path, line)])).files
        return review(name, replace(report(line, title, cwe), files=files), campaign=campaign)

    def rule(self, path, line, title, cwe, steps=(), campaign=1):
        files = [self.cite(path, line), *(self.cite(*step, "It passes here") for step in steps)]
        return scan(replace(report(line, title, cwe), files=files), tool="sast", campaign=campaign)

    def flow(self, campaign=1):
        return self.rule(STORE, 2, "Request data reaches a query", 89, [(VIEWS, 6), (VIEWS, 7), (STORE, 2)], campaign)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "first")


def count_findings(*slices):
    """The answer is the same at once and in any order."""
    counts = {len(match([], [summary for each in slices for summary in each]))}
    for order in permutations(slices):
        project = Project()
        for each in order:
            project.submit(each)
        counts.add(len(project.findings))
    [count] = counts
    return count


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ((VIEWS, 6), "on one traced flow"),
        ((VIEWS, 7), "on one traced flow"),
        ((VIEWS, 5), "on one traced flow"),
        ((URLS, 5), "a route and its handler"),
    ],
)
def test_a_report_at_the_source_or_the_route_joins_the_flow_to_the_sink(shop, place, reason):
    assert count_findings(shop.flow(), shop.model(*place)) == 1
    [group] = match([], shop.flow() + shop.model(*place))
    assert group.reports[1].startswith(f"{reason}, same weakness")


def test_reports_at_every_end_are_one_finding(shop):
    ends = [shop.model(VIEWS, 6), shop.model(STORE, 2, name="b"), shop.model(URLS, 5, name="c")]
    assert len(match([], [summary for each in [shop.flow(), *ends] for summary in each])) == 1
    project = Project()
    assert [project.submit(each) for each in [shop.flow(), *ends]] == [[1]] * 4


@pytest.mark.parametrize(("place", "kind"), [((VIEWS, 6), XSS), ((VIEWS, 12), {}), ((URLS, 6), {}), ((VIEWS, 8), {})])
def test_another_weakness_on_the_flow_or_the_same_beside_it_stays_apart(shop, place, kind):
    assert count_findings(shop.flow(), shop.model(*place, **kind)) == 2


def test_two_flows_from_one_source_stay_apart(shop):
    other = shop.rule(VIEWS, 12, "Request data reaches a query", 89, [(VIEWS, 6), (VIEWS, 12)])
    assert count_findings(shop.flow(), [replace(other[0], reviewer="other")]) == 2


@pytest.mark.parametrize(("registration", "findings"), [(6, 1), (5, 2)])
def test_an_access_flaw_at_the_registration_joins_one_in_its_own_handler(shop, registration, findings):
    unguarded = shop.rule(VIEWS, 11, "A route lacks the sign-in check", 306)
    assert count_findings(unguarded, shop.model(URLS, registration, "Anyone may do this", 862)) == findings
    unguarded = shop.rule(URLS, registration, "A route lacks the sign-in check", 306)
    assert count_findings(unguarded, shop.model(VIEWS, 12, "Anyone may do this", 862)) == findings


@pytest.mark.parametrize(("line", "findings"), [(1, 1), (62, 2)])
def test_a_view_joins_the_line_of_its_template_that_prints_its_value(shop, line, findings):
    unescaped = shop.rule(TEMPLATE, line, "A template writes a value unescaped", 79)
    assert count_findings(unescaped, shop.model(VIEWS, 8, **XSS)) == findings
    in_view = shop.rule(VIEWS, 8, "Request data reaches a page", 79)
    assert count_findings(in_view, shop.model(TEMPLATE, line, "Unescaped output", 79)) == findings


@pytest.mark.parametrize(
    ("change", "finding"), [({}, 1), ({"status": "false_positive"}, 2), ({"predates_change": True}, 2)]
)
def test_a_link_leads_to_no_finding_that_would_cover_the_report_up(shop, change, finding):
    project = Project()
    project.submit(shop.flow())
    project.findings[1] = replace(project.findings[1], **change)
    assert project.submit(shop.model(VIEWS, 6, campaign=2)) == [finding]


def test_a_step_says_nothing_of_another_version_of_its_file(shop, tmp_path):
    edited = Shop(tmp_path / "second", FILES | {VIEWS: FILES[VIEWS].replace('"term"]', '"word"]')})
    project = Project()
    project.submit(shop.flow())
    assert project.submit(edited.model(VIEWS, 6, campaign=2)) == [2]


@pytest.mark.parametrize("status", ["new", "false_positive"])
def test_both_ends_keep_their_finding_after_their_files_are_edited(shop, tmp_path, status):
    edited = Shop(tmp_path / "second", {path: f"{text}\n# later\n" for path, text in FILES.items()})
    for order in permutations([edited.flow(campaign=2), edited.model(VIEWS, 6, campaign=2)]):
        project = Project()
        project.submit(shop.flow() + shop.model(VIEWS, 6))
        project.findings[1] = replace(project.findings[1], status=status)
        assert [project.submit(each) for each in order] == [[1], [1]]
