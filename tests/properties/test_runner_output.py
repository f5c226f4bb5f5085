"""Reviewers' answers and coding agents' event streams."""

import json
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.support.damage import altered, damaged, seeded
from thespider.agent.process import Finished
from thespider.agent.runners.base import Reply, Review
from thespider.agent.runners.llm.answers import Markers, Unreadable
from thespider.agent.runners.llm.presets import claude, codex, gemini, opencode
from thespider.agent.runners.llm.presets.meter import StreamMeter
from thespider.agent.runners.llm.review_parsing import read_review
from thespider.client.config import Model
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Report, Usage

MARKERS = Markers("BEGIN-1", "END-1")
PLACE = {"path": "app.py", "line": 1, "quote": "x"}
CLAIM = {"title": "Flaw", "severity": "high", "cwes": ["CWE-89"], "files": [PLACE], "impact": "x", "cvss_v4_score": 9}
ANSWER = json.dumps({"reviewed": ["app.py"], "context": ["b.py"], "reports": [CLAIM]})
REPORTS, USAGE = TypeAdapter(list[Report]), TypeAdapter(Usage)

COUNTS = {"inputTokens": 5, "outputTokens": 7, "cacheReadInputTokens": 0, "cacheCreationInputTokens": 0}
TOKENS = {"input": 5, "output": 7, "reasoning": 0, "cache": {"read": 0, "write": 0}}
STREAMS = {
    claude.Claude: [
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read", "input": {}}]}},
        {"type": "result", "result": "Done", "is_error": False, "total_cost_usd": 0.1, "modelUsage": {"m": COUNTS}},
    ],
    codex.Codex: [
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Done"}},
        {"type": "turn.completed", "usage": {"input_tokens": 5, "cached_input_tokens": 0, "output_tokens": 7}},
    ],
    gemini.Gemini: [
        {"type": "message", "role": "assistant", "content": "Done"},
        {
            "type": "result",
            "stats": {"input": 5, "input_tokens": 5, "output_tokens": 7, "total_tokens": 12, "cached": 0},
        },
    ],
    opencode.OpenCode: [
        {"type": "text", "part": {"text": "Done"}},
        {"type": "step_finish", "part": {"reason": "stop", "cost": 0.1, "tokens": TOKENS}},
    ],
}


def outcome_of(printed):
    text = f"{MARKERS.begin}\n{printed.decode(errors='replace')}\n{MARKERS.end}\n"
    files = [FilePart(path="app.py", blob="b")]
    review = Review(snapshot=Path("/s"), files=files, profile="security", instructions="", stop=threading.Event())
    return read_review(review, Reply(answer=MARKERS.read_answer(text)))


def lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


def reply_to(preset, printed):
    reader = preset(Model(code="maker/m", agent=preset.name))
    reader.find_login = lambda: None  # the developer's own stays unread
    meter = StreamMeter(reader.model, None, reader.read_request)
    return reader._reply(Finished("exited", 0, printed, b""), msgspec.defstruct("Turn", ["timeout"])(1), meter)


def test_the_undamaged_outputs_are_read():
    assert (outcome_of(ANSWER.encode()).failure, len(outcome_of(ANSWER.encode()).reports)) == (None, 1)
    for preset, events in STREAMS.items():
        reply = reply_to(preset, lines(events))
        assert (reply.failure, reply.text, reply.usage.output_tokens) == (None, "Done", 7)


@seeded
@given(damaged(ANSWER.encode()) | altered(json.loads(ANSWER)).map(lambda answer: json.dumps(answer).encode()))
def test_a_damaged_answer_fails_its_slice_or_covers_it_and_the_server_takes_its_reports(printed):
    with suppress(Unreadable):
        outcome = outcome_of(printed)
        assert outcome.failure == "invalid_output" or outcome.reviewed == ["app.py"]
        REPORTS.validate_json(msgspec.json.encode(outcome.reports))


@pytest.mark.parametrize("preset", STREAMS)
@seeded
@given(data=st.data())
def test_a_damaged_event_stream_gives_text_and_a_usage_that_the_server_takes(preset, data):
    reply = reply_to(preset, data.draw(damaged(lines(STREAMS[preset])) | altered(STREAMS[preset]).map(lines)))
    assert isinstance(reply.text, str)
    USAGE.validate_json(msgspec.json.encode(reply.usage))
