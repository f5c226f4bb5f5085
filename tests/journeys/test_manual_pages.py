"""Every other page's commands, run in a checkout that a team's server has audited."""

import json

import pytest

from tests.journeys.manual import (
    CODE,
    FIRST_STEPS,
    MENDED,
    PAGES,
    ROOT,
    TEST_COMMAND,
    blocks,
    equip,
    follow,
    paste,
    script_of,
)
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

ON_A_BRANCH = """git switch -qc feature; echo 'LIMIT = 1' > src/limit.py; git add -A
    git -c user.name=Developer -c user.email=developer@example.com commit -qm Limit; git push -q origin feature"""
SARIF = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": []}]}
# What a page takes for granted, as commands.
BEFORE = {
    "docs/gate.md": ON_A_BRANCH,
    "docs/running.md": ON_A_BRANCH,
    "docs/import-export.md": f"""echo '{json.dumps(SARIF)}' > codeql.sarif; echo '{{"results": []}}' > semgrep.json""",
    "docs/ledger.md": "mkdir ~/.claude",
    "skills/thespider/SKILL.md": f"printf '{MENDED}' > src/app.py",
}


@pytest.fixture(scope="module")
def server(start_server):
    own = start_server(THESPIDER_WEBHOOK_ALLOW="127.0.0.1")
    own.user("Admin", admin=True)
    return own


@pytest.mark.parametrize("page", [page for page in PAGES if page not in FIRST_STEPS and script_of(*blocks(page))])
def test_its_commands_run(page, terminal, model, receiver, tmp_path):
    text = script_of(*blocks(page))
    agents = [agent for agent in ("claude", "codex") if f"{agent} mcp" in text]
    equip(terminal, model, agents=agents)
    origin = Terminal(tmp_path / "origin", terminal.home)
    origin.git("init", "-q", "--bare")
    terminal.commit(CODE)
    terminal("init")
    terminal.commit()
    terminal.git("remote", "add", "origin", origin.folder)
    terminal.git("push", "-q", "origin", "main")
    audit = terminal("run", "--json", expect=1).json
    terminal.env |= {"ID": str(audit["verdict"]["findings"][0]["id"]), "REASON": "Only the operator runs it"}
    paste(terminal, BEFORE.get(page, ""))

    stand_ins = {
        "git@github.com:acme/payments-api.git": origin.folder,
        "acme/payments-api": audit["project"]["selector"],
        "https://thespider.example.com": audit["server"],
        "https://hooks.example.com/spider": receiver.url,
        "path/to/code": terminal.folder,
        '"make test"': f'"{TEST_COMMAND}"',
        "examples/": f"{ROOT}/examples/",
    }
    follow(page, terminal, stand_ins)
