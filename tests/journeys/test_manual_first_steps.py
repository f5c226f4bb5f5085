"""The pages that a reader follows with an empty home and no login."""

import re
import shlex
import shutil
import socket
import sys
from types import SimpleNamespace

import pytest

from tests.journeys.manual import CODE, FIRST_STEPS, ROOT, TEST_COMMAND, equip, follow
from tests.support.browsers import PASSWORD, new_browser
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

README, GETTING_STARTED, SELF_HOSTING = FIRST_STEPS


@pytest.fixture
def reader(laptop, model):
    """In a clone that is already installed."""
    equip(laptop, model)
    shutil.copy(ROOT / "Makefile", laptop.folder)
    shutil.copytree(ROOT / "examples", laptop.folder / "examples")
    (laptop.folder / ".venv").symlink_to(sys.prefix)
    return laptop


def test_the_readme_leads_from_a_clone_to_a_branch_of_fixes(reader, tmp_path):
    own = Terminal(tmp_path / "code", reader.home)
    own.commit(CODE | {"Makefile": f"test:\n\t{TEST_COMMAND}\n"})
    printed = follow(README, reader, {"make audit": "make --old-file=install audit", "path/to/code": own.folder})
    assert "SQL injection" in printed
    assert "literal_eval" in own.git("show", "thespider-refine/1-main:src/app.py")


def test_getting_started_leads_to_a_triaged_finding_and_a_model(reader, model):
    assert "new -> triaged" in follow(GETTING_STARTED, reader)
    assert "helpdesk/tickets.py" in model.seen
    assert "claude-sonnet-5" in (reader.home / "helpdesk/.thespider/config.toml").read_text()


def test_self_hosting_leads_from_an_empty_database_to_an_audit_and_a_restored_backup(model, new_database, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    lead, links = Terminal(tmp_path / "code", tmp_path / "home"), {}
    equip(lead, model)
    lead.commit(CODE)

    def open_links(line):
        links.update(re.findall(r"/(setup|approve)\?\w+=([\w-]+)", line))
        if len(links) == 2:
            browser = new_browser(SimpleNamespace(url=url))
            account = {"name": "Lead", "email": "lead@example.com", "password": PASSWORD}
            browser.post(
                "/api/auth/sign-up/email", json=account | {"setupToken": links.pop("setup")}
            ).raise_for_status()
            browser.post(f"/v1/login-requests/{links.pop('approve')}/approve").raise_for_status()

    stand_ins = {
        "0.0.0.0": "127.0.0.1",
        "8750": port,
        "https://thespider.example.com": url,
        "postgresql://owner:password@db/thespider": shlex.quote(new_database()),
        "postgresql://owner:password@db/restored": shlex.quote(new_database()),
    }
    printed = follow(SELF_HOSTING, lead, stand_ins, watch=open_links)
    assert "src/app.py:3" in printed and "Restored" in printed
    assert f'server = "{url}"' in (lead.folder / ".thespider/config.toml").read_text()
