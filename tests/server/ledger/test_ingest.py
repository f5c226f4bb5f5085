from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.ledger import Agent, event, log, ok
from thespider.schemas.prices import list_price
from thespider.schemas.reports import Usage

SONNET = "claude-sonnet-4-5-20250929"


@pytest.fixture
def agent(workspace):
    return Agent(workspace.owner, workspace)


def minutes(entry):
    return entry["durationMinutes"], entry["activeDurationMinutes"]


def test_ingest_takes_only_an_agent_token(server, workspace):
    for path in ("agent-events", "agent-events/finalize", "agent-entries"):
        for client in (server.anonymous, workspace.owner.api, workspace.owner.browser):
            assert client.post(f"/api/v1/{path}", json={}).status_code == 401


def test_long_gaps_are_not_active_time_and_finalizing_adds_the_last_gap(agent):
    entry = ok(agent.events(event("c", "10:00:00"), event("a", "09:00:00"), event("b", "09:02:30")))
    assert minutes(entry) == (60, 3)
    assert (entry["startedAt"], entry["endedAt"]) == ("2026-06-01T09:00:00.000Z", "2026-06-01T10:00:00.000Z")
    assert minutes(ok(agent.finalize(endedAt="2026-06-01T10:05:00Z"))) == (65, 8)
    assert minutes(ok(agent.finalize(endedAt="2026-06-01T09:30:00Z"))) == (65, 8)
    assert minutes(ok(agent.events(event("d", "09:17:30")))) == (65, 23)


def test_the_entry_sums_up_every_stored_event(agent):
    usage = {
        "input_tokens": 1,
        "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 300,
        "output_tokens": None,
    }
    on_main = {"vcs.ref.head.name": "main", "vcs.repository.url.full": "x" * 201}
    ok(agent.events(event("z", "09:00:00", model="first", costUsd=0.25, attributes=on_main)))
    ok(agent.finalize(description="Fix", context={"refs": ["github:a/b#1"], "models": ["ignored"], "other": 1}))
    entry = ok(agent.events(event("a", "09:01:00", model="second", usage=usage), event("b", "09:02:00", costUsd=0.5)))
    assert entry["usage"] == {
        "totalTokens": 351,
        "inputTokens": 21,
        "outputTokens": 10,
        "cacheCreationTokens": 20,
        "cacheReadTokens": 300,
        "model": "second",
        "costUsd": 0.75,
    }
    assert entry["context"] == {"models": ["first", "second"], "branches": ["main"], "refs": ["github:a/b#1"]}
    assert (entry["eventCount"], entry["description"]) == (3, "Fix")


def test_the_first_copy_of_an_event_wins_across_sessions(agent):
    bigger = event("a", usage={"input_tokens": 999})
    first = ok(agent.events(event("a"), bigger))
    assert (first["usage"]["totalTokens"], first["context"], first["totalCostUsd"]) == (15, None, None)
    assert ok(agent.events(bigger)) == first
    ok(agent.events(event("a"), sessionId="other"), 400)
    assert ok(agent.events(event("a"), event("b"), sessionId="other"))["eventCount"] == 1


def test_overlapping_requests_of_a_session_lose_and_double_nothing(workspace, agent):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: agent.events(*(event(f"e{i}") for i in range(n, n + 10))), range(12)))
    assert len({ok(reply)["id"] for reply in replies}) == 1
    [entry] = ok(workspace.owner.api.get("/api/v1/agent-entries", params={"workspaceId": workspace.id}))
    assert (entry["eventCount"], entry["usage"]["totalTokens"]) == (21, 21 * 15)


