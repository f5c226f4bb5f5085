"""A scanner's results that one decision mends."""

from bench.matching.project import Project
from tests.matching.reviews import code, report, scan


def unpinned(path, line, decision="decision:1", severity="low"):
    facts = code(f"uses: other/action{line}@v1", blob=path, symbol=None)
    return report(line, "Not pinned", 829, path=path, tool_fingerprint=decision, severity=severity, **facts)


def test_they_are_one_finding_across_lines_files_slices_and_audits():
    project = Project()
    assert project.submit(scan(unpinned("a.yml", 5), unpinned("a.yml", 9), unpinned("b.yml", 5))) == [1, 1, 1]
    assert project.submit(scan(unpinned("c.yml", 7))) == [1]
    assert project.submit(scan(unpinned("a.yml", 9), unpinned("d.yml", 3), campaign=2)) == [1, 1]


def test_another_decision_or_severity_is_another_finding():
    results = [unpinned("a.yml", 5), unpinned("a.yml", 9, "decision:2"), unpinned("a.yml", 20, severity="medium")]
    assert Project().submit(scan(*results)) == [1, 2, 3]


def test_findings_that_were_stored_apart_each_keep_their_result():
    places = [("a.yml", 5), ("a.yml", 9), ("b.yml", 5)]
    project = Project()
    assert project.submit(scan(*(unpinned(*place, None, "medium") for place in places))) == [1, 2, 3]
    for campaign in (2, 3):
        assert project.submit(scan(*(unpinned(*place) for place in places), campaign=campaign)) == [1, 2, 3]
