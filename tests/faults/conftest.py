"""Disks that fill up, and connections that break, hang or pass through a proxy."""

import os
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.reviewers import ScriptedReviewer
from tests.support.terminal import Terminal


class Disk:
    """A small file system of the test's own."""

    def __init__(self, path):
        self.path, self._filler = path, path / "filler"

    def fill(self):
        with suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))

    def free(self):
        self._filler.unlink()

    def remount(self, mode):
        subprocess.run(["mount", "-o", f"remount,{mode}", self.path], check=True)


@pytest.fixture
def disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", path]).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield Disk(path)
    subprocess.run(["umount", "--lazy", path], check=True)


class Relay(socketserver.ThreadingTCPServer):
    """It passes bytes on to `target`, until a client sends `trigger`. Then it cuts that connection, or all hang."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, family, target):
        super().__init__(("127.0.0.1", 0), None)
        self.family, self.target, self.port = family, target, self.server_address[1]
        self.trigger, self.hangs, self.struck = None, False, False
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def fail_at(self, trigger, how):
        self.trigger, self.hangs, self.struck = trigger, how == "hangs", False

    def finish_request(self, near, address):
        with suppress(OSError), socket.socket(self.family) as far:
            far.connect(self.target)
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pump, args=(far, near), daemon=True).start()
            self._pump(near, far, self._strikes)

    def _strikes(self, data):
        if self.trigger is None or self.trigger not in data:
            return False
        self.trigger, self.struck = None, True
        if self.hangs:
            self.flowing.clear()
        return not self.hangs

    def _pump(self, source, sink, cuts=lambda data: False):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not cuts(data):
                self.flowing.wait()
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def relayed(new_database, start_server):
    """A server that reaches its database through `relay`, and gives it up after 1.5 s of silence."""
    direct = new_database()
    parts = urlsplit(direct)
    relay = Relay(socket.AF_UNIX, f"{parse_qs(parts.query)['host'][0]}/.s.PGSQL.5432")
    url = f"postgresql://thespider@127.0.0.1:{relay.port}{parts.path}?sslmode=disable"
    server = start_server(database_url=url, THESPIDER_DATABASE_SECONDS="1.5")
    server.database_url, server.relay = direct, relay
    yield server
    relay.flowing.set()
    server.stop()
    relay.shutdown()
    relay.server_close()


@pytest.fixture
def user_of(tmp_path):
    """Call it with a project, and the rest of its config, for its owner at a terminal."""

    def make(project, config="", home=tmp_path / "home"):
        workspace = project.workspace
        login = {"THESPIDER_SERVER": workspace.server.url, "THESPIDER_TOKEN": workspace.owner.token}
        user = Terminal(tmp_path / "checkout", home, **login)
        user.configure(project, config)
        return user

    return make


@pytest.fixture
def reviewer(tmp_path):
    return ScriptedReviewer(tmp_path / "reviewer")
