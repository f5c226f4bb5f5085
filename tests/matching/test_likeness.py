from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bench.matching.project import Project
from tests.matching.reviews import code, report, review, scan
from tests.support.damage import seeded
from thespider.matching import match
from thespider.schemas.reports import Citation

BUILD = 'const query = "SELECT * FROM users WHERE id = " + id'


def joined(one, other):
    """Whether two models' reports become one finding; the answer is the same at once and in turn."""
    first, second = review("a", one), review("b", other)
    project = Project()
    in_turn = project.submit(first) == project.submit(second)
    assert in_turn == (len(match([], first + second)) == 1)
    return in_turn


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (report(10), report(10, "Query is built by concatenation")),
        (report(10), report(12, "Query is built by concatenation")),
        (report(10, end_line=30), report(24)),
        (report(10, "Hard-coded password for the database", 798), report(10, "Database password is hard-coded", 259)),
        (report(10), report(10, "Unsanitised name reaches the database", 943)),
        (report(10), report(10, "Unescaped id allows SQL injection", None)),
        (report(10, **code(BUILD)), report(22, **code("return db.all(query)"))),
        (report(3, **code("function get_user(id) {")), report(22, **code("return db.all(query)"))),
        (report(10), report(50, path="routes.ts", also=[Citation(path="db.ts", line=10)])),
        (report(None), report(40)),
        (report(10, "Catastrophic backtracking", 1333), report(10, "One request can use up the CPU", 400)),
        (
            report(7, "Off-by-one in pageCount drops the last page", None),
            report(8, "Last page is dropped: pageCount rounds down", None),
        ),
        (report(7, "Гонка при обновлении баланса", None), report(7, "Обновление баланса: возможна гонка", None)),
    ],
)
def test_two_reports_of_one_problem_join(one, other):
    assert joined(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (report(10), report(10, "Reflected cross-site scripting in get_user", 79)),
        (report(10), report(30)),
        (report(10, "The reply holds the query", 200), report(11, "Passwords are printed", 532)),
        (report(10), report(10, path="other.ts")),
        (report(10, **code("db.all(a + id)")), report(13, "SQL injection by sortBy", **code("db.all(b + sortBy)"))),
        (report(10, **code("db.all(q)")), report(12, **code("db.all(q)", symbol="get_team"))),
        (report(10, **code("rows = db.all(a + id)")), report(18, **code("rows = db.all(b + rows)"))),
        (report(10, **code("rows = db.all(a + id)")), report(18, **code("teams = db.all(b + rows)"))),
        (report(10, also=[Citation(path="in.ts", line=3)]), report(90, also=[Citation(path="in.ts", line=3)])),
        (
            report(7, "Off-by-one in pageCount drops the last page", None),
            report(7, "Division by zero in pageCount when size is empty", None),
        ),
        (report(1, "Slow parser", 400, rule="CVE-2020-1111"), report(1, "Endless loop", 400, rule="CVE-2021-2222")),
        (report(None, path=None), report(None, "SQL injection in get_team", path=None)),
    ],
)
def test_two_problems_stay_apart(one, other):
    assert not joined(one, other)


ACCESS_FLAWS = [
    report(10, "Broken access control on invoices", 284),
    report(10, "Improper authorization", 285),
    report(10, "Anyone can call the download route", 306),
    report(10, "IDOR through the id parameter", 639),
    report(10, "No permission is asked for", 862),
    report(10, "The role test is wrong", 863),
    report(10, "Billing details of other users are disclosed", 200),
]


@pytest.mark.parametrize(("one", "other"), list(combinations(ACCESS_FLAWS, 2)))
def test_one_access_flaw_under_two_cwes_is_one_finding(one, other):
    assert joined(one, other)
    assert joined(one, replace(other, files=[Citation(path="db.ts", line=7, end_line=15)]))
    assert not joined(one, replace(other, files=[Citation(path="db.ts", line=40)]))
    assert len(match([], review("a", one, other))) == 2


