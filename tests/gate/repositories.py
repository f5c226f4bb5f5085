"""A repository with a project, in which a developer opens pull requests."""

import json
import shlex
import sys
from pathlib import Path

from tests.support.documents import document

_COMMAND = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("guard_reviewer.py"))])
MODEL = f'[[model]]\ncode = "test/guards"\nagent = "command"\ncommand = {json.dumps(_COMMAND)}\n'
CONFIG = ".thespider/config.toml"

CLEAN = "def greet(name):\n    return name\n"
SHELL = "import subprocess\n\n\ndef ping(host):\n    subprocess.call(host, shell=True)\n"
QUERY = "def load_user(name):\n    return run_query(name)\n"
GUARDED = "def load_user(name):\n    check(name)  # GUARD\n    return run_query(name)\n"
MORE = "\n\ndef other():\n    return 1\n"


class Repository:
    def __init__(self, terminal, project):
        self.terminal, self.project, self.git, self.commit = terminal, project, terminal.git, terminal.commit

    def config(self, rest=""):
        return f'server = "{self.project.workspace.server.url}"\nproject = "{self.project.selector}"\n{rest}'

    def main(self, files, config=""):
        return self.commit({CONFIG: self.config(config), **files})

    def branch(self, files, name="feature"):
        self.git("checkout", "-q", "-b", name, "main")
        return self.commit(files)

    def run(self, *flags, expect=0, **where):
        ran = self.terminal("run", "--trust", "--fail-on", "off", "--json", *flags, expect=expect, **where)
        return ran.json["campaign"]["id"]

    def gate(self, *flags, expect, **where):
        return document(self.terminal("gate", "--json", *(flags or ("--commit", "HEAD")), expect=expect, **where))

    def check(self, expect, run=0):
        """The CI recipe. Gives the places of the new findings."""
        self.run("--base", "main", expect=run)
        return places(self.gate("--base", "main", "--commit", "HEAD", expect=expect))

    def findings(self):
        return self.project.api.get(f"{self.project.path}/findings?allBranches=true").json()["findings"]

    def sightings(self):
        [finding] = self.findings()
        return self.project.api.get(f"{self.project.path}/findings/{finding['id']}").json()["sightings"]

    def triage(self, status):
        [finding] = self.findings()
        reason = ["--reason", "Only admins call it"] * (status == "false_positive")
        self.terminal("findings", "triage", finding["id"], "--status", status, *reason)


def places(gate):
    return sorted(f"{finding['path']}:{finding['line']}" for finding in gate["findings"])
