import asyncio
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.ledger import ok, refusal
from tests.support.reporting import REPORTS, TEMPLATES, new_report, new_template, output, preview
from tests.support.reviewers import eventually
from thespider.server.db.migrate import connected
from thespider.server.reports.templates.default_templates import install_default_templates


def test_only_authors_change_templates_and_access_comes_before_the_body(server, workspace):
    assert server.anonymous.get(TEMPLATES).status_code == 401
    api = workspace.owner.api
    for reply in (api.post(TEMPLATES, json={}), api.patch(f"{TEMPLATES}/none/state", json={})):
        assert refusal(reply) == (403, "forbidden")
    assert server.user(admin=True).api.patch(f"{TEMPLATES}/none", json={"name": ""}).status_code == 404
    assert api.get(f"{TEMPLATES}/none").status_code == 404


def test_an_instance_has_the_starters(workspace):
    starters = ok(workspace.owner.api.get(TEMPLATES))[:4]
    assert [(each["id"], each["defaultDateRange"], each["createdBy"]) for each in starters] == [
        ("daily", "today", None),
        ("weekly", "this_week", None),
        ("monthly", "this_month", None),
        ("audit", "last_30_days", None),
    ]


def test_a_template_is_edited_disabled_and_deleted_unless_a_report_uses_it(author, workspace):
    template_id = new_template(author, "one", description="About", defaultDateRange="today")
    path = f"{TEMPLATES}/{template_id}"
    changed = ok(author.api.patch(path, json={"body": "two", "description": None}))
    assert [changed[key] for key in ("body", "description", "defaultDateRange")] == ["two", None, "today"]
    assert (changed["createdBy"], ok(workspace.owner.api.get(path))) == (author.id, changed)
    ok(author.api.patch(path, json={"body": None}), 400)
    report = new_report(workspace.owner, workspace, template_id)
    ok(author.api.delete(path), 409)
    assert not ok(author.api.patch(f"{path}/state", json={"enabled": False}))["enabled"]
    ok(preview(workspace.owner, workspace, template_id), 400)
    ok(author.api.patch(f"{path}/default"), 409)
    ok(workspace.owner.api.delete(f"{REPORTS}/{report['id']}"), 204)
    ok(author.api.delete(path), 204)
    ok(preview(workspace.owner, workspace, template_id), 404)


def test_a_new_template_takes_null_only_for_its_period(author):
    def create(field):
        return author.api.post(TEMPLATES, json={"name": "Custom", "body": "x", field: None})

    for field in ("description", "nameTemplate", "noteTemplate"):
        assert ok(create(field), 400)["error"]["message"].startswith(f"{field}: ")
    created = ok(create("defaultDateRange"), 201)
    unset = dict.fromkeys(("description", "nameTemplate", "noteTemplate", "defaultDateRange"))
    assert created.items() >= (unset | {"enabled": True, "isDefault": False}).items()


def test_one_template_is_the_default_and_stays_usable(author):
    template_id = new_template(author, "x")
    path = f"{TEMPLATES}/{template_id}"
    ok(author.api.patch(f"{path}/default"))
    assert [each["id"] for each in ok(author.api.get(TEMPLATES)) if each["isDefault"]] == [template_id]
    ok(author.api.patch(f"{path}/state", json={"enabled": False}), 409)
    ok(author.api.delete(path), 409)
    ok(author.api.patch(f"{TEMPLATES}/daily/default"))


def test_a_syntax_error_is_refused_when_saved(author):
    reply = author.api.post(TEMPLATES, json={"name": "Bad", "body": "ok\n{{ x | shout }}"})
    assert ok(reply, 400)["error"]["message"] == "body: unknown filter 'shout' (line 2)"
    reply = author.api.patch(f"{TEMPLATES}/{new_template(author, 'x')}", json={"nameTemplate": "{% if x %}"})
    assert ok(reply, 400)["error"]["message"].startswith("nameTemplate: ")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{% for a in (1..999999) %}{% for b in (1..999999) %}{% endfor %}{% endfor %}", "takes too long"),
        ("{% assign x = 'x' %}{% for i in (1..40) %}{% assign x = x | append: x %}{% endfor %}", "too much memory"),
        ("{{ (1..500000000) | join }}", "too much memory"),
        ("{% for i in (1..50001) %}0123456789{% endfor %}", "500,010 characters"),
    ],
)
def test_a_greedy_template_fails_alone(author, workspace, body, cause):
    template_id = new_template(author, body)
    with ThreadPoolExecutor() as pool:
        greedy = pool.submit(preview, workspace.owner, workspace, template_id)
        assert output(preview(workspace.owner, workspace)).startswith("# June")
    assert cause in ok(greedy.result(), 400)["error"]["message"]
    assert output(preview(workspace.owner, workspace)).startswith("# June")


@pytest.mark.slow
def test_starters_can_be_japanese_and_renderers_die_with_the_server(start_server):
    server = start_server()

    async def install():
        async with connected(server.database_url) as db:
            await install_default_templates(db, "ja-JP,en;q=0.5")

    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, install()).result()
    workspace = server.workspace()
    assert ok(workspace.owner.api.get(f"{TEMPLATES}/daily"))["name"] == "日報"
    assert "**期間:** 2026年6月1日(月)" in output(preview(workspace.owner, workspace, "audit", language="ja"))
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [int(pid) for task in tasks for pid in task.read_text().split()]
    server.stop(signal.SIGKILL)
    assert children
    eventually(lambda: not any(map(_is_running, children)))


def _is_running(pid):
    try:
        return not re.search(r"State:\s+Z", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return False
