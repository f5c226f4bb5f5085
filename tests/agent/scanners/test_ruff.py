"""Ruff as a reviewer."""

import pytest

from thespider.agent.runners.scanners.programs import installed_program


def places(outcome):
    return [(report.rule, report.files[0].path, report.files[0].line) for report in outcome.reports]


def test_a_flaw_is_reported_with_our_rating_and_noise_is_not(scan):
    outcome = scan("ruff", {"a.py": "import os, random\nassert x\nos.system('ls')\nrandom.random()\nos.system(x)\n"})
    (report,) = outcome.reports
    assert (report.rule, report.severity, report.cwes) == ("S605", "high", ["CWE-78"])
    assert (report.files[0].line, report.files[0].quote) == (5, "os.system(x)")
    assert (outcome.failure, outcome.reviewed, outcome.context, outcome.usage.cost_usd) == (None, ["a.py"], [], 0)
    assert "S605" in outcome.rules


def test_a_request_raises_the_rating_and_test_code_lowers_it(scan):
    files = {"a.py": "eval(request.args['x'])", "b.py": "eval(x)", "tests/c.py": "import pickle\npickle.loads(eval(x))"}
    assert [report.severity for report in scan("ruff", files).reports] == ["critical", "high", "low"]


@pytest.mark.parametrize(
    ("source", "severities"),
    [
        ("import urllib.request\nurllib.request.urlopen(url)", ["low"]),
        ("from urllib import request\nrequest.Request(url)", ["low"]),
        ("import urllib.request\nurllib.request.urlopen(request.url)", ["medium"]),
        ("import random\nfootprint = random.choice(presets)", []),
        ("import random\nuser_totp = random.random()\nresetCode = random.random()", ["medium", "medium"]),
    ],
)
def test_a_name_that_only_looks_telling_changes_no_rating(scan, source, severities):
    assert [report.severity for report in scan("ruff", {"a.py": source}).reports] == severities


def test_sql_that_no_attacker_writes_is_rated_low(scan):
    built = 'query = f"SELECT * FROM notes WHERE id = {key}"'
    files = {"a.py": built, "b.py": 'query = f"SELECT * FROM {table} WHERE id = :id"', "shop/migrations/c.py": built}
    severities = {report.files[0].path: report.severity for report in scan("ruff", files).reports}
    assert severities == {"a.py": "medium", "b.py": "low", "shop/migrations/c.py": "low"}


def test_nothing_in_the_checkout_is_obeyed(scan):
    settings = {"ruff.toml": 'exclude = ["*"]\nfix = true', ".ignore": "*", ".gitignore": "*", "pyproject.toml": "["}
    sources = dict.fromkeys(["@a.py", "--fix.py", "node_modules/b [1] $HOME ü.py"], "# ruff: noqa\neval(x)  # noqa\n")
    outcome = scan("ruff", settings | sources)
    assert sorted(places(outcome)) == sorted(("S307", path, 2) for path in sources)
    assert not any(report.suppression for report in outcome.reports)


def test_ruff_is_not_taken_from_the_path(scan, tmp_path, monkeypatch):
    (tmp_path / "ruff").write_text("#!/bin/sh\necho []")
    (tmp_path / "ruff").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    installed_program.cache_clear()
    assert scan("ruff", {"a.py": "eval(x)"}).reports


@pytest.mark.parametrize(
    ("source", "suppression"),
    [
        ("eval(x)  # noqa: E501, S307 constant", "# noqa: E501, S307 constant"),
        ("# ruff: ignore[S307]\neval(x)", "# ruff: ignore[S307]"),
        ("eval(x)  # noqa: S102", None),
        ("a = 1  # noqa: S307\neval(x)", None),
    ],
)
def test_a_comment_for_the_rule_is_passed_on(scan, source, suppression):
    assert [report.suppression for report in scan("ruff", {"a.py": source}).reports] == [suppression]


@pytest.mark.parametrize(("content", "cause"), [("def (:\n", "line 1"), (b"'\xe9'", "not UTF-8")])
def test_a_file_that_ruff_cannot_read_is_not_reviewed(scan, content, cause):
    outcome = scan("ruff", {"bad.py": content, "good.py": "eval(x)"})
    assert (outcome.reviewed, outcome.failure, outcome.final) == (["good.py"], "unscannable", True)
    assert "bad.py" in outcome.message
    assert cause in outcome.message
    assert places(outcome) == [("S307", "good.py", 1)]


@pytest.mark.parametrize("start", ["\ufeffa = 1\r\n", "a = 1\r", "type A[T] = list[T]\n", "a = '\u2028\f'\n"])
def test_lines_are_counted_as_citations_count_them(scan, start):
    outcome = scan("ruff", {"a.py": start + "eval(x)"})
    assert (outcome.failure, places(outcome), outcome.reports[0].files[0].quote) == (
        None,
        [("S307", "a.py", 2)],
        "eval(x)",
    )


def test_the_bugs_profile_has_real_bugs_and_no_style(scan):
    outcome = scan("ruff", {"a.py": "import os\neval('1')\nprint(missing)\n"}, "bugs")
    assert (outcome.failure, [report.title for report in outcome.reports]) == (None, ["Undefined name `missing`"])