@pytest.mark.parametrize(("symbol", "expected"), [("download", True), ("upload", False), (None, False)])
def test_access_flaws_of_two_kinds_a_few_lines_apart_join_only_in_one_function(symbol, expected):
    one = report(10, "Anyone can call the route", 306, symbol="download")
    assert joined(one, report(14, "IDOR through the id parameter", 639, symbol=symbol)) == expected


@pytest.mark.parametrize(
    "other", [report(10, "The reply holds the password hash", 200), report(10, "No CSRF token is checked", 352)]
)
def test_another_flaw_of_an_unguarded_route_stays_apart(other):
    assert not joined(ACCESS_FLAWS[2], other)


@pytest.mark.parametrize(
    ("change", "finding"),
    [({}, 1), ({"status": "false_positive"}, 2), ({"status": "accepted"}, 2), ({"predates_change": True}, 2)],
)
def test_neither_a_decision_nor_an_old_finding_covers_an_access_flaw_of_another_kind(change, finding):
    handler = code("function download(id) {")
    project = Project()
    project.submit(review("a", report(10, "Anyone can call the download route", 306, **handler)))
    project.findings[1] = replace(project.findings[1], **change)
    assert project.submit(review("b", report(10, "IDOR through the id", 639, **handler), campaign=2)) == [finding]
    assert project.submit(review("c", report(10, "No sign-in", 306, **handler), campaign=2)) == [1]


def test_two_camps_that_word_one_problem_differently_join_although_one_review_has_both():
    first, second = report(10, "Debug mode is enabled", 489), report(10, "Debug console is reachable", 16)
    batch = review("both", first, second)
    for name in "abcdefg":
        batch += review(name, first) + review(name.upper(), replace(second, title="Debug mode is on for everybody"))
    assert len(match([], batch)) == 1


def test_the_reason_names_what_the_reports_share():
    first = review("a", report(10, "Hard-coded password in open_pool", 798))
    second = review("b", report(11, "open_pool has a hard-coded password", 259))
    (group,) = match([], first + second)
    assert group.reports == {
        0: "first report",
        1: "1 line apart, related weakness, similar wording, both name open_pool",
    }


def test_neighbouring_problems_that_one_reviewer_tells_apart_stay_apart_in_any_order():
    slices = [review("a", report(10), report(16)), review("b", report(18)), review("c", report(9))]
    for order in permutations(slices):
        project = Project()
        for each in order:
            project.submit(each)
        lines = [sorted(summary.files[0].line for summary in finding.reports) for finding in project.findings.values()]
        assert sorted(lines) == [[9, 10], [16, 18]]


@pytest.mark.parametrize(
    ("second_reviewer", "cites_back", "findings"), [("a", False, 2), ("a", True, 1), ("b", False, 1)]
)
def test_one_models_reports_from_two_slices_do_not_join_through_shared_context(second_reviewer, cites_back, findings):
    script, view = Citation(path="index.js", line=1), Citation(path="assets.py", line=41)
    served = report(41, "Uploaded HTML is served inline", 79, path="assets.py", also=[script] if cites_back else [])
    rendered = report(1, "The router renders uploaded HTML outside its sandbox", 79, path="index.js", also=[view])
    project = Project()
    project.submit(review("a", served))
    project.submit(review(second_reviewer, rendered))
    assert len(project.findings) == findings


def split_then_outvoted(project, **change):
    assert project.submit(review("a", report(10), report(11))) == [1, 2]
    project.findings[2] = replace(project.findings[2], **change)
    for name in "bcdefg":
        project.submit(review(name, report(10, end_line=11)))
    project.submit(review("h", report(11, "SQL injection in the query of get_user", 564)))


def test_a_problem_that_one_model_reported_twice_is_merged_into_the_older_finding_once_many_see_one():
    split_then_outvoted(project := Project())
    assert list(project.findings) == [1]


