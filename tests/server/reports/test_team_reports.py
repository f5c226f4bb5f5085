import pytest

from tests.support.ledger import Agent, log, ok
from tests.support.reporting import output, preview


@pytest.fixture
def team(server, workspace, project):
    """Ann, who is a member, and Bob, who has been removed. Both have logged work."""
    ann, bob = workspace.member(projects=[project]), workspace.member(projects=[project])
    for user, name, minutes in ((ann, "Ann", 60), (bob, "Bob", 15)):
        server.sql("UPDATE users SET name = %s WHERE id = %s", name, user.id)
        log(user, project, entryDate="2026-06-01", description=f"Task of {minutes}", durationMinutes=minutes)
    ok(workspace.owner.api.delete(f"/api/v1/workspaces/{workspace.id}/members/{bob.id}"), 204)
    return ann, bob


def authors(user, workspace):
    found = ok(user.api.get(f"/api/v1/workspaces/{workspace.id}/authors"))
    return {author["userId"]: author["isMember"] for author in found}


def test_a_teams_monthly_report_names_who_did_what(workspace, team):
    text = output(preview(workspace.owner, workspace, "monthly", allUsers=True))
    for part in ("**People:** Ann, Bob", "| Ann | 1 | 1h |", "| Bob | 1 | 15m |", "Task of 15 · 15m · Bob\n"):
        assert part in text
    assert "Owner" not in text


def test_a_report_is_titled_with_whose_work_it_is(workspace, project, team):
    ann, bob = team

    def title(template="monthly", **filters):
        return ok(preview(workspace.owner, workspace, template, **filters))["suggestedName"]

    assert title() == "Team Owner 2026-06"
    assert title(userIds=[bob.id]) == title(userIds=[bob.id], allUsers=True) == "Team Bob 2026-06"
    assert title(userIds=[ann.id, bob.id]) == title(allUsers=True) == "Team 2026-06"
    assert title("audit", projectIds=[project.uid]) == "Team Payments API 2026-06"


def test_former_members_are_listed_to_those_who_see_their_work(server, workspace, team):
    (ann, bob), outsider, hooked = team, workspace.member(), workspace.member()
    ok(Agent(hooked, workspace).summary())
    server.sql("DELETE FROM members WHERE user_id = %s", hooked.id)
    members = dict.fromkeys([workspace.owner.id, ann.id, outsider.id], True)
    assert authors(workspace.owner, workspace) == members | {bob.id: False, hooked.id: False}
    assert authors(ann, workspace) == members | {bob.id: False}
    assert authors(outsider, workspace) == members
    assert bob.api.get(f"/api/v1/workspaces/{workspace.id}/authors").status_code == 404


@pytest.mark.parametrize("template", ["monthly", "audit"])
def test_a_project_that_the_maker_cannot_see_is_refused(workspace, project, team, template):
    for people in ({}, {"allUsers": True}):
        reply = preview(workspace.member(), workspace, template, projectIds=[project.uid], **people)
        assert "no access to the project Payments API" in ok(reply, 403)["error"]["message"]


def test_a_report_says_how_many_projects_it_leaves_out(server, workspace, project, team):
    ann, _ = team
    left_out = "Projects left out, which the author cannot see:** 1"
    assert "left out" not in output(preview(ann, workspace, allUsers=True))
    server.sql("DELETE FROM project_members WHERE user_id = %s", ann.id)
    text = output(preview(workspace.member(), workspace, allUsers=True))
    assert left_out in text
    assert "No work was logged in the projects that the author can see." in text
    assert left_out in output(preview(ann, workspace, allUsers=True, projectIds=[project.uid]))
    assert left_out in output(preview(ann, workspace, "audit"))
    for filters in ({}, {"projectIds": [project.uid]}):
        own = output(preview(ann, workspace, **filters))
        assert "Task of 60" in own
        assert "left out" not in own
