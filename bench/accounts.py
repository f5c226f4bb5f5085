"""Sign-in, and the account and workspace routes and pages, with 2,000 members and 2,000 projects."""

from concurrent.futures import ThreadPoolExecutor

from bench.harness import Floor
from tests.support.browsers import PASSWORD, with_password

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
