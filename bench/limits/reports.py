"""Reports and their templates. Each trial gives a reply's status."""

import time
from datetime import date, timedelta

from bench.limits.requests import sessions
from bench.limits.scene import MIB
from tests.support.reporting import REPORTS, TEMPLATES, draft, new_report, new_template
from thespider.server.reporting.dialect import engine

ENTRIES = """INSERT INTO work_entries (entry_date, duration_minutes, workspace_id, user_id, project_uid, description,
                                       source)
             SELECT '2026-06-01', 5, %s, %s, %s, repeat('a', (%s::integer + n) / %s), 'api'
             FROM generate_series(0, %s) n"""


def author(scene):
    scene.server.sql("UPDATE users SET can_manage_templates = true WHERE id = %s", scene.owner.id)
    return scene.owner


def rendered(scene, template="{{ totals.entries }}", **fields):
    return scene.send(REPORTS, draft(scene.workspace, new_template(author(scene), template), **fields))


def processor_time(scene, seconds):
    def loop(rounds):
        return (
            f"{{% for a in (1..{rounds}) %}}{{% for b in (1..1000) %}}{{% assign c = b %}}{{% endfor %}}{{% endfor %}}"
        )

    began = time.thread_time()
    engine.render(loop(100), {}, escaping=True)
    return rendered(scene, loop(round(100 * seconds / (time.thread_time() - began))))


def template_memory(scene, size):
    doubled = '{% assign s = "a" %}{% for n in (1..20) %}{% assign s = s | append: s %}{% endfor %}'
    return rendered(scene, doubled + "".join(f"{{% assign s{n} = s | append: {n} %}}" for n in range(size // MIB)))


def output(scene, length):
    return rendered(
        scene, f"{{% for n in (1..{length // 100}) %}}{'word ' * 19}end.\n{{% endfor %}}{'a' * (length % 100)}"
    )


def template(scene, length):
    author(scene)
    return scene.send(TEMPLATES, {"name": "Long", "body": ("{{ user.name }} " * (length // 16)).ljust(length)})


def note(scene, length):
    return rendered(scene, "{{ report.note }}", note="é" * length)


def workspaces(scene, count):
    for _ in range(count - 1):
        scene.server.sql(
            """WITH new AS (INSERT INTO workspaces (slug, name) VALUES (new_uid(), 'Team') RETURNING id)
               INSERT INTO members (workspace_id, user_id, role) SELECT id, %s, 'owner' FROM new""",
            scene.owner.id,
        )
    return rendered(scene, workspaceIds=[])


def recipients(scene, count):
    members = [scene.workspace.member(projects=[scene.project]).id for _ in range(count)]
    return scene.send(f"{REPORTS}/{new_report(scene.owner, scene.workspace)['id']}/send", {"recipientUserIds": members})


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
