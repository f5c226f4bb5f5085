"""A consultant with an empty home audits a client's code, logs the time and shares the result."""

import re
import shlex
import shutil
from pathlib import Path

import httpx
import pytest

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
