"""The ledger's routes, tools and pages, with 100,000 work entries and 20,000 agent entries."""

import itertools
import json
from functools import partial

from bench.harness import Floor
from bench.project import finished
from bench.shapes import scanned, upload
from tests.support.ledger import Agent, event, work
from tests.support.reporting import JUNE, draft

# Two years of twenty people on ten projects, which makes about 4,100 entries a month.
FILL = """
SELECT setseed(0);
INSERT INTO work_entries (workspace_id, project_uid, user_id, entry_date, duration_minutes, description, note, tags,
                          source)
SELECT '{workspace}', (ARRAY{projects})[1 + floor(random() * 10)], (ARRAY{users})[1 + floor(random() * 20)],
       date '2025-01-01' + floor(random() * 730)::int, 15 + n % 200, 'Reviewed the change to module ' || md5(n::text),
       CASE WHEN n % 3 = 0 THEN repeat('A note on what is left. ', 5) END,
       ARRAY['tag' || n % 12, 'review', 'ticket' || n % 500], 'api'
FROM generate_series(1, 100000) n;
INSERT INTO agent_entries (workspace_id, project_uid, user_id, agent_id, session_id, duration_minutes, active_minutes,
                           event_count, total_tokens, input_tokens, output_tokens, model, context, started_at, ended_at)
SELECT '{workspace}', (ARRAY{projects})[1 + n % 10], '{owner}', '{agent}', 'old-' || n, 30, 20, 50, 3000, 2000, 1000,
       'claude-sonnet-4-5', '{{"models": ["claude-sonnet-4-5"], "branches": ["main"]}}', at, at + interval '30 minutes'
FROM generate_series(1, 20000) n, LATERAL (SELECT timestamptz '2025-01-01Z' + n * interval '52 minutes' AS at) _;
"""


def measure(bench):
    workspace = bench.server.workspace()
    owner, projects = workspace.owner, [workspace.project(f"Project {number}") for number in range(10)]
    users = [owner, *(workspace.member(projects=projects[:5]) for _ in range(19))]
    agent, ids = (
        Agent(owner, workspace),
        {"projects": [one.uid for one in projects], "users": [one.id for one in users]},
    )
    bench.server.sql(FILL.format(workspace=workspace.id, owner=owner.id, agent=agent.id, **ids))
    bench.server.sql("VACUUM ANALYZE work_entries, agent_entries")
    _reading(bench, workspace, users[1])
    monthly = _reports(bench, workspace, users, projects[0])
    _pages(bench, workspace, users[1], monthly)
    _tools(bench, workspace, projects[0])
    _live(bench, projects[0])
    _writing(bench, projects[0], agent.api.headers["authorization"].removeprefix("Bearer "))


def _reading(bench, workspace, member):
    def get(label, path, query="", user=workspace.owner, **options):
        bench.get(label, user, f"/api/v1/{path}?workspaceId={workspace.id}{query}", **options)

    page, total = "SELECT * FROM work_entries LIMIT 50", "SELECT sum(duration_minutes) FROM work_entries"
    get("List 50 entries", "work-entries", sql=page, target=3)
    get("List 50, as a member of half the projects", "work-entries", user=member, sql=page)
    for label, tag in (("every entry", "review"), ("one in 12", "tag7"), ("one in 500", "ticket7"), ("none", "none")):
        get(f"List 50 by a tag that {label} has", "work-entries", f"&tag={tag}", sql=page)
    get("Stats, all time", "work-entries/stats", sql=total, target=50)
    get("Stats, as a member of half the projects", "work-entries/stats", user=member, sql=total)
    get("Tags", "work-entries/tags", sql=total)
    get("List 50 agent entries", "agent-entries", sql="SELECT * FROM agent_entries LIMIT 50", target=5)
    tokens = "SELECT sum(total_tokens) FROM agent_entries"
    get("Agent stats, all time", "agent-entries/stats", "&from=2025-01-01&to=2026-12-31", sql=tokens)
    nowhere = "SELECT count(*) FROM work_entries WHERE description LIKE '%nowhere%'"
    get("Search with no match", "search", "&q=nowhere", sql=nowhere, target=50)
    get("Search that matches everything", "search", "&q=review", sql=page)


def _reports(bench, workspace, users, project):
    owner, member, reports = workspace.owner, users[1], "/api/v1/reports"
    asked = draft(workspace, "monthly", userIds=[user.id for user in users])
    bench.time(
        "Monthly report",
        lambda: bench.send(owner, "POST", reports, asked),
        Floor(sql="SELECT * FROM work_entries WHERE entry_date BETWEEN '2026-06-01' AND '2026-06-30'", commit=True),
        target=330,
        note=lambda outcome, *_: f"{outcome.json['renderedMarkdown'].count('Reviewed the change'):,} entries",
    )
    monthly = bench.last.json
    bench.write("Its preview in the editor", owner, "/reports/preview", asked, browser=True)
    bench.write("A link to it", owner, f"{reports}/{monthly['id']}/shares", {})
    bench.get("The shared page", None, f"/share/{bench.last.json['token']}")
    own = bench.send(owner, "POST", reports, draft(workspace, "monthly", projectIds=[project.uid])).json
    bench.write("Send a report", owner, f"{reports}/{own['id']}/send", {"recipientUserIds": [member.id]})
    discussion = f"/api/v1/report-contents/{own['reportContentId']}"
    bench.write("Comment on it", member, f"{discussion}/comments", {"body": "Thanks. " * 50})
    bench.get("Its discussion", member, f"{discussion}/discussion")
    bench.get("Inbox", member, "/api/v1/inbox?folder=inbox")
    bench.get("Reports", owner, reports)
    bench.get("Templates", owner, "/api/v1/report-templates")
    finished(bench, project, "/imports", upload(scanned(2000)))
    bench.write("Audit report of 2,000 findings", owner, reports, draft(workspace, "audit", dateRange="last_7_days"))
    return monthly


