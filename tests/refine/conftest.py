"""A developer whose small project has flaws, a test suite and scripted models."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.documents import document
from tests.support.scripted_model_setup import require
from tests.support.terminal import Terminal
from thespider.agent.runners import sandbox

PROGRAM = Path(__file__).parents[1] / "support/mender_program.py"
# Its code is never run, so the suite is a shell script that needs no start-up time.
SUITE = {
    "check.sh": 'for test in tests/*.sh; do sh "$test" || { echo "$test failed"; exit 1; }; done\n',
    "tests/test_sound.sh": "! grep -q BROKEN *.py\n",
}


class Developer(Terminal):
    def __init__(self, project, folder):
        workspace = project.workspace
        login = {"THESPIDER_SERVER": workspace.server.url, "THESPIDER_TOKEN": workspace.owner.token}
        super().__init__(folder / "my checkout", folder / "home", **login)
        self.project = project

    def begin(self, *flaws, files=None, models=("test/mender",), config="", **script):
        """Commit a file for each flaw. Each model follows `script`."""
        tables = "".join(self.table(code, **script) for code in models)
        self.configure(self.project, tables + config)
        code = {f"{name}.py": f"def handle_{name}(request):\n    flaw_{name}(request)\n" for name in flaws}
        return self.commit(SUITE | code | (files or {}))

    def table(self, code, **script):
        command = shlex.join([sys.executable, "-S", str(PROGRAM), str(self.script(code, **script))])
        return f'[[model]]\ncode = "{code}"\nagent = "command"\ncommand = {json.dumps(command)}\n'

    def script(self, code="test/mender", **script):
        path = self.home / f"{code.replace('/', '-')}.json"
        path.write_text(json.dumps(script))
        return path

    def ask(self, *arguments, expect=0, **options):
        return document(self(*arguments, "--json", expect=expect, **options))

    def refine(self, *flags, expect=0, **options):
        return self.ask("refine", "--test", "sh check.sh", *flags, expect=expect, **options)

    def findings(self):
        """Each finding's detail, by the last word of its title."""
        get = self.project.api.get
        listed = get(f"{self.project.path}/findings").json()["findings"]
        return {name_of(one): get(f"{self.project.path}/findings/{one['id']}").json() for one in listed}

    def statuses(self):
        return {name: detail["finding"]["status"] for name, detail in self.findings().items()}

    def outcomes(self, refined):
        return {name_of(one): one["outcome"] for one in (*refined["fixed"], *refined["remaining"])}

    def commits(self, branch):
        return self.git("rev-list", "--reverse", f"main..{branch}").split()

    def own_files(self):
        """All of the checkout and its repository, less what a new branch adds."""
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        theirs = (path for path in paths if not {"objects", "thespider-refine"} & set(path.parts))
        return {path: (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns) for path in theirs}


def name_of(finding):
    title = finding["canonical_title"]
    return title.split("flaw_")[1].split()[0] if "flaw_" in title else title


@pytest.fixture
def developer(project, tmp_path):
    return Developer(project, tmp_path)


@pytest.fixture
def bubblewrap():
    require(not sandbox.why_unavailable(), "bubblewrap")
