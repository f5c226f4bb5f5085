"""Each runner keeps to its allowance, as far as it can."""

import json
import re

import pytest

from tests.support.scripted_model import HANG, Answer, Fail, Use, read
from tests.support.scripted_model_dialects import CACHED, INPUT, OUTPUT, Response
from tests.support.scripted_model_setup import APIS
from thespider.agent.runners.registry import create_model_runner
from thespider.client.config import Model

pytestmark = pytest.mark.slow

TOKEN_USD = 1e-5
PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 10}
REQUEST_USD = (INPUT + CACHED + OUTPUT) * TOKEN_USD


def output_limit(request):
    found = re.search(r'"max_?(?:output_?|completion_)?tokens": ?(\d+)', request.body, re.IGNORECASE)
    return found and int(found[1])


@pytest.mark.parametrize("name", APIS)
def test_no_request_of_a_tool_loop_could_pass_the_allowance(bench, name):
    reply = bench.ask(bench.runner(name, Use(read("app.py")), **PRICES), "verify", allowance_usd=0.1)

    requests = bench.service.requests
    assert reply.failure == "budget" and len(requests) > 3
    assert reply.usage.cost_usd == pytest.approx(len(requests) * REQUEST_USD)
    for earlier, request in enumerate(requests):
        assert earlier * REQUEST_USD + (INPUT + output_limit(request)) * TOKEN_USD <= 0.1


@pytest.mark.parametrize("name", APIS)
def test_a_model_is_told_to_answer_before_the_allowance_runs_out(bench, name):
    def obey(request):
        return Answer({"summary": "done"}) if "Give your answer now" in request.body else Use(read("app.py"))

    reply = bench.ask(bench.runner(name, obey, **PRICES), "verify", allowance_usd=0.25)
    assert reply.answer == {"summary": "done"} and len(bench.service.requests) > 3


def test_a_prompt_that_costs_too_much_is_not_sent(bench):
    reply = bench.ask(bench.runner("api-openai", Answer({}), **PRICES), "verify", allowance_usd=0.01)
    assert (reply.failure, reply.usage.cost_usd, bench.service.requests) == ("budget", 0, [])


def test_a_model_without_a_price_is_held_to_the_assumed_one(bench):
    reply = bench.ask(bench.runner("api-compatible", Use(read("app.py"))), "verify", allowance_usd=0.05)
    assert (reply.failure, reply.usage.cost_usd) == ("budget", None)
    assert 0.02 < reply.charge_usd <= 0.05


@pytest.mark.parametrize(("allowance_usd", "requests"), [(0.025, 1), (0.1, 2)])
def test_a_repair_comes_out_of_the_same_allowance(bench, allowance_usd, requests):
    runner = bench.runner("api-openai", Answer("{broken"), Answer({}), **PRICES)
    bench.ask(runner, "verify", allowance_usd=allowance_usd)
    assert len(bench.service.requests) == requests


@pytest.mark.parametrize("name", APIS)
def test_an_answer_that_the_allowance_cuts_short_fails_as_budget(bench, name):
    runner = bench.runner(name, Answer({"summary": "long"}, cut_short=True), **PRICES)
    assert bench.ask(runner, "verify", allowance_usd=0.1).failure == "budget"
    assert bench.ask(runner, "verify", allowance_usd=10).failure == "invalid_output"


def test_an_ample_allowance_sets_no_limit_and_one_above_the_model_s_own_is_dropped(bench, monkeypatch):
    complaint = {"error": {"message": "max_tokens is too large"}}
    monkeypatch.setattr("tests.support.scripted_model.error", lambda *_: ({}, complaint))
    runner = bench.runner("api-compatible", lambda sent: Fail(400) if output_limit(sent) else Response("{}"), **PRICES)
    assert bench.ask(runner, "verify", allowance_usd=10).answer == {}
    assert bench.ask(runner, "verify", allowance_usd=0.5).answer == {}
    assert [bool(output_limit(request)) for request in bench.service.requests] == [False, True, False]


def test_a_request_that_times_out_counts_at_its_worst(bench):
    runner = bench.runner("api-openai", HANG, timeout_seconds=2, **PRICES)
    bench.ask(bench.runner("api-openai", Answer({})), "verify")  # so that no import takes the two seconds
    bench.service.steps = [HANG]
    reply = bench.ask(runner, "verify", allowance_usd=0.1)
    assert (reply.failure, reply.usage.cost_usd) == ("timeout", None)
    assert 0.099 < reply.charge_usd <= 0.1 + 1e-9


def stand_in(bench, monkeypatch, agent, script, **settings):
    monkeypatch.setenv("THESPIDER_SANDBOX", "off")
    bench.install()
    bench.stand_in(agent, script)
    return create_model_runner(Model(code="anthropic/claude-sonnet-5", agent=agent, **settings))


def test_claude_code_is_given_a_limit_below_the_allowance(bench, monkeypatch):
    stopped = {"type": "result", "subtype": "error_max_budget_usd", "is_error": True, "errors": ["Reached the budget"]}
    runner = stand_in(bench, monkeypatch, "claude", f"echo \"$@\" >&2; echo '{json.dumps(stopped)}'; exit 1")
    reply = bench.ask(runner, "verify", allowance_usd=1)
    assert (reply.failure, reply.final) == ("budget", False) and "$1.00" in reply.message
    assert 0.5 <= float(re.search(r"--max-budget-usd (\S+)", reply.raw_output)[1]) < 1


def claude_event(number):
    usage = {"input_tokens": 9000, "output_tokens": 1000}
    content = [{"type": "tool_use", "name": "Read", "input": {}}]
    return {"type": "assistant", "message": {"id": f"msg_{number}", "usage": usage, "content": content}}


def opencode_event(number):
    tokens = {"input": 9000, "output": 1000, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    return {"type": "step_finish", "part": {"id": f"prt_{number}", "reason": "tool-calls", "tokens": tokens, "cost": 0}}


@pytest.mark.parametrize(("agent", "event"), [("claude", claude_event), ("opencode", opencode_event)])
def test_an_agent_is_ended_by_the_usage_that_it_prints(bench, monkeypatch, agent, event):
    ten_cents_each = [json.dumps(event(number)) for number in (1, 1, 2, 3)]  # one request can have several events
    script = "".join(f"echo '{line}'\n" for line in ten_cents_each)
    runner = stand_in(
        bench, monkeypatch, agent, f'{script}[ -e "$HOLD" ] && exec /bin/sleep 600', env=("HOLD",), **PRICES
    )
    assert bench.ask(runner, "verify", allowance_usd=0.55).failure != "budget"
    monkeypatch.setenv("HOLD", str(bench.folder))
    reply = bench.ask(runner, "verify", allowance_usd=0.45)
    assert (reply.failure, reply.usage.cost_usd, reply.charge_usd) == ("budget", None, pytest.approx(0.4))


def test_a_command_is_told_its_allowance(bench):
    line = 'printf "%s\\n{\\"summary\\": $THESPIDER_ALLOWANCE_USD}\\n%s\\n" $THESPIDER_BEGIN $THESPIDER_END'
    runner = create_model_runner(Model(code="acme/own", agent="command", command=line))
    assert bench.ask(runner, "verify", allowance_usd=1.5).answer == {"summary": 1.5}
