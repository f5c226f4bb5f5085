"""A coding agent in a project's checkout, and a project with findings in every state."""

import fcntl
import http.server
import json
import os
import pty
import struct
import subprocess
import termios
import threading
from contextlib import suppress

import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.documents import document
from tests.support.servers import PROGRAM
from tests.support.terminal import Ran, Terminal

FILES = dict.fromkeys(("src/db.py", "src/auth.py", "src/web.py", "lib/zip.py", "lib/keys.py"), "blob-1")


class Agent(Terminal):
    """Logged in through auth.toml, with a config that names the project."""

    def __init__(self, project, folder):
        super().__init__(folder / "checkout", folder / "home")
        self.project = project
        self.log_in(project.workspace.server.url, project.workspace.owner.token)

    def log_in(self, url, token, config=""):
        self.auth = self.home / "thespider/auth.toml"
        self.auth.parent.mkdir(exist_ok=True)
        self.auth.write_text(f'[servers."{url}"]\nurl = "{url}"\ntoken = "{token}"\n')
        self.write({".thespider/config.toml": f'server = "{url}"\nproject = "{self.project.selector}"\n{config}'})

    def ask(self, *arguments, expect=0, **options):
        """The checked document of that command with `--json`."""
        return document(self(*arguments, "--json", expect=expect, **options))

    def titles(self, *flags):
        return [finding["canonical_title"] for finding in self.ask("findings", "list", *flags)["findings"]]

    def ids(self, **query):
        """Each finding's id by its title."""
        page = self.project.api.get(f"{self.project.path}/findings", params=query).raise_for_status().json()
        return {finding["canonical_title"]: finding["id"] for finding in page["findings"]}

    def audit(self, *reports, **plan):
        """A finished campaign in which one model made these reports."""
        audit = Audit(self.project, snapshot(planned(files=FILES)), **plan)
        audit.work(lambda claim: reports)
        return audit

    def triage(self, finding_id, status, **fields):
        url = f"{self.project.path}/findings/{finding_id}/triage"
        self.project.api.post(url, json={"status": status, **fields}).raise_for_status()

    def finished(self, process):
        stdout, stderr = process.communicate(timeout=60)
        return Ran(process.args, process.returncode, stdout, stderr)

    def shell(self, script):
        return subprocess.run(["bash", "-c", script], cwd=self.folder, env=self.env, capture_output=True, text=True)

    def on_screen(self, *arguments, columns, env=None):
        """What the command writes to a terminal of that width."""
        screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
        variables = self.env | {"TERM": "xterm", "COLUMNS": ""} | (env or {})
        command, shown = [PROGRAM, *map(str, arguments)], b""
        with subprocess.Popen(command, cwd=self.folder, env=variables, stdout=device, stderr=subprocess.DEVNULL):
            os.close(device)
            with suppress(OSError):  # how Linux ends a terminal's output
                while chunk := os.read(screen, 1 << 16):
                    shown += chunk
        os.close(screen)
        return shown.decode().replace("\r\n", "\n")


@pytest.fixture
def agent(project, tmp_path):
    return Agent(project, tmp_path)


@pytest.fixture
def agent_of(tmp_path):
    """Call it with a project of your own."""
    return lambda project: Agent(project, tmp_path / project.uid)


@pytest.fixture(scope="session")
def audited(server, tmp_path_factory):
    """For reading only: three campaigns, two models and nine findings, one of them a tombstone."""
    agent = Agent(server.workspace().project(), tmp_path_factory.mktemp("audited"))
    injection = report("SQL injection in load_user", path="src/db.py", line=42, severity="critical") | {
        "categories": ["injection", "sql, raw"],
        "evidence": "The name is formatted into the query.",
        "recommendation": "Bind it as a parameter.",
        "confidence": "high",
        "cvss_v4_score": 9.3,
    }
    injection["files"][0] |= {"excerpt": "def load_user(name):\n    run(f'{name}')", "excerpt_line": 41}
    injection["files"] += [{"path": "src/auth.py", "line": 7}, {"path": "src/web.py"}]
    others = [
        report("Missing check on refunds", path="src/auth.py", line=100, cwe="CWE-862"),
        report("Reflected XSS in search", path="src/web.py", line=5, cwe="CWE-79"),
        report("Open redirect after login", path="src/web.py", line=300, severity="medium", cwe="CWE-601"),
        report("Archive paths escape", path="lib/zip.py", line=9, cwe="CWE-22"),
        report("Hardcoded signing key", path="lib/keys.py", line=1, severity="low", cwe="CWE-798"),
        report("Missing check on refunds", path="lib/keys.py", line=500, cwe="CWE-639"),
    ]
    answers = {"model-a": [injection, *others], "model-b": [injection]}
    slices = [planned(model, FILES, bucket="core") for model in answers]
    agent.first = Audit(agent.project, snapshot(*slices))
    agent.first.work(lambda claim: answers[claim["model_code"]])
    ids = agent.ids()
    twins = agent.project.api.get(f"{agent.project.path}/findings?q=refunds").json()["findings"]
    agent.keeper, agent.tombstone = sorted(finding["id"] for finding in twins)
    agent.injection, agent.fixed = ids["SQL injection in load_user"], ids["Archive paths escape"]
    agent.dismissed = ids["Hardcoded signing key"]
    merge = {"keeper": agent.keeper, "ids": [agent.tombstone]}
    agent.project.api.post(f"{agent.project.path}/findings/merge", json=merge).raise_for_status()
    agent.triage(ids["Reflected XSS in search"], "accepted")
    agent.triage(ids["Open redirect after login"], "needs_retest")
    agent.triage(agent.fixed, "fixed", commits=["9f2c1ab"], pr_url="https://example.com/pull/1")
    agent.triage(agent.dismissed, "false_positive", reason="a test fixture")

    side = planned("model-a", {"side/job.py": "blob-1"}, bucket="side")
    agent.second = Audit(agent.project, snapshot(side, branch="feature", commit="c2"))
    agent.second.work(lambda claim: [report("Weak hash", path="side/job.py", severity="info", cwe="CWE-328")])
    merged = Audit(agent.project, snapshot(side, commit="c3"))
    merged.work(lambda claim: [report("Weak hash", path="side/job.py", severity="info", cwe="CWE-328")])
    bug = report("Off by one in paging", path="src/web.py", line=900, cwe=None) | {"root_cause": "Counts from 1."}
    agent.bugs = agent.audit(bug, profile="bugs")
    return agent


@pytest.fixture
def other_server():
    """Call it with `answer(request)`, which gives a status, a body and headers, for the URL of such a server."""
    started = []

    def start(answer):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, body, headers = answer(self)
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                with suppress(OSError):  # the command has given up
                    self.send_response(status)
                    for name, value in ({"Content-Length": len(content)} | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        started.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=started[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{started[-1].server_port}"

    yield start
    for one in started:
        one.shutdown()
        one.server_close()
