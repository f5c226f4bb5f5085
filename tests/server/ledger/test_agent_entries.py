import pytest

from tests.support.ledger import Agent, event, ok

ENTRIES = "/api/v1/agent-entries"


def listed(user, workspace, path="", **query):
    return ok(user.api.get(ENTRIES + path, params={"workspaceId": workspace.id} | query))


def sessions(entries):
    return [entry["sessionId"] for entry in entries]


def test_the_list_is_by_last_activity_and_hides_what_has_no_project_of_ones_own(server, workspace, project):
    agent, member = Agent(workspace.owner, workspace), workspace.member(projects=[project])
    ok(agent.summary(sessionId="long", startedAt="2026-06-01T08:00Z", endedAt="2026-06-01T12:00Z"))
    ok(agent.summary(sessionId="shared", startedAt="2026-06-01T09:00Z", projectId=project.uid))
    ok(Agent(member, workspace).summary(sessionId="own", startedAt="2026-06-01T10:00Z"))
    assert sessions(listed(workspace.owner, workspace)) == ["long", "own", "shared"]
    assert sessions(listed(workspace.owner, workspace, agentId=agent.id, limit=1, offset=1)) == ["shared"]
    assert sessions(listed(member, workspace)) == ["own", "shared"]
    assert server.user().api.get(ENTRIES, params={"workspaceId": workspace.id}).status_code == 404
    assert agent.api.get(ENTRIES, params={"workspaceId": workspace.id}).status_code == 403


@pytest.mark.parametrize(
    ("zone", "day", "before", "first", "last", "after"),
    [
        ("Asia/Calcutta", "2026-06-01", "05-31T18:29:59.999", "05-31T18:30", "06-01T18:29:59.999", "06-01T18:30"),
        ("America/New_York", "2026-03-08", "03-08T04:59", "03-08T05:00", "03-09T03:59", "03-09T04:00"),  # 23 hours
        ("America/New_York", "2026-11-01", "11-01T03:59", "11-01T04:00", "11-02T04:59", "11-02T05:00"),  # 25 hours
        ("America/Havana", "2026-03-08", "03-08T04:59", "03-08T05:00", "03-09T03:59", "03-09T04:00"),  # no midnight
    ],
)
def test_days_begin_and_end_where_the_reader_is(workspace, zone, day, before, first, last, after):
    reader = workspace.member(timezone=zone)
    agent = Agent(reader, workspace)
    for instant in (before, first, last, after):
        assert ok(agent.summary(sessionId=instant, startedAt=f"2026-{instant}Z"))["entryDate"] == f"2026-{instant[:5]}"
    found = listed(reader, workspace, **{"from": day, "to": day})
    assert [(entry["sessionId"], entry["entryDate"]) for entry in found] == [(last, day), (first, day)]
    days = listed(reader, workspace, "/stats", **{"from": "0001-01-01", "to": "9999-12-31"})["byDate"]
    assert ([each["count"] for each in days], days[1]["date"]) == ([1, 2, 1], day)


def test_stats_count_active_minutes_and_put_most_tokens_first(workspace):
    owner = workspace.owner
    small, large = Agent(owner, workspace), Agent(owner, workspace)
    ok(small.events(event("a", "09:00:00", costUsd=0.5), event("b", "09:02:00"), event("c", "11:00:00")))
    ok(large.summary(startedAt="2026-06-03T09:00Z", usage={"totalTokens": 100, "costUsd": 1}))
    first = {"minutes": 2, "tokens": 45, "costUsd": 0.5, "costIsPartial": True, "count": 1}
    second = {"minutes": 10, "tokens": 100, "costUsd": 1, "costIsPartial": False, "count": 1}
    assert listed(owner, workspace, "/stats", **{"from": "2026-06-01", "to": "2026-06-03"}) == {
        "totalMinutes": 12,
        "totalTokens": 145,
        "totalInputTokens": 30,
        "totalOutputTokens": 15,
        "totalCostUsd": 1.5,
        "costIsPartial": True,
        "entryCount": 2,
        "byDate": [
            first | {"date": "2026-06-01", "inputTokens": 30, "outputTokens": 15},
            second | {"date": "2026-06-03", "inputTokens": 0, "outputTokens": 0},
        ],
        "byAgent": [second | {"agentId": large.id}, first | {"agentId": small.id}],
    }
    assert listed(owner, workspace, "/stats", **{"from": "2026-06-03", "to": "2026-06-01"})["entryCount"] == 0
    assert owner.api.get(f"{ENTRIES}/stats", params={"workspaceId": workspace.id}).status_code == 400


def test_deleting_takes_ones_own_entries_with_their_events_or_nothing(workspace):
    def delete(*ids):
        return workspace.owner.api.post(f"{ENTRIES}/delete", json={"workspaceId": workspace.id, "ids": ids})

    agent = Agent(workspace.owner, workspace)
    own, foreign = ok(agent.events(event("a")))["id"], ok(Agent(workspace.member(), workspace).summary())["id"]
    ok(delete(own, foreign), 404)
    assert ok(delete(own, own)) == {"count": 1}
    assert ok(agent.events(event("a"), sessionId="again"))["eventCount"] == 1
