"""Decisions that 0.4.0 stored still hold, and hold for nothing else.

`data/decisions.backup` is the database of 0.4.0 after `audit_with_0_4_0`.
"""

import json
from pathlib import Path

import pytest

from tests.gate.repositories import SHELL
from tests.gate.sarif_logs import advisory, log_of
from tests.support.servers import User
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

BACKUP = Path(__file__).parents[1] / "data/decisions.backup"
MAIN = {
    "dismissed.py": SHELL,
    "open.py": "def calculate(text):\n    return eval(text)\n",
    "suppressed.py": "def run(text):\n    exec(text)  # noqa: S102\n",
}
BRANCH = {"branch.py": "import pickle\n\n\ndef thaw(data):\n    return pickle.loads(data)\n"}
ADVISORY = advisory("CVE-2031-1111", "libdemo")


def make_repository(terminal):
    terminal.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    terminal.commit(MAIN)
    terminal.git("checkout", "-q", "-b", "feature")
    terminal.commit(BRANCH)
    terminal.git("checkout", "-q", "main")
    del terminal.env["GIT_COMMITTER_DATE"]
    terminal("init", "--project", "acme/shop")


def findings(terminal, *flags):
    found = terminal("findings", "list", "--json", *flags).json["findings"]
    return {
        finding["id"]: (finding["location"] and finding["location"]["path"], finding["status"]) for finding in found
    }


def audit_with_0_4_0(terminal):
    make_repository(terminal)
    terminal("run", expect=1)
    terminal("import", "-", input=json.dumps(log_of(ADVISORY)))
    for finding_id, (path, _) in findings(terminal).items():
        if path in ("dismissed.py", "acme/shop"):
            terminal("findings", "triage", finding_id, "--status", "false_positive", "--reason", "Does not apply")
    terminal.git("checkout", "-q", "feature")
    terminal("run", expect=1)


def test_ids_and_decisions_survive_and_the_new_rules_apply(start_server, new_database, tmp_path):
    terminal = Terminal(tmp_path / "shop", tmp_path / "home")
    terminal("server", "restore", BACKUP, "--database-url", url := new_database())
    server = start_server(database_url=url)
    [owner] = server.sql("SELECT user_id FROM members WHERE role = 'owner'")
    terminal.env |= {"THESPIDER_SERVER": server.url, "THESPIDER_TOKEN": User(server, owner["user_id"], "", "").token}
    make_repository(terminal)

    stored = findings(terminal)
    assert sorted(stored.values()) == [
        ("acme/shop", "false_positive"),
        ("dismissed.py", "false_positive"),
        ("open.py", "new"),
        ("suppressed.py", "accepted"),
    ]
    ids = {path: finding_id for finding_id, (path, _) in findings(terminal, "--all-branches").items()}
    for flags, total in (([], 4), (["--all-branches"], 5), (["--branch", "feature"], 4), (["--bucket", "."], 3)):
        listed = terminal("findings", "list", "--json", *flags).json
        assert listed["pagination"]["total"] == len(listed["findings"]) == total

    terminal.git("merge", "-q", "feature")
    terminal.commit({"dismissed.py": "# Moved\n" + SHELL, "suppressed.py": "def run(text):\n    exec(text)\n"})
    terminal("run", expect=1)
    terminal("import", "-", input=json.dumps(log_of(ADVISORY)))
    assert findings(terminal) == {
        ids["acme/shop"]: (None, "false_positive"),
        ids["dismissed.py"]: ("dismissed.py", "false_positive"),
        ids["open.py"]: ("open.py", "new"),
        ids["suppressed.py"]: ("suppressed.py", "new"),
        ids["branch.py"]: ("branch.py", "new"),
    }
    assert server.sql("SELECT * FROM label_counts WHERE findings < 0 OR (branch_only AND findings > 0)") == []
