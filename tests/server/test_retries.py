"""A request that is sent again with its `Idempotency-Key` is performed once."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.ledger import ENTRIES, Agent, log, ok, refusal, work

KEY = {"Idempotency-Key": "0123456789abcdef"}


def post_once(project, **fields):
    return project.api.post(ENTRIES, params={"allowDouble": False}, json=work(project, **fields))


def count(project):
    return len(ok(project.api.get(ENTRIES, params={"workspaceId": project.workspace.id})))


def test_the_reply_is_repeated_and_another_request_is_refused(project):
    first = ok(project.api.post(ENTRIES, json=work(project), headers=KEY), 201)
    assert ok(project.api.post(ENTRIES, json=work(project), headers=KEY), 201) == first
    other = project.api.post(ENTRIES, json=work(project, durationMinutes=5), headers=KEY)
    assert refusal(other) == (409, "idempotency_key_reused")
    assert count(project) == 1
    for _ in range(2):
        ok(project.api.delete(f"{ENTRIES}/{first['id']}", headers={"Idempotency-Key": "fedcba9876543210"}), 204)


def test_a_refusal_does_not_use_the_key_up(project):
    ok(project.api.post(ENTRIES, json=work(project, durationMinutes=0), headers=KEY), 400)
    ok(project.api.post(ENTRIES, json=work(project), headers={"Idempotency-Key": "short"}), 400)
    ok(project.api.post(ENTRIES, json=work(project), headers=KEY), 201)


def test_requests_at_once_add_one_entry(project):
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: project.api.post(ENTRIES, json=work(project), headers=KEY), range(8)))
    assert {reply.status_code for reply in replies} <= {201, 503}
    assert count(project) == 1


def test_a_key_is_its_users_own_and_a_secret_is_not_stored_readably(server):
    body = {"name": "Laptop", "scopes": ["read"]}
    users = server.user(), server.user()
    secrets = {ok(user.browser.post("/api/v1/tokens", json=body, headers=KEY), 201)["token"] for user in users}
    assert len(secrets) == 2
    stored = b"".join(kept["sealed"] for kept in server.sql("SELECT sealed FROM kept_replies"))
    assert stored
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_the_same_entry_for_the_same_session_is_refused_until_the_session_goes_on(workspace, project):
    agent = Agent(workspace.owner, workspace)
    session = ok(agent.summary(projectId=project.uid))
    log(workspace.owner, project, sessionId="s")
    for link in ({"sessionId": "s"}, {"agentEntryIds": [session["id"]]}):
        assert refusal(post_once(project, **link)) == (409, "conflict")
    ok(post_once(project, sessionId="s", description="Another part of it"), 201)
    ok(agent.summary(projectId=project.uid, durationMinutes=40))
    ok(post_once(project, sessionId="s"), 201)
    assert count(project) == 3


def test_spantails_clients_may_log_the_same_work_and_sessions_twice(workspace, project):
    session = ok(Agent(workspace.owner, workspace).summary(projectId=project.uid))
    for _ in range(2):
        ok(workspace.owner.browser.post(ENTRIES, json=work(project, agentEntryIds=[session["id"]])), 201)
        for client in ("cli", "mcp"):
            ok(project.api.post(ENTRIES, json=work(project, sessionId="s"), headers={"X-Spantail-Client": client}), 201)
    assert count(project) == 6


def test_a_link_from_before_minutes_were_kept_counts_as_all_logged(server, workspace, project):
    session = ok(Agent(workspace.owner, workspace).summary(projectId=project.uid))
    entry = log(workspace.owner, project, sessionId="s")
    server.sql("UPDATE entry_links SET session_minutes = NULL WHERE work_entry_id = %s", entry["id"])
    again = post_once(project, agentEntryIds=[session["id"]], description="In other words")
    assert refusal(again) == (409, "conflict")
