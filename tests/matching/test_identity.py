from dataclasses import replace
from random import Random

import pytest
from msgspec import structs

from bench.matching.project import Project
from tests.matching.reviews import code, report, review, scan


def rescan(before, after):
    """The findings of the second scan's results, where those of the first are 1, 2, 3 and so on."""
    project = Project()
    assert project.submit(scan(*before)) == list(range(1, len(before) + 1))
    return project.submit(scan(*after, campaign=2))


def test_results_of_one_scan_are_distinct_unless_they_name_one_place_and_weakness():
    results = scan(report(10), report(11), report(10, cwe=79), report(10, "Raw query", rule="other"), report(10))
    assert Project().submit(results) == [1, 2, 3, 1, 1]


def test_two_advisories_on_one_line_of_a_lock_file_are_two_findings():
    results = scan(report(1, cwe=400, rule="CVE-2020-1111"), report(1, cwe=400, rule="GHSA-ab12-cd34-ef56"))
    assert Project().submit(results) == [1, 2]


@pytest.mark.parametrize("path", [None, "Dockerfile"])
def test_results_with_no_line_are_distinct_unless_identical(path):
    root, health, user = (report(None, title, path=path) for title in ("Runs as root", "No health check", "No user"))
    project = Project()
    assert project.submit(scan(root, health, root)) == [1, 2, 1]
    assert project.submit(scan(user, health, root, campaign=2)) == [3, 2, 1]


@pytest.mark.parametrize("shift", [1, 3, -3, 500])
@pytest.mark.parametrize("fact", [None, "quote", "tool_fingerprint", "text"])
def test_a_shifted_log_joins_its_findings_one_to_one(fact, shift):
    lines = sorted(Random(1).sample(range(10, 200), 100))

    def log(by):
        return [report(line + by, **({fact: f"use({line})"} if fact else {})) for line in lines]

    assert rescan(log(0), log(shift)) == list(range(1, 101))


@pytest.mark.parametrize(
    ("before", "after", "ids"),
    [
        ([10, 20, 30], [13, 23, 26, 33], [1, 2, 4, 3]),
        ([10, 20, 37], [13, 40], [1, 3]),
        ([10, 11, 12, 50, 51], [10, 11, 12, 51, 52], [1, 2, 3, 4, 5]),
        ([10, 20, 30], [20, 30, 70], [2, 3, 4]),
        ([10], [7, 10], [2, 1]),
    ],
)
def test_equal_results_are_paired_as_a_diff_would(before, after, ids):
    assert rescan(list(map(report, before)), list(map(report, after))) == ids


def test_other_results_in_the_file_show_which_of_two_equal_ones_is_old():
    weak = {"title": "Weak hash", "cwe": 328, "rule": "hash"}
    assert rescan([report(8, **weak), report(10)], [report(11, **weak), report(10), report(13)]) == [1, 3, 2]


def test_a_message_that_names_its_line_still_matches():
    assert rescan([report(9, text="Tainted on line 9")], [report(99, text="Tainted on line 99")]) == [1]


def test_a_reformatted_snippet_keeps_its_finding():
    before = [report(10, quote="run('a', x)"), report(11, quote="run('b', x)")]
    assert rescan(before, [report(30, quote='run(\n  "b",\n  x,\n)'), report(11, quote='run("a", x)')]) == [2, 1]


def test_an_edited_line_keeps_its_finding():
    assert rescan([report(10, quote="run(a)")], [report(10, quote="run(b, c)")]) == [1]


def test_a_fingerprint_follows_a_renamed_file_but_not_a_copied_one():
    old, new = (report(10, path=path, tool_fingerprint="f") for path in ("old.ts", "new.ts"))
    assert rescan([old], [new]) == [1]
    assert rescan([old], [new, old]) == [2, 1]


def known(status="new", moved_to=None, reviewer=review):
    """A project whose one finding is at line 10, or has been seen by the worker to move."""
    project = Project()
    project.submit(reviewer("a", report(10, **code("db.all(a + id)"))))
    finding = project.findings[1]
    finding.status, finding.place = status, replace(finding.place, **(moved_to or {}))
    return project


def test_another_model_finds_a_finding_whose_file_was_renamed_and_whose_code_moved():
    project = known(moved_to={"path": "store.ts", "line": 80, "blob": "v2"})
    again = report(80, "Query is built from a raw id", path="store.ts", **code("db.all(a + id)", "v2"))
    assert project.submit(review("b", again, campaign=2)) == [1]


def test_the_anchor_finds_moved_code_that_no_worker_has_followed():
    project = known("false_positive")
    batch = review("b", report(300, "Query is built from a raw id", **code("db.all(a  +  id)", "v2")), campaign=2)
    assert project.submit(batch) == [1]
    assert project.reasons[batch[0]].startswith("same code")


def test_an_equal_line_elsewhere_is_another_finding_while_the_first_is_still_there():
    project = known(moved_to={"blob": "v2"})
    assert project.submit(review("a", report(40, **code("db.all(a + id)", "v2")), campaign=2)) == [2]


@pytest.mark.parametrize("status", ["false_positive", "wont_fix", "new"])
@pytest.mark.parametrize("line", [11, 13])
def test_new_code_with_the_same_flaw_beside_a_known_one_is_a_new_finding(status, line):
    project = known(status, {"blob": "v2"})
    assert project.submit(review("b", report(10, **code("db.all(a + id)", "v2")), campaign=2)) == [1]
    assert project.submit(review("a", report(line, **code("db.all(b + id)", "v2")), campaign=2)) == [2]


