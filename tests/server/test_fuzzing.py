"""Schemathesis against the OpenAPI document. `FUZZ_EXAMPLES` and `FUZZ_SEED` make a run deeper or different."""

import os
import re
from contextlib import suppress

import hypothesis
import pytest
import requests
import schemathesis
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.core.control import SkipTest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reporting import mail, new_report, send
from tests.support.snapshots import snapshot_of_accounts
from thespider.server import app

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5))
SEED = int(os.environ.get("FUZZ_SEED", 1))

# What creates comes first, so that the rest finds something; what deletes comes last, from the inside out.
ENDPOINTS = sorted(
    (
        endpoint
        for endpoint in app.endpoints()
        if endpoint.router.documented
        and endpoint.access.switch != "realtime"  # its reply never ends
        and not re.search("/webhooks", endpoint.path)  # the server would call the generated URLs
    ),
    key=lambda each: (
        {"POST": 0, "DELETE": 2}.get(each.method, 1),
        len(each.path) * (-1 if each.method == "DELETE" else 1),
    ),
)


class Target:
    """An instance admin with a workspace, an audited project, a report, an agent, and what they have created."""

    def __init__(self, server):
        self.server, workspace = server, server.workspace()
        self.user, project = workspace.owner, workspace.project()
        server.sql("UPDATE users SET is_admin = true")
        member = workspace.member(projects=[project])
        audit = Audit(project, snapshot(planned()))
        audit.work(lambda claim: [report(), report("Weak hash in sign_up", line=90, cwe="CWE-328")])
        self.ids = {"workspace_id": workspace.id, "workspaceId": workspace.id, "workspace": workspace.slug}
        self.ids |= {"project_id": project.id, "project_uid": project.uid, "projectId": project.uid}
        self.ids |= {"selector": project.selector, "project_ids": [project.id], "projectIds": [project.uid]}
        self.ids |= {"user_id": member.id, "userId": member.id, "campaign_id": audit.id}
        self.ids |= dict.fromkeys(("finding_id", "slice_id", "attempt_id"), 1) | {"wait": 0}
        self.ids |= {"timestamp": "2026-06-01T09:00:00Z"}
        written = new_report(self.user, workspace)
        send(self.user, written, member, sendToSelf=True).raise_for_status()
        self.ids |= {"report_id": written["id"], "version_id": written["reportContentId"], "templateId": "daily"}
        self.ids |= {"delivery_id": mail(self.user)[0]["id"], "workspaceIds": [workspace.id]}
        self.created = {}
        self.tokens = {"personal": self.user.token, "agent": self._agent_token()}
        self.schema = schemathesis.openapi.from_dict(app.openapi())
        self.http = requests.Session()
        self.http.trust_env = False

    def _agent_token(self):
        created = self.user.browser.post("/api/v1/agents", json={"type": "claude_code", "name": "Agent"})
        return created.json().get("secret")

    def headers_for(self, endpoint):
        if kinds := endpoint.access.kinds & self.tokens.keys():
            return {"Authorization": f"Bearer {self.tokens[min(kinds)]}"}
        cookie = "; ".join(f"{name}={value}" for name, value in self.user.browser.cookies.items())
        return {"Origin": self.server.url, "Cookie": cookie} if endpoint.access.kinds else {}

    def with_real_ids(self, value):
        if isinstance(value, dict):
            return {key: self.ids[key] if key in self.ids else self.with_real_ids(item) for key, item in value.items()}
        return [self.with_real_ids(item) for item in value] if isinstance(value, list) else value

    def send(self, endpoint, case, *, real_path, real_body):
        """The workspace and project in a path are always real, since nothing gets past the access rule otherwise."""
        for name in case.path_parameters or ():
            if not real_path and name not in ("workspace_id", "project_id", "project_uid"):
                continue
            known = self.ids.get(name) or self.created.get(endpoint.path.partition(f"/{{{name}}}")[0])
            case.path_parameters[name] = known or case.path_parameters[name]
        if real_body:
            case.query, case.body = self.with_real_ids(case.query), self.with_real_ids(case.body)
        request = case.as_transport_kwargs(self.server.url)
        request["headers"] = {"Content-Type": "application/json", **self.headers_for(endpoint)}
        self.http.cookies.clear()
        reply = self.http.request(**request, timeout=60, allow_redirects=False)
        if reply.status_code == 201 and reply.content and "id" in reply.json():
            self.created[endpoint.path] = reply.json()["id"]
        return reply


@pytest.fixture(scope="module")
def target(start_server):
    target = Target(start_server())
    with snapshot_of_accounts(target.server) as target.restore:
        yield target
    assert "Traceback" not in target.server.log.read_text()


def generated_cases(operation, mode):
    cases = []

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    with suppress(Unsatisfiable, SkipTest):  # some operations take nothing that could be invalid
        collect()
    return cases


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda endpoint: f"{endpoint.method} {endpoint.path}")
def test_no_generated_request_makes_the_server_fail(target, endpoint):
    operation = target.schema[endpoint.path][endpoint.method]
    valid, invalid = (generated_cases(operation, mode) for mode in (GenerationMode.POSITIVE, GenerationMode.NEGATIVE))
    assert valid
    for number, case in enumerate(valid + invalid):
        reply = target.send(endpoint, case, real_path=number % 3 != 2, real_body=number < len(valid))
        if endpoint.method != "GET":
            target.restore()
        sent = f"{reply.request.url} {reply.request.body!r:.2000}"
        assert reply.status_code != 500, f"{sent}\n{target.server.log.read_text()[-2000:]}"
