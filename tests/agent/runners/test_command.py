"""The contract of a user's own command."""

import json
import shlex

import pytest

from thespider.agent.runners.registry import create_runner
from thespider.client.config import Model
from thespider.schemas.reports import Usage

GOOD = {"title": "Injection", "severity": "high"}
CLEAN = {"reviewed": ["app.py"], "reports": []}


def block(answer):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return f'printf "%s\\n" "$THESPIDER_BEGIN" {shlex.quote(text)} "$THESPIDER_END"'


@pytest.fixture
def review(bench):
    def run(command, *paths, agent="command", **settings):
        return bench.review(create_runner(Model(code="own", agent=agent, command=command, **settings)), *paths)

    return run


def test_a_whole_answer_is_read(review, bench):
    place = {"path": f"{bench.folder}/lib/../app.py", "line": "2", "quote": "run(query)", "grounded": True}
    report = GOOD | {"severity": "High", "cwes": [89, "cwe-089: SQL"], "files": [place], "impact": "a\0b"}
    usage = {"input_tokens": 1200, "output_tokens": 300, "cost_usd": 0.01}

    outcome = review(block({"reviewed": ["./app.py"], "context": ["lib/db.py"], "reports": [report], "usage": usage}))

    assert (outcome.failure, outcome.reviewed, outcome.context) == (None, ["app.py"], ["lib/db.py"])
    assert outcome.usage == Usage(**usage)
    [read] = outcome.reports
    assert (read.severity, read.cwes, read.impact) == ("high", ["CWE-89"], "a\ufffdb")
    assert (read.files[0].path, read.files[0].line, read.files[0].grounded) == ("app.py", 2, None)


def test_what_the_answer_leaves_out_or_garbles_is_unknown(review):
    outcome = review(block(CLEAN | {"usage": {"input_tokens": -1, "output_tokens": True, "cost_usd": "free"}}))

    assert (outcome.failure, outcome.context, outcome.usage) == (None, None, Usage())


def test_a_model_cannot_suppress_its_report_or_pose_as_a_scanner(review):
    [report] = review(block(CLEAN | {"reports": [GOOD | {"suppression": "fine", "rule": "S608"}]})).reports

    assert (report.suppression, report.rule) == (None, None)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true", "printed nothing"),
        ("cat", "echoed the prompt"),
        ("cat {prompt_path}", "echoed the prompt"),
        (f"echo {shlex.quote(json.dumps(CLEAN))}", "no answer between the markers"),
        ("no-such-program", "exit code 127"),
        (block('{"reviewed": ["app.py"], "reports": [}'), "not valid JSON"),
        (block("[" * 5000), "not valid JSON"),
        (block([]), "not a JSON object"),
        (block({"reviewed": ["app.py"]}), "no list of `reports`"),
        (block({"reports": []}), "did not review 1 of 1 files: app.py"),
        ('echo "$THESPIDER_BEGIN"; echo "{"', "cut short"),
        (f"{block(CLEAN)}; {block('{')}", "not valid JSON"),
        ("yes 0123456789012345678901234567890123456789", "more than 64 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_output_without_an_answer_is_invalid(review, command, cause):
    outcome = review(command)

    assert outcome.failure == "invalid_output"
    assert cause in outcome.message


@pytest.mark.parametrize(
    "command",
    [
        f"cat; {block(CLEAN)}; cat {{prompt_path}}",
        f'{block("draft")}; {block(CLEAN)}; echo "$THESPIDER_BEGIN"',
        f"{block(CLEAN)} | sed 's/$/\\r/'",
        block(f"```json\n{json.dumps(CLEAN)}\n```"),
        f"printf '\\377\\n'; {block(CLEAN)}; exit 3",
    ],
    ids=["between echoes", "after a draft", "CRLF", "fenced", "with noise and an exit code"],
)
def test_the_last_complete_block_counts(review, command):
    assert review(command).failure is None


def test_good_reports_are_kept_when_a_file_is_skipped(review):
    outcome = review(block(CLEAN | {"reports": [GOOD]}), "app.py", "lib/db.py")

    assert (outcome.failure, outcome.reviewed, len(outcome.reports)) == ("invalid_output", ["app.py"], 1)
    assert "lib/db.py" in outcome.message


@pytest.mark.parametrize(
    "bad", ["text", {"title": "No severity"}, GOOD | {"severity": "dire"}, GOOD | {"title": " "}, GOOD | {"files": [1]}]
)
def test_good_reports_are_kept_beside_a_malformed_one(review, bad):
    outcome = review(block(CLEAN | {"reports": [bad, GOOD]}))

    assert (outcome.failure, [report.title for report in outcome.reports]) == ("invalid_output", ["Injection"])
    assert "report 1 is malformed" in outcome.message


@pytest.mark.slow
def test_a_hang_is_a_timeout_even_after_an_answer(review):
    assert review(f"{block(CLEAN)}; sleep 600", timeout_seconds=1).failure == "timeout"


def test_it_starts_in_an_empty_folder_and_may_use_its_users_files(review, bench, tmp_path):
    bench.write({"mine.sh": 'ls -A; echo "$THESPIDER_TASK $THESPIDER_SNAPSHOT"; cat "$THESPIDER_FILES"'}, tmp_path)

    review(f'sh {tmp_path}/mine.sh > {tmp_path}/log; cmp - "{{prompt_path}}" && echo {{other}} >> {tmp_path}/log')

    assert (tmp_path / "log").read_text() == f'review {bench.folder}\n["app.py"]{{other}}\n'


@pytest.mark.parametrize(("agent", "in_folder"), [("claude", True), ("codex", False), ("opencode", False)])
def test_in_a_presets_place_it_starts_where_that_would(review, bench, agent, in_folder):
    assert (review("pwd", agent=agent).raw_output == f"{bench.folder}\n") is in_folder


def test_its_environment_is_an_allow_list_that_never_holds_our_token(review, monkeypatch):
    token = "spantail_pat_0123456789"
    variables = {"THESPIDER_TOKEN": token, "COPY": f"Bearer {token}", "UNLISTED": "hidden", "LISTED": "shown"}
    for name, value in (variables | {"ANTHROPIC_API_KEY": "a-key", "PATH": ".::/usr/bin:/bin"}).items():
        monkeypatch.setenv(name, value)

    own = review("env", env=("THESPIDER_TOKEN", "COPY", "LISTED")).raw_output

    assert {"LISTED=shown", "PATH=/usr/bin:/bin"} <= set(own.splitlines())
    assert [value for value in (token, "hidden", "a-key") if value in own] == []
    assert "ANTHROPIC_API_KEY=a-key" in review("env", agent="claude").raw_output


def test_a_model_without_a_price_still_has_an_estimate_and_its_command_is_its_identity():
    one, other = (create_runner(Model(code="own", agent="command", command=line)) for line in ("a", "b"))

    assert 0 < one.estimate_usd(0) < one.estimate_usd(100_000)
    assert one.identity() != other.identity()