def line_of_call(line, text, blob="v2"):
    return report(line, **code(text, blob) | {"anchor": "call"}, excerpt=f"\n{text}\n", excerpt_line=line - 1)


@pytest.mark.parametrize("status", ["new", "false_positive"])
@pytest.mark.parametrize(
    ("text", "finding"),
    [("    a + id,", 1), ("    a + id", 1), ("db.all(a + id)", 2), ("db.all(a + id)  // again", 2)],
)
def test_a_line_of_the_wrapped_statement_is_the_same_flaw_and_a_copy_is_not(status, text, finding):
    project = Project()
    project.submit(review("a", line_of_call(10, "db.all(a + id)", "v1")))
    project.findings[1].status, project.findings[1].place = status, replace(project.findings[1].place, blob="v2")
    assert project.submit(review("a", line_of_call(12, text), campaign=2)) == [finding]


def test_distant_rows_of_one_table_are_two_findings():
    rows = review("a", line_of_call(10, "users: raw(id),")) + review("b", line_of_call(18, "teams: raw(name),"))
    assert Project().submit(rows) == [1, 2]


@pytest.mark.parametrize("old_is_listed", [True, False])
def test_a_scanners_new_result_beside_a_dismissed_one_is_a_new_finding(old_is_listed):
    project = Project()
    project.submit(scan(report(10, quote="run(a)")))
    project.findings[1].status = "false_positive"
    results = [report(12, quote="run(b)")] + [report(10, quote="run(a)")] * old_is_listed
    assert project.submit(scan(*results, campaign=2)) == [2] + [1] * old_is_listed


def test_without_code_only_the_next_line_joins_a_dismissed_finding():
    project = Project()
    project.submit(review("a", report(10)))
    project.findings[1].status = "false_positive"
    assert project.submit(review("b", report(13), campaign=2)) == [2]
    assert project.submit(review("c", report(9), campaign=2)) == [1]


def test_a_quote_that_does_not_exist_is_not_new_code_when_it_comes_again_a_line_off():
    def invented(line, blob):
        return report(line, **code("db.any(id)", blob) | {"anchor": f"line {line}", "grounded": False})

    project = Project()
    project.submit(review("a", invented(10, "v1")))
    project.findings[1].place = replace(project.findings[1].place, blob="v2")
    assert project.submit(review("a", invented(11, "v2"), campaign=2)) == [1]


def test_new_code_that_builds_on_a_dismissed_line_is_a_new_finding():
    project = Project()
    project.submit(review("a", report(10, **code("sql = a + id"))))
    project.findings[1].status = "false_positive"
    assert project.submit(review("a", report(11, **code("sorted = sql + order", "v2")), campaign=2)) == [2]


@pytest.mark.parametrize(
    "again",
    [
        report(3, **code("function get_user(id) {")),
        report(11, **code("return rows") | {"quote": None}),
        report(11, **code("return rows") | {"quote": "db.any(id)", "grounded": False}),
    ],
)
@pytest.mark.parametrize(("blob", "finding"), [("v1", 1), ("v2", 2)])
def test_a_loose_citation_joins_a_dismissed_finding_only_while_its_file_is_untouched(again, blob, finding):
    again = structs.replace(again, files=[replace(again.files[0], blob=blob)])
    assert known("false_positive", {"blob": blob}).submit(review("a", again, campaign=2)) == [finding]


def test_a_dismissed_finding_keeps_to_its_code_after_its_reviewer_cited_the_source():
    project = Project()
    project.submit(review("a", report(9, **code("id = request.id"))))
    finding = project.findings[1]
    finding.status, finding.place = "false_positive", report(10, **code("rows = db.all(a + id)")).files[0]
    assert project.submit(review("a", report(11, **code("send(rows)")), campaign=2)) == [1]


@pytest.mark.parametrize(
    ("reviewer", "category", "with_first", "ids"),
    [("a", "Logic", False, [1]), ("a", "logic", True, [2, 1]), ("a", "errors", False, [2]), ("b", "logic", False, [2])],
)
def test_without_cwes_a_model_that_rewords_its_report_of_a_statement_means_the_same(
    reviewer, category, with_first, ids
):
    first = structs.replace(
        report(4, "Off-by-one drops the last page", None, **code("n = a / b")), categories=["logic"]
    )
    reworded = structs.replace(first, title="Rounding down makes trailing items unreachable", categories=[category])
    project = Project()
    project.submit(review("a", first))
    assert project.submit(review(reviewer, reworded, *[first] * with_first, campaign=2)) == ids


def test_a_dismissed_finding_is_reported_again_when_its_code_has_changed():
    project = known("false_positive")
    project.findings[1].changed = True
    assert project.submit(review("a", report(16, **code("db.get(a + id + 1)", "v2")), campaign=2)) == [1]


def test_twins_on_one_line_do_not_take_a_new_result_into_their_finding():
    project = Project()
    assert project.submit(scan(report(10), report(10))) == [1, 1]
    assert project.submit(scan(report(10), report(12), campaign=2)) == [1, 2]


def test_blocks_of_equal_results_that_swap_places_are_told_apart_by_their_spacing():
    before, after = [10, 11, 14, 50, 57, 59], [10, 17, 19, 70, 71, 74]
    assert rescan(list(map(report, before)), list(map(report, after))) == [4, 5, 6, 1, 2, 3]
