"""Sign-in, and the account and workspace routes and pages, with 2,000 members and 2,000 projects."""

import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

from bench.harness import Bench, Floor
from tests.support.browsers import PASSWORD, with_password
from tests.support.github_app import INSTALLATION, GitHub, deliver, installation_event
from tests.support.ledger import ok
from tests.support.servers import Server

FILL = """
WITH added AS (INSERT INTO users (name, email) SELECT 'Member', n || '@example.com' FROM generate_series(1, 2000) n
               RETURNING id)
INSERT INTO members SELECT '{workspace}', id, 'member' FROM added;
INSERT INTO projects (workspace_id, slug, name) SELECT '{workspace}', n, n FROM generate_series(1, 2000) n;
UPDATE users SET is_admin = true WHERE id = '{owner}';
ANALYZE users, members, projects"""


def measure(bench):
    workspace = bench.server.workspace()
    owner, base = with_password(workspace.owner), f"/api/v1/workspaces/{workspace.id}"
    login = (None, "POST", "/api/auth/sign-in/email", {"email": owner.email, "password": PASSWORD})
    bench.get("Me", owner, "/api/v1/me")
    bench.time("Sign in", lambda: bench.send(*login), Floor(commit=True), note=lambda *_: "the hash is slow on purpose")
    with ThreadPoolExecutor(8) as pool:
        flood = pool.map(lambda _: bench.send(*login), range(24))
        bench.get("Me, beside 8 clients that sign in", owner, "/api/v1/me")
        list(flood)
    bench.write("Ask for a login code", None, "/v1/login-requests", {"name": "bench", "scopes": ["read"]})
    bench.write("Ask for a password reset", None, "/api/auth/request-password-reset", {"email": owner.email}, once=True)
    bench.server.sql(FILL.format(workspace=workspace.id, owner=owner.id))
    members, projects = "SELECT * FROM users", "SELECT * FROM projects"
    for label, path, sql in (
        ("Members", f"{base}/members", members),
        ("Users", "/api/v1/users", members),
        ("Projects", f"{base}/projects", projects),
        ("Projects, under /v1", "/v1/projects", projects),
        ("Overview", f"/v1/workspaces/{workspace.id}/overview", projects),
        ("Page: workspace", f"/workspaces/{workspace.id}", projects),
        ("Page: its members", f"/workspaces/{workspace.id}/settings", members),
        ("Page: users", "/admin/users", members),
    ):
        bench.get(label, owner, path, browser=True, sql=sql)
    for label, path in {
        "Workspaces": "/api/v1/workspaces",
        "Tokens": "/api/v1/tokens",
        "Agents": "/api/v1/agents",
        "Invitations": "/api/v1/invitations",
        "Audit log": "/api/v1/audit-log",
        "Webhooks": f"{base}/webhooks",
        "Linked accounts": "/api/auth/list-accounts",
        "Ways to sign in": "/api/v1/instance/auth-providers",
        "The GitHub App": "/api/v1/instance/github",
        "Page: account": "/settings/account",
    }.items():
        bench.get(label, owner, path, browser=True)
    bench.get("Page: sign in", None, "/login")
    style = bench.last.output.partition(b'"/static/')[2].partition(b'"')[0].decode()
    bench.get("A static file", None, f"/static/{style}")
    _development_server(bench)


def _development_server(bench):
    """One that captures mail and has a GitHub App, on a database of its own. GitHub is the tests' mock."""
    bench.database.execute("CREATE DATABASE development")
    (folder := bench.folder / "development").mkdir()
    database_url = bench.server.database_url.replace("@/postgres", "@/development")
    with GitHub() as github:
        server = Server(database_url, folder, THESPIDER_SMTP_URL="capture", **github.variables).start()
        try:
            beside = Bench(bench.tables, bench.folder, server, bench.database, bench.bare_url)
            beside.timed_routes = bench.timed_routes
            admin = server.user("Admin", admin=True)
            _local_account(beside, json.loads((folder / "home/server/server.json").read_text())["key"])
            _mail(beside, admin)
            _github_app(beside, admin, github)
        finally:
            server.stop()
            github.shutdown()


def _local_account(bench, key):
    bench.write("Open the local account", None, "/v1/local-account", {"key": key, "name": "Owner"})
    bench.write("A link that signs it in", None, "/v1/local-account/sign-in-link", {"key": key})


def _mail(bench, admin):
    ok(admin.api.patch("/api/v1/instance/email", json={"emailEnabled": True, "emailFromAddress": "audit@example.com"}))
    invitees = ({"email": f"{number}@example.com"} for number in itertools.count())
    bench.write("Invite someone", admin, "/api/v1/invitations", invitees.__next__)
    bench.get("Captured mail", None, "/api/dev/mail")


def _github_app(bench, admin, github):
    def comment():
        github.posted.clear()
        written = {"id": next(numbers), "body": "@spantail 1h", "user": account, "author_association": "MEMBER"}
        event = {"action": "created", "comment": written | {"created_at": "2026-06-01T09:00:00Z"}}
        event |= {"issue": {"number": 1}, "repository": repository, "installation": {"id": INSTALLATION}}
        ok(deliver(bench.server, "issue_comment", event), 202)
        deadline = time.monotonic() + 10
        while len(github.posted) < 2:  # the reply and the reaction
            assert time.monotonic() < deadline, github.posted
            time.sleep(0.001)

    github.register(admin)
    ok(deliver(bench.server, "installation", installation_event("created")), 204)
    project, repository, numbers = bench.server.workspace().project(), github.repository(), itertools.count(1)
    mapping = {"repoFullName": repository["full_name"], "projectId": project.uid}
    ok(admin.api.post(f"/api/v1/workspaces/{project.workspace.id}/github-mappings", json=mapping), 201)
    account, stored = {"id": 1, "login": "admin"}, Floor(commit=True)
    bench.time("Connect a GitHub account", lambda: github.connect(admin, account), stored)
    bench.time("An issue comment, until it is answered", comment, stored)
    issue = {"remotes": [f"{github.url}/{repository['full_name']}"], "issueNumber": 1, "args": "30m"}
    github.issues[f"{repository['full_name'].lower()}/issues/1"] = {"number": 1, "title": "Refund twice"}
    bench.write("Log work on an issue, with the App", admin, "/api/v1/github/log-work", issue)
    bench.timed_routes |= {("GET", "/api/github/connect"), ("POST", "/api/github/webhook")}
