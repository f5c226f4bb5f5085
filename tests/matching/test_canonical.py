from itertools import permutations

import pytest

from tests.matching.reviews import report, review, scan
from thespider.matching import canonical
from thespider.schemas.reports import Citation


@pytest.mark.parametrize(
    ("ratings", "severity"),
    [
        ("a:low", "low"),
        ("a:low b:high", "high"),
        ("a:low b:medium c:critical", "medium"),
        ("a:info b:low c:high d:critical", "high"),
        ("a:critical a:critical a:critical b:low c:low", "low"),
        ("a:low a:high", "high"),
    ],
)
def test_severity_is_the_upper_median_with_one_vote_a_reviewer(ratings, severity):
    reports = [review(rating[0], report(1, severity=rating[2:]))[0] for rating in ratings.split()]
    assert canonical(reports).severity == severity


def test_a_reviewers_newer_rating_and_line_replace_its_older_ones():
    standing = canonical(review("a", report(1, severity="high")) + review("a", report(9, severity="low"), campaign=2))
    assert (standing.severity, standing.place.line) == ("low", 9)


def test_title_and_place_are_those_of_the_most_cited_line_in_any_order():
    specific = "SQL injection through the id parameter of get_user"
    reports = review("a", report(9)) + review("b", report(10, "SQLi")) + review("c", report(10, specific))
    assert {(each.title, each.place.line) for each in map(canonical, permutations(reports))} == {(specific, 10)}


def test_a_models_title_outlasts_a_campaign_in_which_only_a_rule_reports_it():
    standing = canonical(review("a", report(9)) + scan(report(12, "Query is formatted"), campaign=2))
    assert (standing.title, standing.place.line) == ("SQL injection in get_user", 12)


def test_a_place_that_exists_beats_one_that_does_not():
    reports = review("a", report(9, grounded=False), report(9, grounded=False)) + review("b", report(10))
    assert canonical(reports).place.line == 10


def test_a_traced_flow_gives_the_title_and_not_the_bare_pattern():
    bare = scan(report(3, "SQL injection: a query is built by formatting a string"), tool="ruff")
    source = Citation(path="views.py", line=1, step="Request data enters")
    traced = scan(report(3, "SQL injection: request data reaches a query", also=[source]), tool="sast")
    assert canonical(bare + traced).title == canonical(traced + bare).title == traced[0].title


def test_of_two_rules_the_graver_gives_the_title_with_the_severity():
    minor = scan(report(3, "A broken hash function, such as MD5 or SHA-1, is used", severity="medium"), tool="ruff")
    grave = scan(report(3, "Passwords are hashed with a fast hash", severity="high"), tool="sast")
    standing = canonical(minor + grave)
    assert (standing.title, standing.severity) == (grave[0].title, "high")
