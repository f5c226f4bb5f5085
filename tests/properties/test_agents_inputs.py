"""What the agent side reads besides reviews: settings, services' errors, verdicts, quotes and source text."""

import json
import math
import threading
import tomllib
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.support.damage import altered, damaged, seeded, spliced
from tests.support.frozen import snapshot_of
from thespider.agent.checks.common import ask_for_verdicts
from thespider.agent.daemon.config import read_settings, write_settings
from thespider.agent.runners.base import Reply
from thespider.agent.runners.llm.failures import record_error
from thespider.agent.runners.scanners.secret_scan.filters import rule_for
from thespider.agent.source.encodings import as_utf_8
from thespider.agent.source.statements import without_comments
from thespider.agent.tracking.citations import CitationChecker
from thespider.agent.usage.settings import edit_settings
from thespider.client.errors import UsageFailure
from thespider.formats.secrets.search import find_secrets
from thespider.schemas.reports import Citation
from thespider.schemas.text import storable

DAEMON = b"""jobs = 2\n[[model]]\ncode = "m"\nagent = "api"
[[repo]]\nproject = "a/b"\nurl = "git@example.com:a/b.git"\nfolder = "api"\nschedule = "02:00"\nbudget_usd = 1.5\n"""
SETTINGS = {
    "claude": (json.loads, b'{"model": "m", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}}'),
    "codex": (tomllib.loads, b'model = "m"  # mine\nnotify = ["say", \'done\']\n[tui]\nnotify = ["other"]\n'),
}
CODE = "def load(name):\n    check(name)  # all is well\n    return run('a ' + name)\n"
GUARD = {"path": "app.py", "line": 2, "quote": "check(name)"}
VERDICTS = {"verdicts": [{"id": "F1", "verdict": "refuted", "reasoning": "It is checked", "guard": GUARD}]}
FINDING = {"canonical_title": "Flaw", "canonical_severity": "high", "location": {"path": "app.py"}}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_of({"app.py": CODE}, tmp_path_factory.mktemp("frozen"))


@seeded
@given(damaged(DAEMON))
@pytest.mark.slow
def test_a_damaged_daemon_toml_is_refused_or_survives_being_written_again(tmp_path, content):
    (path := tmp_path / "daemon.toml").write_bytes(content)
    try:
        settings = read_settings(path)
    except UsageFailure:
        return
    write_settings(path, settings)
    assert read_settings(path) == settings


@pytest.mark.parametrize("program", SETTINGS)
@seeded
@given(data=st.data())
def test_a_coding_agent_s_settings_are_left_alone_or_mean_the_same_once_the_hook_is_out_again(program, tmp_path, data):
    parse, sample = SETTINGS[program]
    (path := tmp_path / "settings").write_bytes(content := data.draw(damaged(sample)))
    try:
        path.write_bytes(edit_settings(program, path, hooked=True).encode())
    except UsageFailure:
        return
    before, after = content.decode("utf-8-sig"), edit_settings(program, path, hooked=False).removeprefix("\ufeff")
    assert not before.strip() or repr(parse(after)) == repr(parse(before))


@seeded
@given(
    spliced(
        "try again in ",
        "again at ",
        "resets_at: ",
        "Feb 30th, 2027 ",
        "Jan 1st, 0001 ",
        "9:05 PM",
        *"19.hms ",
        "9" * 400,
    )
)
def test_a_quota_s_words_give_no_time_or_a_finite_one(words):
    record_error(reply := Reply(), words, 429)
    assert reply.failure == "quota"
    assert math.isfinite(reply.resets_at or 0)


def judged(snapshot, answer):
    calls = SimpleNamespace(stop=threading.Event(), ask=lambda *_: Reply(answer=storable(answer)))
    runner = SimpleNamespace(model=SimpleNamespace(code="m"))
    [judgement] = ask_for_verdicts(calls, runner, "verify", [{"finding": FINDING, "reports": []}], snapshot, None)
    return judgement


def test_the_undamaged_inputs_are_read(snapshot, tmp_path):
    judgement = judged(snapshot, VERDICTS)
    assert (judgement.verdict, judgement.citation.grounded) == ("refuted", True)
    (path := tmp_path / "file").write_bytes(DAEMON)
    assert read_settings(path).repos[0].root == "api/"
    for program, (_, sample) in SETTINGS.items():
        path.write_bytes(sample)
        assert edit_settings(program, path, hooked=True) != sample.decode()


@seeded
@given(altered(VERDICTS))
def test_a_damaged_verdict_is_never_another_one_and_rests_only_on_real_code(snapshot, answer):
    judgement = judged(snapshot, answer)
    assert judgement.verdict in ("refuted", "unknown")
    if cited := judgement.citation:
        TypeAdapter(Citation).validate_json(msgspec.json.encode(cited))
        assert not cited.grounded or cited.quote == GUARD["quote"]


@seeded
@given(spliced("load", "(name)", "check", "run(", "'a '", "...", "…", " ", "\n", "x", most=5), st.integers(0, 9))
def test_a_grounded_quote_points_into_its_file(snapshot, quote, line):
    cited = CitationChecker(snapshot, snapshot.unpack(), ["app.py"], exact=False).check(
        Citation(path="./app.py", line=line or None, quote=quote)
    )
    assert cited.line is None or 1 <= cited.line <= len(CODE.split("\n"))
    assert not (cited.grounded and "x" in quote)


@seeded
@given(
    spliced(*"'\"`/#*\\\n x", "//", "/*", "*/", "'''", "${", "}", "--"),
    st.sampled_from(["py", "ts", "go", "rb", "sh", "sql", "txt"]),
)
def test_dropping_comments_adds_no_code_and_keeps_the_code_before_them(text, suffix):
    code = without_comments(f"a.{suffix}", f"first = 1\n{text}")
    rest = iter(f"first = 1\n{text}")
    assert code.startswith("first = 1")
    assert all(letter in rest for letter in "".join(code.split()))


@seeded
@given(damaged("# coding: latin-1\nname = 'é'\n".encode("latin-1"), "name = 'é'\n".encode("utf-16")))
def test_a_source_file_becomes_utf_8_or_stays_as_it_is(content):
    converted = as_utf_8("a.py", content)
    assert converted == content or converted.decode().encode() == converted


@seeded
@given(spliced("password", "Key", ";", "=", ": ", '"', "'", "://u:", "@h", "Bearer ", " ", "\n", "a1B2c3D4e5", "é"))
def test_each_secret_that_is_found_lies_in_its_text_and_can_be_rated(text):
    for secret in find_secrets(text):
        assert 0 <= secret.start < secret.end <= len(text)
        assert rule_for(secret, text, ".env") in (None, "random-value", "named-value", "url-password")
