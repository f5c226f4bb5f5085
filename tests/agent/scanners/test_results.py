"""Which of the analysis's results are reported, and which share a finding."""

import pytest
from msgspec.structs import replace

from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.sast.results import Result, Step, make_reports


def reports_of(rule, weakness, places, severity=None, flow=(), test_code=()):
    """Lines 1 and 2 of each file are equal."""
    general = load_rules("sast")[weakness]
    rated = replace(general, severity=severity or general.severity)
    results = [Result(rule, rated, Step(path, line), flow) for path, line in places]
    return make_reports(results, lambda _: b"same\nsame\nother\n", test_code)


@pytest.mark.parametrize(
    ("rule", "weakness", "severity", "expected"),
    [
        ("php.weak-password-hash", "weak-password-hash", None, [0, 0, 0, 3]),
        ("templates.markup", "unescaped-output", "low", [0, 0, 0, 3]),
        ("templates.jinja-safe", "unescaped-output", None, [0, 0, 2, 3]),
        ("scripts.download-and-run", "unchecked-download", None, [0, 0, 2, 0]),
        ("templates.request-value", "xss", None, [0, 1, 2, 3]),
        ("python.idor", "idor", None, [0, 1, 2, 3]),
    ],
)
def test_only_repeats_of_one_decision_share_a_fingerprint(rule, weakness, severity, expected):
    reports = reports_of(rule, weakness, [("a", 1), ("a", 2), ("a", 3), ("b", 1)], severity)
    keys = [report.tool_fingerprint or number for number, report in enumerate(reports)]
    assert [keys.index(key) for key in keys] == expected


@pytest.mark.parametrize(("severity", "in_development"), [("high", ["low"]), ("medium", [])])
def test_a_developers_own_container_matters_less(severity, in_development):
    def rate(path):
        reports = reports_of("containers.privileged", "privileged-container", [(path, 1)], severity)
        return [report.severity for report in reports]

    assert rate(".devcontainer/compose.yml") == rate("compose.dev.yml") == in_development
    assert rate("deploy/compose.yml") == rate(".github/workflows/test.yml") == [severity]


@pytest.mark.parametrize(("flow", "count"), [((), 0), ((Step("tests/a.py", 1), Step("tests/a.py", 3)), 1)])
def test_test_code_is_reported_only_for_a_flow(flow, count):
    reports = reports_of("python.sql", "sql-injection", [("tests/a.py", 3)], flow=flow, test_code={"tests/a.py"})
    assert len(reports) == count


@pytest.mark.parametrize(("path", "count"), [("extra/healthcheck.go", 0), ("client/checks.go", 1)])
def test_a_probe_of_its_own_container_need_not_check_tls(path, count):
    assert len(reports_of("go.tls-unverified", "tls-unverified", [(path, 1)])) == count
