"""Durations, years and descriptions as people type them."""

import pytest

from tests.support.ledger import ENTRIES, log


@pytest.mark.slow
def test_log_takes_a_typed_duration_but_no_slip(owner, project):
    where = ("--project", project.slug)
    assert owner.ask("log", "Review", "--duration", "1:30", *where)["entry"]["durationMinutes"] == 90
    assert "what was done" in owner("log", "  ", "--duration", "30 min", *where, expect=6).stderr
    assert "year in full" in owner("log", "Tea", "--duration", "1 h", "--date", "0026-06-01", *where, expect=6).stderr


@pytest.mark.parametrize(
    "slip", [{"entryDate": "0026-06-01"}, {"startedAt": "0026-06-01T09:00:00Z"}, {"description": " \u3000\u200b\n"}]
)
def test_no_route_stores_a_slip(workspace, project, slip):
    entry = log(workspace.owner, project)
    work = {"projectId": project.uid, "entryDate": "2026-06-01", "durationMinutes": 5, "description": "Tea"} | slip
    replies = [
        project.api.post(ENTRIES, json=work | {"workspaceId": workspace.id}),
        project.api.post(f"{ENTRIES}/batch", json={"workspaceId": workspace.id, "entries": [work]}),
        project.api.patch(f"{ENTRIES}/{entry['id']}", json=slip),
    ]
    assert [reply.status_code for reply in replies] == [400] * 3
