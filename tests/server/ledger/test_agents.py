from tests.support.ledger import Agent, ok, refusal

AGENTS = "/api/v1/agents"


def test_agents_are_managed_with_a_cookie_and_listed_for_an_instance_admin(server, workspace):
    owner, agent = workspace.owner, Agent(workspace.owner, workspace)
    assert server.anonymous.get(AGENTS).status_code == 401
    assert refusal(owner.api.get(AGENTS)) == (403, "forbidden")
    assert refusal(owner.api.post(AGENTS, json={"type": "codex", "name": "x"})) == (403, "forbidden")
    assert owner.browser.get(AGENTS, params={"ownerUserId": owner.id}).status_code == 403
    admin = server.user(admin=True)
    assert [found["id"] for found in ok(admin.api.get(AGENTS, params={"ownerUserId": owner.id}))] == [agent.id]
    assert admin.browser.patch(f"{AGENTS}/{agent.id}", json={}).status_code == 404


def test_an_agent_of_any_type_gets_one_secret(workspace):
    browser, first = workspace.owner.browser, Agent(workspace.owner, workspace)
    created = ok(browser.post(AGENTS, json={"type": "gemini-cli", "name": "Gemini", "expiresInDays": 1}), 201)
    assert created.pop("secret").startswith("spantail_aat_")
    assert created["token"]["expiresAt"] > created["createdAt"]
    newest, oldest = ok(browser.get(AGENTS))
    assert (newest, oldest["id"]) == (created, first.id)
    ok(browser.post(AGENTS, json={"type": "<b>", "name": "x"}), 400)


def test_a_disabled_agent_cannot_ingest_until_it_is_enabled(workspace):
    browser, agent = workspace.owner.browser, Agent(workspace.owner, workspace)
    assert ok(browser.patch(f"{AGENTS}/{agent.id}", json={"disabled": True}))["disabledAt"]
    ok(agent.summary(), 401)
    assert ok(browser.patch(f"{AGENTS}/{agent.id}", json={"disabled": False}))["disabledAt"] is None
    ok(agent.summary())


def test_rotating_ends_the_old_secret_at_once(workspace):
    browser, agent = workspace.owner.browser, Agent(workspace.owner, workspace)
    entry = ok(agent.summary())
    assert ok(browser.get(AGENTS))[0]["token"]["lastUsedAt"]
    secret = ok(browser.post(f"{AGENTS}/{agent.id}/token/rotate"))["secret"]
    assert ok(browser.get(AGENTS))[0]["token"]["lastUsedAt"] is None
    ok(agent.summary(), 401)
    agent.api.headers["Authorization"] = f"Bearer {secret}"
    assert ok(agent.summary())["id"] == entry["id"]


def test_archiving_ends_the_token_and_keeps_the_entries(workspace):
    owner, agent, query = workspace.owner, Agent(workspace.owner, workspace), {"workspaceId": workspace.id}
    entry = ok(agent.summary())
    Agent(owner, workspace, "Idle")
    active = ok(owner.api.get("/api/v1/agent-entries/agents", params=query))
    assert active == [{"id": agent.id, "type": "claude_code", "name": "Claude"}]
    ok(owner.browser.delete(f"{AGENTS}/{agent.id}"), 204)
    ok(agent.summary(), 401)
    ok(owner.browser.delete(f"{AGENTS}/{agent.id}"), 404)
    ok(owner.browser.post(f"{AGENTS}/{agent.id}/token/rotate"), 404)
    assert [found["name"] for found in ok(owner.browser.get(AGENTS))] == ["Idle"]
    assert ok(owner.api.get("/api/v1/agent-entries/agents", params=query)) == []
    assert ok(owner.api.get("/api/v1/agent-entries", params=query)) == [entry]


def test_a_disabled_agent_can_be_enabled_again_after_its_hook_was_uninstalled(workspace):
    owner, hook = workspace.owner, {"type": "codex", "name": "Codex"}
    ok(owner.api.put("/v1/hooks/laptop", json=hook))
    [agent] = ok(owner.browser.get(AGENTS))
    disabled = ok(owner.browser.patch(f"{AGENTS}/{agent['id']}", json={"disabled": True}))
    ok(owner.api.delete("/v1/hooks/laptop"), 204)
    assert refusal(owner.api.put("/v1/hooks/laptop", json=hook)) == (409, "agent_disabled")
    assert ok(owner.browser.get(AGENTS)) == [disabled | {"token": {"lastUsedAt": None, "expiresAt": None}}]
    ok(owner.browser.post(f"{AGENTS}/{agent['id']}/token/rotate"), 409)
    ok(owner.browser.patch(f"{AGENTS}/{agent['id']}", json={"disabled": False}))
    ok(owner.api.put("/v1/hooks/laptop", json=hook))
    assert [found["id"] for found in ok(owner.browser.get(AGENTS))] == [agent["id"]]
