"""The rules about routes that lack a guard."""

import pytest

from bench.matching.project import Project
from tests.agent.code_map.applications import files_of, map_of
from tests.matching.reviews import code, report, review
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.runners.scanners.sast.guards import find_unguarded
from thespider.agent.runners.scanners.sast.results import make_reports
from thespider.matching import ReportSummary

START = "--- app.js\nconst app = require('express')();\n"
GUARDED = "".join(f"app.post('/{name}', requireLogin, (req, res) => db.save(1));\n" for name in ("a", "b", "c"))
SIGN_IN = "app.post('/login', (req, res) => check(req.body.password));\n"
LIMITED = "app.use(rateLimit());\n"
FOR_ADMINS = "app.get('/admin/a', requireAdmin, (req, res) => db.all());\n"


def results_of(text):
    code_map = map_of(text)
    return list(find_unguarded(code_map, find_routes(code_map)))


def route(method, url, body="db.save(req.body)", guard=""):
    return f"app.{method}('{url}', {guard and guard + ', '}(req, res) => {{ {body} }});\n"


@pytest.mark.parametrize(
    ("others", "line", "rule"),
    [
        (GUARDED, route("post", "/notes"), "missing-authentication"),
        (GUARDED, route("post", "/notes", "/* no token is checked */ db.save(1)"), "missing-authentication"),
        (GUARDED, route("get", "/export", "db.all()"), "missing-authentication"),
        (GUARDED, route("get", "/people/:id", "db.query('select password')"), "missing-authentication"),
        (GUARDED, route("get", "/admin", "show()"), "missing-authentication"),
        (LIMITED + SIGN_IN, route("delete", "/notes/:id", "Note.remove(1)"), "missing-authentication"),
        (FOR_ADMINS, route("get", "/admin/b", guard="requireLogin"), "missing-authorization"),
        (GUARDED, route("get", "/admin/b", guard="requireLogin"), "missing-authorization"),
        ("// TODO: rate limit\n", SIGN_IN, "no-rate-limit"),
    ],
)
def test_a_route_is_flagged(others, line, rule):
    [result] = results_of(START + others + line)
    assert (result.rule, result.place.line) == (f"routes.{rule}", 2 + others.count("\n"))


@pytest.mark.parametrize(
    "text",
    [
        *(GUARDED + route("post", url) for url in ("/signup", "/users", "/health", "/webhooks/pay", "/open/:token")),
        GUARDED + route("get", "/notes/:id", "db.find(1)"),
        GUARDED
        + "function many(req, res) { if (!req.user) return res.sendStatus(401); db.save(1) }\n"
        + "app.post('/many', many);\n"
        + route("post", "/notes", "db.save(many(req, res))"),
        GUARDED + route("post", "/add", "res.send(1 + 2)"),
        GUARDED + route("post", "/paid", "if (valid(req.headers.signature)) db.save(1)"),
        GUARDED + route("post", "/notes", "if (!ok(req)) return res.sendStatus(403); db.save(1)"),
        GUARDED + "function open(req) { throw new Forbidden(); }\n" + route("post", "/notes", "open(req); db.save(1)"),
        GUARDED + route("post", "/notes", guard="allowAnonymous"),
        route("post", "/notes"),  # nobody signs in, so the application may be private as a whole
        LIMITED + SIGN_IN + route("post", "/search", "db.find(1)"),
        LIMITED + SIGN_IN + route("post", "/search", "return AnswerDto.create(1)"),
        LIMITED + SIGN_IN + route("post", "/digest", "crypto.createHash('sha256').update(req.body)"),
        FOR_ADMINS + route("get", "/admin/b", "if (req.user.isAdmin) db.all()", "requireLogin"),
        LIMITED + SIGN_IN,
        SIGN_IN + "--- nginx.conf\nlimit_req zone=one;\n",
    ],
)
def test_a_route_is_safe(text):
    assert results_of(START + text) == []


def test_in_python_the_finding_is_at_the_handler():
    views = "".join(
        f"@login_required\n@require_POST\ndef {name}(request):\n  Note.objects.create()\n" for name in "abc"
    )
    patterns = ", ".join(f"path('{name}', views.{name})" for name in "abcd")
    [result] = results_of(
        f"--- urls.py\nimport views\nurlpatterns = [{patterns}]\n"
        f"--- views.py\n{views}@require_POST\ndef d(request):\n  Note.objects.create()\n"
    )
    assert (result.place.path, result.place.line) == ("views.py", 14)
    assert result.evidence == "POST /d has no guard. POST /a has login_required. POST /b has login_required."


def test_the_scanner_reports_it(scan):
    [found] = scan("sast", files_of(START + GUARDED + route("post", "/notes"))).reports
    assert (found.rule, found.files[0].line) == ("routes.missing-authentication", 5)


def scanned(*urls, campaign):
    text = START + GUARDED + "\n" * 60 + "".join(route("post", url) + "\n" * 60 for url in urls)
    reports = make_reports(results_of(text), map_of(text).read)
    facts = {"reviewer": "sast", "scanner": True, "slice_id": 1000 + campaign, "campaign_id": campaign}
    return [ReportSummary.of(found, **facts) for found in reports]


def test_routes_that_have_the_same_siblings_stay_apart():
    project = Project()
    assert project.submit(scanned("/notes", "/tags", campaign=1)) == [1, 2]
    assert project.submit(scanned("/labels", "/notes", "/tags", campaign=2)) == [3, 1, 2]


def test_a_models_report_joins_the_route_and_not_through_its_siblings():
    project = Project()
    assert project.submit(scanned("/notes", campaign=1)) == [1]
    title = "POST /a lacks a sign-in check"
    at_sibling = report(2, title, 306, path="app.js", **code(GUARDED.splitlines()[0], symbol=None))
    assert project.submit(review("one", at_sibling)) == [2]
    assert project.submit(review("two", report(65, "POST /notes has no sign-in check", 306, path="app.js"))) == [1]


ROUTE = '@app.get("/notes")\n'
WRAPS = "def login_required(view):\n  def check(): return view()\n  return check\n"
MARKS = "def login_required(view):\n  view.is_private = True\n  return view\n"


@pytest.mark.parametrize(
    ("start", "cwe"),
    [
        (f"@login_required\n{ROUTE}", 306),
        (f"{WRAPS}@login_required\n{ROUTE}", 306),
        (f"@roles_required('admin')\n{ROUTE}@login_required\n", 862),
        (f"{ROUTE}@login_required\n", None),
        (f"@login_required\n{ROUTE}@jwt_required()\n", None),
        (f"{MARKS}@login_required\n{ROUTE}", None),
        (f"@cross_origin()\n@limiter.limit('1/hour')\n{ROUTE}", None),
        (f"@app.get('/mine')\n@login_required\n{ROUTE}", None),  # it guards one of two paths
    ],
)
def test_a_guard_above_the_routes_decorator_never_runs(start, cwe):
    results = results_of(f"--- app.py\nfrom flask import Flask\napp = Flask(__name__)\n{start}def notes(): ...\n")
    expected = [("routes.misplaced-guard", cwe)] if cwe else []
    assert [(result.rule, result.weakness.cwe) for result in results] == expected
