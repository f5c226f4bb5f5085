"""What the ledger's pages hold, without a browser."""

import html
import re

import pytest

from tests.support.audits import Audit, planned, snapshot
from tests.support.ledger import ENTRIES, Agent, log, ok
from tests.support.reporting import draft, mail, new_report, send


def shown(user, path, **query):
    reply = user.browser.get(path, params=query or None)
    assert reply.status_code == 200, reply.text
    return reply.text


def rows_of(text):
    return re.findall(r'<a id="((?:entry|session|audit)-[^"]+)"', text)


def test_paging_the_timeline_shows_every_entry_and_session_once_newest_first(workspace, project):
    agent, dated = Agent(workspace.owner, workspace), {}
    items = [
        {"projectId": project.uid, "externalId": f"{project.id}.{number}", "entryDate": f"2026-06-{number % 9 + 1:02}"}
        | {"durationMinutes": 10, "description": "Review"}
        for number in range(90)
    ]
    ok(project.api.post(f"{ENTRIES}/batch", json={"workspaceId": workspace.id, "entries": items}), 201)
    dated |= {f"entry-{item['externalId']}": item["entryDate"] for item in items}
    for day in range(1, 16):
        session = ok(agent.summary(sessionId=str(day), startedAt=f"2026-06-{day:02}T09:00:00Z"))
        dated[f"session-{session['id']}"] = session["entryDate"]
    seen, path = [], f"/workspaces/{workspace.id}/timeline"
    for _ in range(3):
        text = shown(workspace.owner, path)
        seen += rows_of(text)
        assert set(re.findall(r"<small>(.*?) logged", text)) == {"1h 40m"}  # also of a day that the page cuts
        path = "".join(map(html.unescape, re.findall(r'href="([^"]+)">Older', text)))
    assert not path and sorted(seen) == sorted(dated)
    assert [dated[row] for row in seen] == sorted(dated.values(), reverse=True)


def test_filters_narrow_the_timeline_and_an_audit_is_one_row(workspace, project):
    other, member = workspace.project("Other"), workspace.member(projects=[project])
    own = f"entry-{log(workspace.owner, other, tags=['ops'], entryDate='2026-06-01')['id']}"
    theirs = f"entry-{log(member, project)['id']}"
    agent = Agent(member, workspace)
    session = f"session-{ok(agent.summary(projectId=project.uid))['id']}"
    audit = Audit(project, snapshot(planned("a"), planned("b")))
    audit.work(lambda claim: [])

    def rows(**query):
        return set(rows_of(shown(workspace.owner, f"/workspaces/{workspace.id}/timeline", **query)))

    assert rows() == {own, theirs, session, f"audit-{audit.id}"}
    assert rows(kind="people") == {own, theirs}
    assert rows(kind="agents") == {session, f"audit-{audit.id}"}
    assert rows(person=member.id) == {theirs, session}
    assert rows(agent=agent.id) == {session}
    assert rows(project=other.uid) == rows(tag="ops") == rows(to="2026-06-01") == {own}
    assert rows(period="last_7_days") == rows() - {own}
    assert len(rows(campaign=audit.id) - rows()) == 2


@pytest.mark.slow
def test_no_page_shows_what_the_api_hides(workspace, project):
    owner, outsider = workspace.owner, workspace.member()
    entry = log(owner, project, description="Hidden work")
    session = ok(Agent(owner, workspace, "Hidden agent").summary(projectId=project.uid))
    report = new_report(owner, workspace, name="Hidden report")
    ok(send(owner, report, sendToSelf=True), 201)
    base = f"/workspaces/{workspace.id}"
    paths = [f"{base}/timeline?entry={entry['id']}", f"{base}/timeline?session={session['id']}", f"{base}/stats"]
    paths += ["/search?q=hidden", "/search/suggestions?q=hidden", f"/inbox?message={mail(owner)[0]['id']}", "/reports"]
    for path in paths:
        assert "Hidden" in shown(owner, path) and "Hidden" not in shown(outsider, path), path
    for ending in ("", "/edit"):
        assert outsider.browser.get(f"/reports/{report['id']}{ending}").status_code == 404


def test_stats_sum_long_periods_by_week_and_refuse_endless_ones(workspace, project):
    for day in ("2026-01-01", "2026-01-07", "2026-01-08"):
        log(workspace.owner, project, entryDate=day, durationMinutes=90)
    path = f"/workspaces/{workspace.id}/stats"
    text = shown(workspace.owner, f"{path}?from=2026-01-01&to=2026-06-30")
    assert "Jan 1: 3h people" in text and "Jan 8: 1.5h people" in text and "4h 30m" in text
    for days in ("from=2026-01-02&to=2026-01-01", "from=0001-01-01", "from=soon"):
        assert workspace.owner.browser.get(f"{path}?{days}").status_code == 400
    for days in ("to=0001-01-01", "from=9999-12-01&to=9999-12-31"):
        assert "No work in this period" in shown(workspace.owner, f"{path}?{days}")


def test_a_report_is_fitted_to_the_pages_policy(workspace):
    note = '![a <b>](https://remote.example/a.png) [x](/y "<img src=")\n\n| n |\n| --: |\n| 1 |\n\n- [x] done'
    content = ok(workspace.owner.browser.post("/reports/preview", json=draft(workspace, note=note)))["content"]
    assert "<em>[a &lt;b" in content and '<td data-align="right">' in content and 'aria-label="Done"' in content
    assert "remote.example" not in content and "style=" not in content and "templateId" not in content


def test_pages_hold_for_a_user_with_no_workspace(server):
    user = server.user()
    for path in (
        "/reports",
        "/reports/new",
        "/report-templates/daily",
        "/inbox",
        "/settings/agents",
        "/settings/github",
    ):
        assert "Log work" not in shown(user, path)
