"""Durations, log-work's arguments, entry files and transcripts."""

import json
from contextlib import suppress
from datetime import date

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.damage import altered, damaged, seeded, spliced
from thespider.agent.usage.transcripts import read_transcript
from thespider.formats.importers.values import InvalidFile
from thespider.formats.work_entries.read import read_entries
from thespider.schemas.durations import MAX_MINUTES, format_duration, parse_duration
from thespider.server.github.command_parser import parse_arguments
from thespider.server.ledger.agent_entries.schemas import GivenEvent

WORDS = spliced(
    *[
        "0",
        "1",
        "2",
        "29",
        "90",
        "h",
        "m",
        ".",
        "/",
        "-",
        "月",
        "日",
        "²",
        "٣",
        "today",
        "昨日",
        "2026-06-01",
        "0000-00-00",
        "999999999",
    ],
    " ",
    " ",
    most=7,
)
AT = "2026-06-01T09:00:00.000Z"
ENTRY = {"entryDate": "2026-06-01", "durationMinutes": 90, "description": "Tea", "tags": ["a"], "startedAt": AT}
TABLE = f'date,duration,description,tags,startedAt\r\n6/13/2026,1:30,"Tea, ""hot""",a;b,{AT}\r\n'.encode()
USAGE = {"input_tokens": 5, "output_tokens": 7}
ROWS = {
    "claude": lambda name: {
        "type": "assistant",
        "timestamp": AT,
        "gitBranch": "main",
        "message": {"id": name, "model": "m", "stop_reason": "end_turn", "usage": USAGE},
    },
    "codex": lambda name: {
        "type": "token_usage_record",
        "timestamp": AT,
        "payload": {"response_id": name, "model": "m", "usage": USAGE | {"cached_input_tokens": 1}},
    },
}


def encoded(value):
    return json.dumps(value).encode()


@seeded
@given(st.integers(1, MAX_MINUTES))
def test_a_printed_duration_reads_back_the_same(minutes):
    assert parse_duration(format_duration(minutes)) == minutes


@seeded
@given(WORDS, st.dates(date(2020, 1, 1), date(2040, 1, 1)))
def test_any_words_are_refused_or_are_work_that_could_have_been_done(words, today):
    with suppress(ValueError):
        minutes, day = parse_arguments(words, today)
        assert 1 <= minutes <= MAX_MINUTES
        assert day <= today


@seeded
@given(damaged(TABLE, encoded(ENTRY) + b"\n", encoded([ENTRY])) | altered(ENTRY).map(encoded))
def test_a_damaged_entry_file_is_refused_or_gives_valid_entries(content):
    with suppress(InvalidFile):
        for line, entry in read_entries(content, None).entries:
            assert line >= 1
            assert 1 <= entry["durationMinutes"] <= MAX_MINUTES
            assert date.fromisoformat(entry["entryDate"])


def test_the_undamaged_entry_files_are_read():
    for content in (TABLE, encoded(ENTRY), encoded([ENTRY])):
        assert [entry["durationMinutes"] for _, entry in read_entries(content, None).entries] == [90]


@pytest.mark.parametrize("program", ROWS)
@seeded
@given(data=st.data())
def test_a_damaged_row_of_a_transcript_costs_no_other_row(program, tmp_path, data):
    row = ROWS[program]
    middle = data.draw(damaged(encoded(row("b"))) | altered(row("b")).map(encoded))
    (path := tmp_path / "transcript").write_bytes(
        b"\n".join([encoded(row("first")), middle, encoded(row("last")), b""])
    )
    reading = read_transcript(program, path, 0, ended=True)
    assert reading.events.keys() >= {"first", "last"}
    assert reading.offset == path.stat().st_size
    for event in reading.events.values():  # the server refuses a batch for one bad event
        GivenEvent.model_validate(msgspec.to_builtins(event))
