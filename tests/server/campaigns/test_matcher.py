"""The matcher bounds its batches, and outlives a campaign that kills it."""

import os
import signal
from pathlib import Path

import psycopg
import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reviewers import eventually

pytestmark = pytest.mark.slow


def matcher_of(server):
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    [matcher] = [pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return int(matcher)


def test_a_campaign_on_which_the_matcher_dies_three_times_fails_and_can_be_retried(start_server):
    def kill_when_stuck():
        query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
        eventually(lambda: server.sql(query))
        [stuck] = server.sql(query)
        os.kill(matcher_of(server), signal.SIGKILL)
        server.sql("SELECT pg_terminate_backend(%s, 5000)", stuck["pid"])

    server = start_server()
    audit = Audit(server.workspace().project(), snapshot(planned()))
    with psycopg.connect(server.database_url) as blocker:
        blocker.execute("LOCK reports IN SHARE MODE")
        audit.submit(audit.claim()[0], [report()])
        for _ in range(3):
            kill_when_stuck()
        assert audit.ended()["failed"] == 1
    assert "could not match" in audit.get("/slices")[0]["message"]
    audit.api.post(f"{audit.path}/retry", json={}).raise_for_status()
    assert audit.work()["completed"] == 1


def test_large_submissions_are_matched_in_several_transactions(project):
    server, audit = project.workspace.server, Audit(project, snapshot(*(planned(f"model-{n}") for n in range(4))))
    claims = audit.claim(4)
    padded = """INSERT INTO submissions (workspace_id, slice_id, payload)
                VALUES (%s, %s, convert_to('{}' || repeat(' ', %s), 'UTF8'))"""
    with psycopg.connect(server.database_url) as blocker:
        blocker.execute("SELECT pg_advisory_xact_lock(%s)", [project.id])
        for claim, mebibytes in zip(claims, (33, 15, 15, 15), strict=True):
            server.sql(padded, project.workspace.id, claim["slice_id"], mebibytes << 20)
        server.sql("UPDATE slices SET status = 'matching' WHERE campaign_id = %s", audit.id)
    assert audit.ended()["completed"] == 4
    batches = server.sql(
        "SELECT count(*) FROM slices WHERE campaign_id = %s GROUP BY xmin::text ORDER BY min(id)", audit.id
    )
    assert [batch["count"] for batch in batches] == [1, 2, 1]
