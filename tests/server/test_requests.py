import pytest


def test_health_needs_no_credential_and_names_the_version(server):
    reply = server.anonymous.get("/api/health")
    assert reply.json() == {"status": "ok"}
    assert reply.headers["content-type"] == "application/json; charset=utf-8"
    assert reply.headers["x-spantail-version"]


@pytest.mark.slow
def test_the_openapi_document_describes_the_routes(server):
    assert "get" in server.anonymous.get("/openapi.json").json()["paths"]["/v1/projects/{project_id}"]


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/v1/nothing"), ("GET", "/v1/projects/"), ("PUT", "/v1/projects")]
)
def test_an_unknown_path_or_method_is_not_found(workspace, method, path):
    reply = workspace.owner.api.request(method, path)
    assert (reply.status_code, reply.json()["error"]["code"]) == (404, "not_found")


def test_repeated_slashes_count_as_one(project):
    assert project.api.get(f"/v1//projects///{project.id}").json()["id"] == project.id


@pytest.mark.parametrize("header", ["Bearer spantail_pat_unknown", "Basic abc", "Bearer"])
def test_a_bad_token_is_refused(server, header):
    reply = server.anonymous.get("/v1/projects", headers={"Authorization": header})
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "invalid_token")


def test_only_a_digest_of_a_token_is_stored(workspace):
    stored = workspace.server.sql("SELECT t::text FROM tokens t WHERE user_id = %s", workspace.owner.id)
    assert stored
    assert workspace.owner.token[-20:] not in str(stored)


def test_an_expired_token_is_refused(workspace):
    workspace.server.sql("UPDATE tokens SET expires_at = now() WHERE user_id = %s", workspace.owner.id)
    assert workspace.owner.api.get("/v1/projects").status_code == 401


def test_a_project_is_hidden_from_strangers_and_from_members_outside_it(server, project):
    for outsider in (server.workspace().owner, project.workspace.member()):
        reply = outsider.api.get(project.path)
        assert (reply.status_code, reply.json()["error"]["code"]) == (404, "project_not_found")
    assert project.workspace.member(projects=[project]).api.get(project.path).status_code == 200


def test_a_project_id_must_be_an_integer(project):
    assert project.api.get("/v1/projects/abc").json()["error"]["code"] == "invalid_project_id"
    assert project.api.get(f"/v1/projects/{10**30}").status_code == 404


def test_two_folders_of_one_name_are_two_projects(workspace):
    assert [workspace.project("Café API").slug for _ in range(2)] == ["cafe-api", "cafe-api-2"]


def test_a_nul_or_lone_surrogate_in_a_body_loses_nothing_else(workspace):
    reply = workspace.owner.api.post("/v1/projects", content=rb'{"name": "a\u0000b\ud800c\ud83d\ude00"}')
    assert reply.json()["name"] == "a\ufffdb\ufffdc\U0001f600"


@pytest.mark.parametrize(
    ("body", "cause"), [(b"{", "not JSON"), (b"[" * 100_000, "not JSON"), (b"{}", "name: Field required")]
)
def test_a_bad_body_is_refused_with_its_cause(workspace, body, cause):
    reply = workspace.owner.api.post("/v1/projects", content=body)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]["message"]


def test_a_body_past_the_limit_is_refused(workspace):
    assert workspace.owner.api.post("/v1/projects", content=b" " * (2 << 20)).status_code == 413


def test_a_foreign_host_name_is_refused(workspace):
    assert workspace.owner.api.get("/v1/projects", headers={"Host": "rebound.example"}).status_code == 403


@pytest.mark.parametrize("headers", [{"Origin": "https://other.example"}, {"Sec-Fetch-Site": "same-site"}])
def test_another_site_cannot_use_a_cookie(workspace, headers):
    browser = workspace.owner.browser
    assert browser.post("/v1/projects", json={"name": "x"}, headers=headers).status_code == 403
    assert browser.post("/v1/projects", json={"name": "x"}).status_code == 201


def test_the_openapi_document_gives_a_number_s_bounds_as_json_schema_does(server):
    entry = server.anonymous.get("/openapi.json").json()["components"]["schemas"]["NewEntry"]
    assert entry["properties"]["durationMinutes"].items() >= {"minimum": 1, "maximum": 525_600}.items()
