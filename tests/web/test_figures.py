"""The REST routes behind the overview, the dashboard and a campaign's comparison."""

from tests.support.audits import Audit, planned, report, snapshot


def triage(project, id, status):
    project.api.post(f"{project.path}/findings/{id}/triage", json={"status": status}).raise_for_status()


def test_the_standing_agrees_with_the_list(project, with_findings):
    accepted, fixed, _ = with_findings(3)
    triage(project, accepted, "accepted")
    triage(project, fixed, "fixed")
    standing = project.api.get(f"{project.path}/standing").json()
    assert (standing["open"]["high"], standing["actionable"]["high"]) == (2, 1)
    assert standing["by_status"] == {"new": 1, "accepted": 1, "fixed": 1}
    assert project.api.get(f"{project.path}/standing?profile=bugs").json()["by_status"] == {}


def test_the_trend_follows_arrivals_closings_and_reopenings(server, project, with_findings):
    old, recent, _ = with_findings(3)
    triage(project, old, "fixed")
    triage(project, old, "new")
    for id, days in ((old, 40), (recent, 3)):
        server.sql("UPDATE findings SET first_seen_at = now() - %s * interval '24 h' WHERE id = %s", days, id)
    server.sql("DELETE FROM label_counts WHERE project_id = %s AND kind = 'arrival'", project.id)
    server.sql(
        """INSERT INTO label_counts SELECT project_id, 'arrival', int8send(id), workspace_id, profiles, status,
               severity, 1, extract(epoch FROM first_seen_at)::bigint FROM findings WHERE project_id = %s""",
        project.id,
    )
    query = (
        "UPDATE finding_history SET created_at = now() - interval '48 h' WHERE finding_id = %s AND to_status = 'fixed'"
    )
    server.sql(query, old)
    assert [day["open"]["high"] for day in project.api.get(f"{project.path}/trend?days=5").json()] == [1, 2, 1, 1, 3]


def test_the_overview_leads_with_the_most_severe_project(workspace):
    idle, audited = workspace.project("Idle"), workspace.project("Risky")
    campaign = Audit(audited, snapshot(planned())).work(lambda claim: [report()], usage={"cost_usd": 1.5})
    first, second = workspace.owner.api.get(f"/v1/workspaces/{workspace.id}/overview").json()
    assert (first["project"]["id"], first["month_usd"], first["last_campaign_id"]) == (audited.id, 1.5, campaign["id"])
    assert (second["project"]["id"], second["month_usd"], second["last_campaign_id"]) == (idle.id, 0, None)
    assert workspace.member().api.get(f"/v1/workspaces/{workspace.id}/overview").json() == []


def test_what_a_failed_slice_should_have_seen_is_not_called_gone(project):
    def audit(commit, reported, failing=None, branch="main"):
        slices = (planned(files={name: commit}, bucket=name) for name in "abcd")
        started = Audit(project, snapshot(*slices, commit=commit, branch=branch))
        for claim in started.claim(4):
            name = claim["bucket_code"]
            result = {"failure": "refused", "reviewed": []} if name == failing else {}
            started.submit(claim, [report(path=name, blob=commit)] if name in reported else [], **result)
        started.ended()
        return started

    earlier = audit("c1", "abc")
    audit("c2", "", branch="feature")
    comparison = audit("c3", "ad", failing="c").get("/comparison")
    assert comparison["previous_id"] == earlier.id
    paths = {name: [each["primary_file"] for each in group["findings"]] for name, group in comparison["groups"].items()}
    assert paths == {"new": ["d"], "still_there": ["a"], "gone": ["b"], "not_reviewed": ["c"]}
