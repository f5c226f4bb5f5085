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

from tests.support.fuzz_target import PICTURE, PREPARATIONS, Target
from tests.support.github_app import GitHub
from tests.support.mailboxes import Mailbox
from tests.support.providers import Providers
from tests.support.snapshots import snapshot_of_accounts
from thespider.server import app

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5))
SEED = int(os.environ.get("FUZZ_SEED", 1))

# What creates comes first, so that the rest finds something; what deletes comes last, from the inside out.
ENDPOINTS = sorted(
    (each for each in app.endpoints() if each.router.documented and each.access.switch != "realtime"),  # never ends
    key=lambda each: (
        {"POST": 0, "DELETE": 2}.get(each.method, 1),
        len(each.path) * (-1 if each.method == "DELETE" else 1),
    ),
)
# These need a server with no account, or a local one.
ONLY_REFUSED = {"POST /api/auth/sign-up/email", "POST /v1/local-account", "POST /v1/local-account/sign-in-link"}


def name_of(endpoint):
    return f"{endpoint.method} {endpoint.path}"


def with_real(values, given):
    if isinstance(given, dict):
        return {key: values[key] if key in values else with_real(values, item) for key, item in given.items()}
    return [with_real(values, item) for item in given] if isinstance(given, list) else given


class Sender:
    def __init__(self, target):
        self.target, self.created, self.sent = target, {}, 0
        self.http = requests.Session()
        self.http.trust_env = False

    def credential_for(self, endpoint):
        """Where both are taken, a session and a token in turn."""
        self.sent += 1
        if "session" in endpoint.access.kinds and (self.sent % 2 or "personal" not in endpoint.access.kinds):
            cookie = "; ".join(f"{name}={value}" for name, value in self.target.user.browser.cookies.items())
            return {"Origin": self.target.server.url, "Cookie": cookie}
        client = self.target.agent.api if "agent" in endpoint.access.kinds else self.target.api
        return {"Authorization": client.headers["Authorization"]} if endpoint.access.kinds else {}

    def make_real(self, endpoint, case, *, path, body):
        """The workspace and project in a path are always real, since nothing gets past the access rule otherwise."""
        prepare = next((way for pattern, way in PREPARATIONS.items() if re.search(pattern, name_of(endpoint))), None)
        prepared = prepare(self.target) if prepare and path and body else {}
        values = self.target.ids | prepared
        for name in case.path_parameters or ():
            if path or name in ("workspace_id", "project_id", "project_uid"):
                known = values.get(name) or self.created.get(endpoint.path.partition(f"/{{{name}}}")[0])
                case.path_parameters[name] = known or case.path_parameters[name]
        if body:
            case.query, case.body = with_real(values, case.query), with_real(values, case.body)
            if "add" in prepared:
                case.body |= prepared["add"]
        if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):  # a webhook: the server will call it
            case.body["url"] = f"{self.target.server.url}/nowhere"

    def send(self, endpoint, case):
        request = case.as_transport_kwargs(self.target.server.url)
        request["headers"] = {"Content-Type": "application/json"}
        if re.search("(POST|PUT) .*/(avatar|logo)$", name_of(endpoint)):
            request |= {"data": PICTURE["content"], "headers": PICTURE["headers"]}
        request["headers"] = request["headers"] | self.credential_for(endpoint)
        self.http.cookies.clear()
        reply = self.http.request(**request, timeout=60, allow_redirects=False)
        if reply.status_code == 201 and reply.content and "id" in reply.json():
            self.created[endpoint.path] = reply.json()["id"]
        return reply


@pytest.fixture
def target(start_server):
    with Mailbox() as mailbox, Providers() as providers, GitHub() as github:
        own = {"THESPIDER_SMTP_URL": f"smtp+plain://127.0.0.1:{mailbox.port}", "THESPIDER_WEBHOOK_ALLOW": "127.0.0.1"}
        yield Target(start_server(**own, **providers.variables, **github.variables), mailbox, github)
        providers.shutdown()
        github.shutdown()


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


def test_generated_requests_reach_every_operation_and_make_none_fail(target):
    schema, sender, reached = schemathesis.openapi.from_dict(app.openapi()), Sender(target), set()
    with snapshot_of_accounts(target.server) as restore:
        for endpoint in ENDPOINTS:
            operation = schema[endpoint.path][endpoint.method]
            valid = generated_cases(operation, GenerationMode.POSITIVE)
            for number, case in enumerate(valid + generated_cases(operation, GenerationMode.NEGATIVE)):
                sender.make_real(endpoint, case, path=number % 3 != 2, body=number < len(valid))
                reply = sender.send(endpoint, case)
                if endpoint.method != "GET":
                    restore()
                sent = f"{name_of(endpoint)}: {reply.request.url} {reply.request.body!r:.2000}"
                assert reply.status_code != 500, f"{sent}\n{target.server.log.read_text()[-2000:]}"
                if reply.status_code < 400:
                    reached.add(name_of(endpoint))
    assert "Traceback" not in target.server.log.read_text()
    assert set(map(name_of, ENDPOINTS)) - reached == ONLY_REFUSED
