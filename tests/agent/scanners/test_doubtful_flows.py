"""Flows that pass a step which the engine cannot see into."""

import pytest

from tests.agent.scanners.test_flows import run

pytestmark = pytest.mark.slow


def test_a_path_that_the_applications_own_function_cleans_is_not_reported():
    reports, _ = run(
        {
            "names.py": """
                def stored_name(name):
                    return "".join(map(sanitize_char, name))
                def inside(name):
                    path = os.path.realpath(ROOT + name)
                    assert path.startswith(ROOT)
                    return path
                def with_suffix(name):
                    return name + ".txt"  # sanitize this
            """,
            "views.py": """
                from flask import request
                from names import inside, stored_name, with_suffix
                def a():
                    name = stored_name(request.args["n"])
                    open(name)
                def b():
                    open(inside(request.args["n"]))
                def c():
                    name = with_suffix(request.args["n"])
                    open(name)
                def d():
                    name = stored_name("a") + request.args["n"]
                    open(name)
            """,
        }
    )
    assert sorted(report.files[0].line for report in reports if report.files[0].path == "views.py") == [10, 13]


def test_markup_that_a_library_makes_is_one_doubtful_finding():
    reports, _ = run(
        {
            "app.js": """
                const { makeChart } = require("charts");
                const makePage = (text) => "<p>" + text;
                app.get("/a", (req, res) => { const svg = makeChart(req.query.a); res.send(svg); });
                app.get("/b", (req, res) => { const svg = makeChart(req.query.b); res.send(svg); });
                app.get("/c", (req, res) => { const page = makePage(req.query.c); res.send(page); });
            """
        }
    )
    by_line = {report.files[0].line: report for report in reports if report.rule == "javascript.xss"}
    assert [by_line[line].severity for line in (3, 4, 5)] == ["medium", "medium", "high"]
    assert by_line[3].tool_fingerprint == by_line[4].tool_fingerprint != by_line[5].tool_fingerprint


@pytest.mark.parametrize(("argument", "severity"), [("new Filter(req.query.a)", "medium"), ("req.query.a", "critical")])
def test_a_value_that_travels_far_inside_an_object_is_doubtful(argument, severity):
    text = f"""
        function execute(text) {{ db.query(text); }}
        function search(filter) {{ execute("SELECT " + filter.columns); }}
        app.get("/a", (req, res) => {{ search({argument}); }});
    """
    reports, _ = run({"app.js": text})
    assert [report.severity for report in reports if report.rule == "javascript.sql"] == [severity]


def test_a_name_whose_format_was_checked_and_the_host_header_are_no_grave_findings():
    text = """
        <?php
        function checkName($name) { return preg_match('/^[a-z]+$/', $name); }
        function checkQuota($name) { return quota($name) > 0; }
        function a() { $name = $_GET['n']; if (checkName($name)) { readfile('/u/' . $name); } }
        function b() { $name = $_GET['n']; if (checkQuota($name)) { readfile('/u/' . $name); } }
        function c() { echo '<a href="' . $_SERVER['HTTP_X_FORWARDED_HOST'] . '">'; }
    """
    reports, _ = run({"a.php": text})
    assert sorted((report.files[0].line, report.severity) for report in reports) == [(5, "high"), (6, "medium")]