def _pages(bench, workspace, member, monthly):
    base, page = f"/workspaces/{workspace.id}", partial(bench.get, browser=True)
    page("Page: timeline of a member of half the projects", member, f"{base}/timeline")
    page("Page: inbox", member, "/inbox")
    for label, path in {
        "timeline": f"{base}/timeline",
        "timeline by a tag that nothing has": f"{base}/timeline?tag=nowhere",
        "stats of a month": f"{base}/stats?from=2026-06-01&to=2026-06-30",
        "stats of two years": f"{base}/stats?from=2025-01-01&to=2026-12-31",
        "reports": "/reports",
        "the monthly report": f"/reports/{monthly['id']}",
        "report editor": "/reports/new",
        "search": "/search?q=review",
        "agents": "/settings/agents",
    }.items():
        page(f"Page: {label}", workspace.owner, path)


def _tools(bench, workspace, project):
    tool, place, entry = partial(bench.tool, workspace.owner), {"workspaceId": workspace.id}, work(project)

    def made():
        return json.loads(bench.last.json["result"]["content"][0]["text"])

    # The tools refuse what a model has just written, so each call writes something else.
    numbers = itertools.count(1)

    def new_entry():
        return entry | {"description": f"Review {next(numbers)}"}

    def new_batch():
        dated = {"projectId": project.uid, "durationMinutes": 30, "entryDate": "2024-01-01"}
        return place | {"entries": [dated | {"description": f"Review {next(numbers)}"}] * 100}

    def new_report():
        return place | JUNE | {"templateId": "monthly", "name": f"June {next(numbers)}"}

    tool("list_workspaces", label=", the server's first call", once=True)
    for name in ("list_workspaces", "list_report_templates", "list_reports"):
        tool(name)
    for name in ("list_projects", "list_entries", "list_agents", "list_agent_entries"):
        tool(name, place)
    tool("get_agent_stats", place | JUNE)
    tool("search", {"q": "nowhere"})
    tool("log_work", new_entry)
    tool("update_entry", {"id": made()["id"], "durationMinutes": 45})
    tool("log_work_batch", new_batch, label=", 100 entries")
    doomed = iter(bench.server.sql("SELECT id FROM work_entries WHERE entry_date = '2024-01-01'"))
    tool("delete_entry", doomed.__next__)
    for name in ("preview_report", "create_report"):
        tool(name, new_report)
    report = {"id": made()["id"]}
    tool("get_report", report)
    tool("update_report", report | {"note": "Corrected"})
    mapping = {"repoFullName": "example/payments", "projectId": project.uid}
    bench.write(
        "Map a repository", workspace.owner, f"/api/v1/workspaces/{workspace.id}/github-mappings", mapping, once=True
    )
    issue = {"remotes": ["https://github.com/example/payments"], "issueNumber": 1, "args": "30m"}
    tool("log_work_github", lambda: issue | {"issueNumber": next(numbers)})
    bench.write("Log work on an issue", workspace.owner, "/api/v1/github/log-work", issue)


def _live(bench, project):
    def hear():
        bench.send(owner, "POST", "/api/v1/work-entries", work(project))
        assert "work-entry" in next(lines)

    owner = project.workspace.owner
    bench.timed_routes.add(("GET", "/api/v1/realtime"))
    with owner.browser.stream("GET", "/api/v1/realtime") as stream:
        lines = filter(None, stream.iter_lines())
        assert next(lines) == ": connected"
        # Once, because the stream gathers the messages that follow for a quarter of a second.
        bench.time("Create an entry, until a page hears of it", hear, Floor(commit=True), once=True)


def _writing(bench, project, agent_token):
    def session(name, size):
        usage = {"input_tokens": 3, "output_tokens": 200, "cache_read_input_tokens": 40_000, "service_tier": "standard"}
        facts = {"usage": usage, "model": "claude-sonnet-4-5", "attributes": {"vcs.ref.head.name": "main"}}
        events = [event(f"{name}-{n}", f"09:{n % 60:02}:00", day="2024-06-01", **facts) for n in range(size)]
        place = {"workspaceId": project.workspace.id, "projectId": project.uid}
        return json.dumps(place | {"sessionId": name, "events": events}).encode()

    bench.write("Create an entry", project.workspace.owner, "/api/v1/work-entries", work(project), target=6)
    hook = {"type": "codex", "name": "Codex"}
    bench.write("A token for the hook", project.workspace.owner, "/v1/hooks/laptop", hook, method="PUT")
    sessions = itertools.cycle([session(f"s{n}", 50) for n in range(50)])
    bench.write("Ingest 50 events", agent_token, "/api/v1/agent-events", sessions.__next__, target=12)
    bench.write("Resend 5,000 events", agent_token, "/api/v1/agent-events", session("long", 5000))
