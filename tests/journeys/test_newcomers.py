"""From an empty home, with the commands that the README and the program itself offer."""

import re
import shlex
import shutil
from pathlib import Path

import httpx
import pytest

from tests.support.reviewers import ScriptedReviewer

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples/helpdesk"


def test_a_consultant_audits_logs_time_and_shares_the_audit_with_a_client(laptop):
    shutil.copytree(EXAMPLE, laptop.folder, dirs_exist_ok=True)
    laptop.commit()
    offered = re.findall(r"^  thespider (findings .*?)  ", laptop("run", "--fail-on", "off").stdout, re.MULTILINE)
    assert len(offered) == 2
    for command in offered:
        assert "injection" in laptop(*shlex.split(command)).stdout

    laptop("findings", "triage", 1, "--status", "triaged", "--spent", "30m")
    laptop("log", "Wrote the summary", "--duration", "1h")
    assert laptop("entries", "stats", "--json").json["stats"]["totalMinutes"] == 90

    report = laptop("report", "create", "--template", "audit").stdout.strip()
    link = laptop("report", "share", report, "--expires-in", 7).stdout.strip()
    page = httpx.get(link).text
    [password] = re.findall(r'ADMIN_PASSWORD = "(.*)"', (EXAMPLE / "helpdesk/settings.py").read_text())
    assert "SQL injection" in page
    assert password not in page
    [share] = laptop("report", "shares", report, "--json").json["shares"]
    laptop("report", "unshare", share["id"], "--yes")
    assert httpx.get(link).status_code == 404


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("src/db.ts", "export function load(id: string) {\n  return db.query(`SELECT ${id}`); // FLAW\n}\n"),
        ("db/load.go", 'package db\n\nfunc Load(id string) {\n\tconn.Query("SELECT " + id) // FLAW\n}\n'),
    ],
)
def test_a_developer_in_another_language_is_told_to_add_a_model_and_keeps_the_finding(terminal, tmp_path, path, source):
    terminal.commit({path: source})
    assert "--model" in terminal("run", expect=4).stdout

    terminal("init")
    with (terminal.folder / ".thespider/config.toml").open("a") as config:
        config.write(ScriptedReviewer(tmp_path / "reviewer").table())
    terminal("run", expect=5)
    terminal("trust", "--yes")
    [found] = terminal("run", "--json", expect=1).json["verdict"]["findings"]

    terminal.commit({path: f"// Loading.\n\n{source}"})
    [moved] = terminal("run", "--json", expect=1).json["verdict"]["findings"]
    assert (moved["id"], moved["primary_line"]) == (found["id"], found["primary_line"] + 2)