@pytest.mark.parametrize("change", [{"pinned": True}, {"status": "triaged"}])
def test_a_finding_that_a_person_handled_is_never_merged_automatically(change):
    split_then_outvoted(project := Project(), **change)
    assert list(project.findings) == [1, 2]


def test_no_crowd_merges_two_results_of_a_scanner():
    project = Project()
    for name in "abcdef":
        project.submit(review(name, report(10 if name < "d" else 11)))
    assert project.submit(scan(report(10), report(11))) in ([1, 2], [2, 1])


def test_a_manual_merge_of_distant_reports_sticks():
    project = Project()
    project.submit(review("a", report(10), report(200)))
    project.findings[1].reports += project.findings.pop(2).reports
    project.findings[1].pinned = True
    assert project.submit(review("b", report(201), campaign=2)) == [1]


def test_after_a_manual_split_on_one_line_the_wording_decides():
    project = Project()
    debug, hosts = report(5, "Debug mode is enabled", 16), report(5, "Server listens on every interface", 16)
    project.submit(review("a", debug) + review("b", hosts))
    whole = project.findings[1]
    for id, summary in enumerate(whole.reports, 1):
        project.findings[id] = replace(whole, id=id, reports=[summary], pinned=True)
    assert project.submit(review("c", hosts)) == [2]
    assert project.submit(review("d", debug)) == [1]


def test_hundreds_of_reports_of_one_problem_are_one_finding():
    batch = [summary for number in range(300) for summary in review(f"m{number}", report(10 + number % 2, cwe=None))]
    assert len(match([], batch)) == 1


reports = st.builds(
    report,
    st.none() | st.integers(0, 8),
    st.sampled_from(["SQL injection in get_user", "Weak hash", "…"]),
    st.sampled_from([89, 564, 328, 99999, None]),
    path=st.sampled_from(["a", "a", "b", None]),
    quote=st.sampled_from([None, "", "x = f(y)", "g(x)"]),
    anchor=st.sampled_from([None, "1", "2"]),
    symbol=st.sampled_from([None, "f", "g"]),
    end_line=st.none() | st.integers(0, 12),
    tool_fingerprint=st.sampled_from([None, None, "p", "q"]),
)
slices = st.tuples(st.sampled_from(["a", "b", "c", "d", "tool", "linter"]), st.lists(reports, max_size=5))


@seeded
@given(st.lists(st.tuples(st.booleans(), st.lists(slices, max_size=4)), max_size=5))
@pytest.mark.slow
def test_every_report_gets_one_finding_and_a_scanners_lines_never_share_one(batches):
    project, campaign = Project(), 1
    for is_later, parts in batches:
        campaign += is_later
        batch = []
        for name, found in parts:
            scanner = len(name) > 1
            batch += scan(*found, tool=name, campaign=campaign) if scanner else review(name, *found, campaign=campaign)
        groups = match(list(project.findings.values()), batch)
        assert sorted(position for group in groups for position in group.reports) == list(range(len(batch)))
        named = [id for group in groups for id in (group.finding_id, *group.absorbed) if id]
        assert len(named) == len(set(named))
        assert all(id > group.finding_id for group in groups for id in group.absorbed)
        assert all(reason for group in groups for reason in (*group.reports.values(), *group.absorbed.values()))
        lines = {}
        for summary, id in zip(batch, project.submit(batch), strict=True):
            if summary.scanner and summary.files and summary.files[0].line:
                assert lines.setdefault((summary.slice_id, id), summary.files[0].line) == summary.files[0].line


def test_two_tools_checks_of_one_resource_join_only_if_they_check_the_same():
    def findings(one, other):
        logs = [scan(report(1, title, None, rule=id), tool=id) for id, title in (("A1", one), ("B1", other))]
        return len(match([], logs[0] + logs[1]))

    versioning = "Storage buckets should have versioning enabled"
    assert findings(versioning, "Ensure versioning is enabled for storage buckets") == 1
    assert (
        findings("Storage buckets need access logs", "Storage buckets get event notifications by queue, topic or mail")
        == 2
    )
