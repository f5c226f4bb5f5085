"""What a trial works with: a new project, its owner's terminal, and a watch on the memory of it all."""

import json
import resource
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import urllib3

from tests.support.servers import PROGRAM, Server
from tests.support.terminal import Terminal

MIB = 1 << 20
HTTP = urllib3.PoolManager(retries=False, timeout=600)


@contextmanager
def start_server(database_url, folder):
    """Starts a server whose webhooks may go to loopback."""
    server = Server(database_url, folder, THESPIDER_WEBHOOK_ALLOW="127.0.0.1").start()
    try:
        yield server
    finally:
        server.stop()


def children(pid):
    with suppress(OSError):
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return []


def resident(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    return 0


def filled(item, size):
    """JSON items, each with another number, that nearly fill `size` bytes."""
    count = (size - 4096) // (len(text := json.dumps(item)) + 2)
    return ", ".join(text.replace("NNNNNNN", f"{number:07}") for number in range(count))


def with_items(document, item, size):
    return json.dumps(document).replace('"ITEMS"', filled(item, size)).encode().ljust(size)


class Scene(ExitStack):
    """`seen` has the slowest reply to another client, and the most memory of the server, a child of it, a command."""

    def __init__(self, server):
        super().__init__()
        self.server, self.workspace, self.said = server, server.workspace(), ""
        self.owner, self.project = self.workspace.owner, self.workspace.project()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=server.folder)))
        self.seen = dict.fromkeys(("stall", "server", "child", "client"), 0)
        server.sql("DELETE FROM throttles")
        self._done = threading.Event()
        (watch := threading.Thread(target=self._watch)).start()
        self.callback(watch.join)
        self.callback(self._done.set)

    def _note(self, **now):
        self.seen.update({name: max(self.seen[name], now[name]) for name in now})

    def _watch(self):
        while True:
            server, began = self.server, time.perf_counter()
            with suppress(urllib3.exceptions.HTTPError):  # a trial may have ended the server
                HTTP.request("GET", f"{server.url}/api/health")
            child = max(map(resident, children(server.process.pid)), default=0)
            self._note(stall=time.perf_counter() - began, server=resident(server.process.pid), child=child)
            if self._done.wait(0.02):
                return

    @cached_property
    def user(self):
        login = {"THESPIDER_SERVER": self.server.url, "THESPIDER_TOKEN": self.owner.token}
        user = Terminal(self.folder / "checkout", self.folder / "home", **login)
        user.configure(self.project)
        return user

    def send(self, path, body=None, method="POST", headers=None):
        """Sends a request and gives its status. It is the owner's, unless there are other headers."""
        headers = {"Authorization": f"Bearer {self.owner.token}"} if headers is None else headers
        content = json.dumps(body) if isinstance(body, dict | list) else body
        return self.status(HTTP.request(method, self.server.url + path, body=content, headers=headers, redirect=False))

    def status(self, reply):
        self.reply, self.said = reply, " ".join(reply.data[:300].decode().split()) if reply.status >= 400 else ""
        return reply.status

    def get(self, path, **query):
        return self.owner.api.get(path, params=query).raise_for_status().json()

    def await_matching(self):
        while self.server.sql("SELECT 1 FROM slices WHERE status = 'matching' LIMIT 1"):
            time.sleep(0.2)

    def command(self, *arguments, **variables):
        """Gives the exit code, and leaves what it printed in the files `out` and `err`."""
        user, self.out, self.err = self.user, self.folder / "out", self.folder / "err"
        with self.out.open("w") as out, self.err.open("w") as err:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                cwd=user.folder,
                env=user.env | variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        while process.poll() is None:
            self._note(client=resident(process.pid))
            time.sleep(0.02)
        self.said = self.err.read_text().strip().rpartition("\n")[2] if process.returncode else ""
        return process.returncode