def test_tokens_with_no_cost_are_priced_beside_the_given_cost(agent):
    short = {"input_tokens": 10, "output_tokens": 200, "cache_read_input_tokens": 150_000}
    long = short | {"cache_creation_input_tokens": 100_000}
    tokens = {"input_tokens": 10, "output_tokens": 200, "cache_read_tokens": 150_000}
    prices = [list_price(SONNET, Usage(**tokens)), list_price(SONNET, Usage(**tokens, cache_write_tokens=100_000))]
    entry = ok(agent.events(event("a", model=SONNET, usage=short), event("b", model=SONNET, usage=long)))
    assert "costUsd" not in entry["usage"]
    assert entry["totalCostUsd"] == pytest.approx(sum(prices))
    entry = ok(agent.events(event("c", model=SONNET, costUsd=2)))
    assert (entry["usage"]["costUsd"], entry["totalCostUsd"]) == (2, pytest.approx(sum(prices) + 2))
    usage = {"totalTokens": 10**6, "inputTokens": 10**6, "outputTokens": 0, "model": SONNET}
    short_prompts = 1000 * list_price(SONNET, Usage(input_tokens=1000, output_tokens=0))
    assert ok(agent.summary(sessionId="total", usage=usage))["totalCostUsd"] == pytest.approx(short_prompts)


def test_usage_is_pruned_before_its_limits_apply(agent):
    bulky = {f"list{n}": ["x" * 999] for n in range(30)} | {"nested": {"deep": {"x": "x" * 999}, "fine": None}}
    ok(agent.events(event("a", usage=bulky)))
    for fields in (
        {"usage": {f"k{n}": n for n in range(21)}},
        {"usage": {"nested": {"text": "x" * 201}}},
        {"usage": {"input_tokens": 10**30}},
        {"attributes": {"a": None}},
        {"attributes": {"a": "x" * 501}},
        {"timestamp": "2019-12-31T23:59:59Z"},
        {"timestamp": "2999-01-01T00:00:00Z"},
        {"costUsd": -1},
    ):
        assert f"events.0.{next(iter(fields))}" in ok(agent.events(event("b", **fields)), 400)["error"]["message"]


def test_ingest_checks_workspace_then_project(server, workspace, project):
    agent, other = Agent(workspace.member(), workspace), server.workspace()
    ok(agent.summary(workspaceId=""), 400)
    ok(agent.summary(projectId="  "), 400)
    ok(agent.summary(workspaceId=other.id), 403)
    ok(Agent(server.user(admin=True), workspace).summary(), 403)
    ok(agent.summary(projectId=other.project().uid), 400)
    ok(agent.summary(projectId=project.uid), 403)
    ok(agent.finalize(), 404)
    server.sql("UPDATE workspaces SET archived_at = now() WHERE id = %s", workspace.id)
    ok(agent.summary(projectId="none"), 409)


def test_a_session_follows_its_latest_request_even_out_of_a_workspace_that_was_left(server, project):
    user, second = project.workspace.member(projects=[project]), server.workspace()
    agent = Agent(user, project.workspace)
    entry = ok(agent.events(event("a"), projectId=project.uid))
    log(user, project, agentEntryIds=[entry["id"]])
    server.sql("DELETE FROM members WHERE user_id = %s", user.id)
    server.sql("INSERT INTO members VALUES (%s, %s, 'member')", second.id, user.id)
    ok(agent.finalize(workspaceId=second.id), 404)
    moved = ok(agent.events(event("b"), workspaceId=second.id))
    assert [moved[key] for key in ("id", "workspaceId", "projectId", "eventCount")] == [entry["id"], second.id, None, 2]


def test_a_summary_replaces_the_entry_and_smaller_events_leave_it(agent):
    first = ok(agent.events(event("a", model="m")))
    summary = ok(agent.summary(usage={"totalTokens": 100}, endedAt="2026-06-01T23:30Z"))
    assert (summary["id"], summary["createdAt"]) == (first["id"], first["createdAt"])
    assert [summary[key] for key in ("usage", "context", "eventCount")] == [{"totalTokens": 100}, None, None]
    assert summary["startedAt"] == summary["endedAt"]
    assert ok(agent.events(event("b"))) == summary
    assert minutes(ok(agent.finalize(endedAt="2026-06-01T23:35Z"))) == (10, None)
    ok(agent.summary(startedAt="2026-06-02T09:00Z", endedAt="2026-06-01T09:00Z"), 400)


@pytest.mark.parametrize("field", ["model", "costUsd", "attributes"])
def test_an_optional_field_of_an_event_may_not_be_null(agent, field):
    assert ok(agent.events(event("a", **{field: None})), 400)["error"]["message"].startswith(f"events.0.{field}: ")
