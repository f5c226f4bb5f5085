"""A scanner that is plugged in by config."""

import json

import pytest

FILES = {"src/a.go": "one\ntwo\n", "src/b.go": ""}


def printing(uri=None, **run):
    """A shell line that prints a log, in which ROOT stands for the folder to scan."""
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 2}}}
    results = [{"ruleId": "G1", "level": "error", "message": {"text": "Flaw"}, "locations": [place]}] if uri else []
    driver = {"name": "tool", "rules": [{"id": "G1"}, {"id": "G2", "defaultConfiguration": {"enabled": False}}]}
    log = json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results, **run}]})
    return f"""echo '{log}' | sed "s|ROOT|$THESPIDER_SNAPSHOT|g" """


@pytest.mark.parametrize("uri", ["src/a.go", "ROOT/src/a.go", "file://ROOT/src/a.go"])
def test_its_results_become_reports_even_if_it_exits_with_one(scan, uri):
    outcome = scan("tool", FILES, command=printing(uri) + "; exit 1")
    assert (outcome.failure, outcome.reviewed, outcome.rules) == (None, list(FILES), ["G1"])
    assert [(report.files[0].path, report.severity) for report in outcome.reports] == [("src/a.go", "high")]


def test_it_sees_only_its_files_and_neither_the_checkouts_settings_nor_our_token(scan, tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_TOKEN", "ours")
    seen = tmp_path / "seen"
    look = 'ls -A; echo "[$THESPIDER_TOKEN]"; cat "$THESPIDER_FILES"; echo; cd "$THESPIDER_SNAPSHOT"; find . -type f'
    files = {"src/a.go": "", "src/.semgrepignore": "*", "src/eslint.config.js": "", "other.go": ""}
    scan("tool", files, command=f"({look}) > '{seen}'; {printing()}", files=("src/**",))
    assert seen.read_text().splitlines() == ["[]", '["src/a.go"]', "./src/a.go"]


@pytest.mark.parametrize(
    ("command", "kind", "cause"),
    [
        ("true", "invalid_output", "empty"),
        ("no-such-scanner", "invalid_output", "not found"),
        ("""echo '{"version": "2.1.0", "runs": []}'""", "invalid_output", "no runs"),
        (printing(invocations=[{"executionSuccessful": False}]), "crashed", "tool failed"),
        (printing(results=None), "crashed", "did not finish"),
        (printing() + "; kill -9 $$", "crashed", "exit code -9"),
        pytest.param("sleep 30", "timeout", "timeout_seconds", marks=pytest.mark.slow),
    ],
)
def test_a_scan_that_did_not_finish_reviews_nothing(scan, command, kind, cause):
    outcome = scan("tool", FILES, command=command, timeout_seconds=1 if kind == "timeout" else 60)
    assert (outcome.failure, outcome.reviewed, outcome.rules) == (kind, [], None)
    assert cause in outcome.message


def test_a_file_that_the_log_warns_of_is_not_reviewed(scan):
    note = {"level": "warning", "message": {"text": "Syntax error at line ROOT/src/b.go:1:"}}
    command = printing(invocations=[{"executionSuccessful": True, "toolExecutionNotifications": [note]}])
    outcome = scan("tool", FILES, command=command)
    assert (outcome.reviewed, outcome.final) == (["src/a.go"], True)


def test_it_gets_a_settings_file_that_is_named_outright(scan):
    files = {".gitlab-ci.yml": "", "api/pyproject.toml": "", ".other.yml": ""}
    outcome = scan("tool", files, command=printing(), files=(".gitlab-ci.yml", "**/pyproject.toml", "*.yml"))
    assert outcome.reviewed == [".gitlab-ci.yml", "api/pyproject.toml"]


@pytest.mark.slow
def test_a_run_after_its_rules_have_changed_has_the_new_results(terminal, project, tmp_path):
    rules = tmp_path / "rules.sh"
    rules.write_text(printing())
    terminal.configure(project, f'[[model]]\ncode = "tool"\nagent = "scanner"\ncommand = "sh {rules}"\n')
    terminal.commit({"src/a.go": "one\ntwo\n"})
    terminal("run")

    rules.write_text(printing("src/a.go"))

    [finding] = terminal("run", "--json", expect=1).json["verdict"]["findings"]
    assert (finding["primary_file"], finding["primary_line"]) == ("src/a.go", 2)
