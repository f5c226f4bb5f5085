"""Reports and their templates. Each trial gives a reply's status."""

from datetime import date, timedelta

from bench.limits.requests import sessions
from tests.support.reporting import REPORTS, draft, new_template

ENTRIES = """INSERT INTO work_entries (entry_date, duration_minutes, workspace_id, user_id, project_uid, description,
                                       source)
             SELECT '2026-06-01', 5, %s, %s, %s, repeat('a', (%s::integer + n) / %s), 'api'
             FROM generate_series(0, %s) n"""


def author(scene):
    scene.server.sql("UPDATE users SET can_manage_templates = true WHERE id = %s", scene.owner.id)
    return scene.owner


def rendered(scene, template="{{ totals.entries }}", **fields):
    return scene.send(REPORTS, draft(scene.workspace, new_template(author(scene), template), **fields))


def days(scene, count):
    first = date(2025, 1, 1)
    return rendered(scene, dateRange={"from": str(first), "to": str(first + timedelta(count - 1))})


def entries(scene, count, text=None):
    place = scene.workspace.id, scene.owner.id, scene.project.uid
    scene.server.sql(ENTRIES, *place, text or 40 * count, count, count - 1)
    return rendered(scene)


def text_of_entries(scene, size):
    return entries(scene, 20_000, size)


def agent_entries(scene, count):
    [first] = sessions(scene, 1, startedAt="2026-06-01T09:00:00Z", description="A session")
    query = """SELECT string_agg(attname, ', ') AS names FROM pg_attribute WHERE attrelid = 'agent_entries'::regclass
               AND attnum > 0 AND attgenerated = '' AND NOT attisdropped AND attname NOT IN ('id', 'session_id')"""
    same = scene.server.sql(query)[0]["names"]
    scene.server.sql(
        f"""INSERT INTO agent_entries (session_id, {same})
            SELECT 'copy ' || n, {same} FROM agent_entries, generate_series(2, %s) n WHERE id = %s""",
        *(count, first),
    )
    return rendered(scene)
