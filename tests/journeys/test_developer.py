"""A developer audits a repository in Python or Rust, from the first run to a closed finding."""

import pytest

from tests.journeys.manual import FLAWED, MENDED
from tests.support.reviewers import ScriptedReviewer

pytestmark = pytest.mark.slow

RUST = 'fn load(id: &str) {\n    query(&format!("SELECT {id}")); // FLAW\n}\n'


def severe(developer):
    return developer("run", "--json", expect=1).json["verdict"]["findings"]


def test_in_python_a_finding_keeps_its_triage_until_it_is_mended(terminal):
    terminal.commit({"app.py": FLAWED})
    [found] = severe(terminal)
    terminal("findings", "triage", found["id"], "--status", "triaged")

    terminal.git("mv", "app.py", "main.py")
    terminal.commit({"main.py": f'"""The program."""\n\n{FLAWED}'})
    terminal("run", expect=1)
    [moved] = terminal("findings", "list", "--json").json["findings"]
    assert (moved["id"], moved["status"], moved["location"]) == (found["id"], "triaged", {"path": "main.py", "line": 5})

    terminal.commit({"main.py": MENDED})
    terminal("run")
    assert terminal("findings", "show", found["id"], "--json").json["finding"]["status"] == "fixed"


def test_another_language_is_not_called_clean_and_a_model_reviews_it(terminal, tmp_path):
    terminal.commit({"src/db.rs": RUST})
    assert "--model" in terminal("run", expect=4).stdout

    terminal("init")
    with (terminal.folder / ".thespider/config.toml").open("a") as config:
        config.write(ScriptedReviewer(tmp_path / "reviewer").table())
    terminal("run", expect=5)
    terminal("trust", "--yes")
    [found] = severe(terminal)

    terminal.commit({"src/db.rs": f"// Loading.\n\n{RUST}"})
    [moved] = severe(terminal)
    assert (moved["id"], moved["primary_line"]) == (found["id"], found["primary_line"] + 2)
