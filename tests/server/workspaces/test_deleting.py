"""Deleting reaches the other subjects' rows through their foreign keys."""

import pytest

from tests.support.audits import Audit, planned, report, snapshot


@pytest.fixture
def auditor(project):
    """A member who has audited the project and logged work."""
    member = project.workspace.member(projects=[project])
    Audit(project, snapshot(planned()), api=member.api).work(lambda claim: [report()])
    entry = {"workspaceId": project.workspace.id, "projectId": project.uid, "durationMinutes": 30, "description": "Fix"}
    member.api.post("/api/v1/work-entries", json=entry).raise_for_status()
    return member


def rows_of(workspace):
    """How many rows each table holds of the workspace."""
    tables = workspace.server.sql(
        """SELECT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
           WHERE attname = 'workspace_id' AND obj_description(c.oid, 'pg_class') = 'workspace'"""
    )
    counts = " UNION ALL ".join(
        f"SELECT '{name}' AS name, count(*) FROM {name} WHERE workspace_id = '{workspace.id}'"
        for name in (table["relname"] for table in tables)
    )
    return {table["name"]: table["count"] for table in workspace.server.sql(counts) if table["count"]}


def test_a_deleted_workspace_leaves_no_row(workspace, auditor):
    assert {"findings", "campaigns", "work_entries"} <= rows_of(workspace).keys()
    assert workspace.owner.api.delete(f"/api/v1/workspaces/{workspace.id}").status_code == 204
    assert rows_of(workspace) == {}


def test_a_deleted_project_takes_its_audits_and_leaves_its_work_entries(workspace, project, auditor):
    project.api.patch(f"/api/v1/projects/{project.uid}", json={"status": "archived"})
    assert project.api.delete(f"/api/v1/projects/{project.uid}").status_code == 204
    assert not {"findings", "reports", "campaigns"} & rows_of(workspace).keys()
    [entry] = auditor.api.get("/api/v1/work-entries", params={"workspaceId": workspace.id}).json()
    assert entry["projectId"] is None
