"""Tries the size limits, just under and just over, under a memory cap: `python -m bench.limits [WORD]`. Linux only.

It takes some minutes and 4 GiB. WORD picks the cases whose name has it.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.servers import PROGRAM, Server
from tests.support.terminal import Terminal
from tests.support.uploads import import_body, semgrep_log
from thespider.server.db.cluster import Cluster

MIB = 1 << 20
CAP = 4096 * MIB  # RLIMIT_AS, for each process
HTTP = urllib3.PoolManager(retries=False, timeout=600)
ANSWER = """import json, os, sys
reports = [{"title": f"Flaw {n}", "severity": "low", "files": [{"path": f"m{n}.py"}]} for n in range(int(sys.argv[1]))]
answer = json.dumps({"reviewed": ["app.py"], "reports": reports})
print(f"\\n{os.environ['THESPIDER_BEGIN']}\\n{answer}\\n{os.environ['THESPIDER_END']}".rjust(int(sys.argv[2]) - 1))"""


def family(pid):
    with suppress(OSError):
        children = [
            int(n) for task in Path(f"/proc/{pid}/task").iterdir() for n in (task / "children").read_text().split()
        ]
        return [pid, *children]
    return []


def resident(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    return 0


@contextmanager
def watched(server):
    """The slowest reply to another client meanwhile, and the most memory of the server and of any of its children."""
    seen, done = {"stall": 0.0, "server": 0, "child": 0}, threading.Event()

    def watch():
        while not done.wait(0.02):
            began = time.perf_counter()
            HTTP.request("GET", f"{server.url}/api/health")
            own, *children = map(resident, family(server.process.pid))
            now = {"stall": time.perf_counter() - began, "server": own, "child": max(children, default=0)}
            seen.update({name: max(seen[name], now[name]) for name in seen})

    (thread := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def filled(item, size):
    """JSON items, each with another number, that nearly fill `size` bytes."""
    count = (size - 4096) // (len(text := json.dumps(item)) + 2)
    return ", ".join(text.replace("NNNNNNN", f"{number:07}") for number in range(count))


def with_items(document, item, size):
    return json.dumps(document).replace('"ITEMS"', filled(item, size)).encode().ljust(size)


class Trials:
    """Each takes a fresh project and an amount, and gives a status or exit code with the last words."""

    def __init__(self, server, folder):
        self.server, self.project = server, server.workspace().project()
        self.token = self.project.workspace.owner.token
        self.user = Terminal(
            folder / "checkout", folder / "home", THESPIDER_SERVER=server.url, THESPIDER_TOKEN=self.token
        )
        self.user.configure(self.project)
        self.client_memory = 0

    def send(self, path, body, method="POST", **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        reply = HTTP.request(method, self.server.url + path, body=body, headers=headers)
        while self.server.sql("SELECT 1 FROM slices WHERE status = 'matching' LIMIT 1"):
            time.sleep(0.5)
        return reply.status, reply.data.decode() if reply.status >= 300 else ""

    def command(self, *arguments):
        with tempfile.TemporaryFile("w+") as said:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                cwd=self.user.folder,
                env=self.user.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=said,
            )
            while process.poll() is None:
                self.client_memory = max(self.client_memory, resident(process.pid))
                time.sleep(0.05)
            said.seek(0)
            return process.returncode, said.read().strip().rpartition("\n")[2]

    def import_request(self, size):
        item = report("Flaw NNNNNNN", path="src/mNNNNNNN.py") | {"evidence": "Input reaches the query. " * 200}
        document = {"profile": "security", "files": [{"model_code": "t", "model_name": "t", "reports": ["ITEMS"]}]}
        return self.send(f"{self.project.path}/imports", with_items(document, item, size))

    def empty_objects(self, size):
        body = import_body(0).replace(b"[]", b"[%s{}]" % (b"{}," * (size // 3 - 99)))
        return self.send(f"{self.project.path}/imports", body.ljust(size))

    def import_reports(self, count):
        return self.send(f"{self.project.path}/imports", import_body(count))

    def plan(self, size):
        item = planned(files={f"src/NNNNNNN/module{n}.py": "b" * 40 for n in range(40)}, bucket="NNNNNNN")
        document = {"profile": "security", "head": {"blobs": {}, "slices": ["ITEMS"]}}
        return self.send(f"{self.project.path}/campaigns", with_items(document, item, size))

    def result(self, size):
        [claim] = Audit(self.project, snapshot(planned())).claim()
        item = report("Flaw NNNNNNN", path="mNNNNNNN.py") | {"evidence": "Input reaches the query. " * 260}
        body = with_items({"reviewed": ["app.py"], "reports": ["ITEMS"]}, item, size)
        return self.send(f"{self.project.path}/attempts/{claim['attempt_id']}/result", body, "PUT")

    def batch(self, count, size=0):
        entry = {"projectId": self.project.uid, "entryDate": "2026-06-01", "durationMinutes": 5, "description": "Tea"}
        body = {"workspaceId": self.project.workspace.id, "entries": [entry] * count}
        return self.send("/api/v1/work-entries/batch", json.dumps(body).ljust(size))

    def ledger_request(self, size):
        return self.batch(1, size)

    def other_request(self, size):
        return self.send("/v1/projects", '{"name": "Another"}'.ljust(size))

    def log_file(self, size):
        item = json.loads(semgrep_log(1, "Input reaches the query. " * 20))["results"][0] | {"path": "mNNNNNNN.py"}
        item["extra"]["dataflow_trace"] = [{"path": "a.py", "line": line} for line in range(150)]
        self.user.write({"log.json": with_items({"results": ["ITEMS"]}, item, size)})
        return self.command("import", "log.json")

    def log_files(self, count):
        self.user.write({"log.json": semgrep_log(0)})
        return self.command("import", *["log.json"] * count)

    def export(self, count):
        self.import_reports(count)
        return self.command("findings", "export")

    def entry_file(self, size):
        item = {"entryDate": "2026-06-01", "durationMinutes": 5, "description": "Work NNNNNNN " + "x" * 200}
        self.user.write({"work.json": with_items(["ITEMS"], item, size)})
        return self.command("entries", "import", "work.json", "--project", self.project.slug, "--dry-run")

    def config(self, size):
        file = self.user.folder / ".thespider/config.toml"
        file.write_text((file.read_text() + f"exclude = [{filled('folderNNNNNNN/**', size)}]").ljust(size))
        return self.command("findings", "list")

    def source_file(self, size):
        self.user.write({"app.py": "".join(f"value_{n:07} = 1\n" for n in range(size // 18)).ljust(size, "\n")})
        self.user.write({"small.py": "x = 1\n"})
        self.user.configure(self.project, '[[model]]\ncode = "secrets"\nagent = "scanner"')
        code, said = self.command("run", "--fail-on=off", "--scanners-only")
        for campaign in self.project.api.get(f"{self.project.path}/campaigns").json():
            skipped = self.project.api.get(f"{self.project.path}/campaigns/{campaign['id']}/coverage").json()["skipped"]
            said = f"skipped as too large: {skipped.get('too large')}"
        return code, said

    def answer(self, count, size=1):
        self.user.write({"app.py": "x = 1\n"})
        (script := self.user.home / "answer.py").write_text(ANSWER)
        line = json.dumps(f"{sys.executable} {script} {count} {size}")
        self.user.configure(self.project, f'[[model]]\ncode = "m"\nagent = "command"\ncommand = {line}')
        return self.command("run", "--fail-on=off")

    def runner_output(self, size):
        return self.answer(1, size)


# The limit, then the expected status or exit code at it and past it.
CASES = {
    Trials.other_request: (MIB, 201, 413),
    Trials.ledger_request: (8 * MIB, 201, 413),
    Trials.batch: (100, 201, 400),
    Trials.config: (MIB, 0, 5),
    Trials.log_files: (1000, 0, 2),
    Trials.source_file: (16 * MIB, 0, 0),
    Trials.runner_output: (64 * MIB, 0, 4),
    Trials.answer: (10_000, 0, 4),
    Trials.export: (20_000, 0, 5),
    Trials.entry_file: (128 * MIB, 0, 5),
    Trials.result: (64 * MIB, 200, 413),
    Trials.empty_objects: (256 * MIB, 413, 413),
    Trials.plan: (256 * MIB, 201, 413),
    Trials.log_file: (256 * MIB, 0, 5),
    Trials.import_request: (256 * MIB, 201, 413),
    Trials.import_reports: (250_000, 201, 413),
}


def measure(server, folder, words):
    print(f"{'case':16} {'amount':>11} {'got':>4} {'s':>6} {'stall s':>8}  MiB: server  child client")
    surprises = 0
    for trial, (limit, *expected) in CASES.items():
        if words and not any(word in trial.__name__ for word in words):
            continue
        for amount, wanted in zip((limit, limit + 1), expected, strict=True):
            with tempfile.TemporaryDirectory(dir=folder) as own:
                trials, began = Trials(server, Path(own)), time.perf_counter()
                with watched(server) as seen:
                    got, said = trial(trials, amount)
            surprises += got != wanted
            memory = "".join(f"{size // MIB:7}" for size in (seen["server"], seen["child"], trials.client_memory))
            figures = f"{amount:11,} {got:4} {time.perf_counter() - began:6.1f} {seen['stall']:8.2f}      {memory}"
            print(f"{trial.__name__:16} {figures}  {'' if got == wanted else 'UNEXPECTED '}{said[:150]}", flush=True)
    print(f"load average {os.getloadavg()[0]:.1f}; times include making the input")
    return surprises


def main():
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name) / "postgres", "fsync=off") as cluster:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))  # the server and the commands inherit it
        server = Server(cluster.url(), Path(name)).start()
        try:
            sys.exit(bool(measure(server, name, sys.argv[1:])))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
