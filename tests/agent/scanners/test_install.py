"""Installing the engine, from an index on the loopback."""

import base64
import hashlib
import io
import os
import pty
import signal
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.sast import install
from thespider.client.errors import Failure

NAME = f"semgrep-{install.VERSION}-py3-none-any.whl"


def make_wheel():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for name in ("bin/semgrep-core", "bin/libs/libev.so.4", "bin/__init__.py", "cli.py"):
            wheel.writestr(f"semgrep-{install.VERSION}.data/purelib/semgrep/{name}", name * 1000)
    return content.getvalue()


WHEEL = make_wheel()
PINNED = install.Wheel("any", len(WHEEL), hashlib.sha256(WHEEL).hexdigest())
INSTALL = f"""
from thespider.agent.runners.scanners.sast import install
install.choose_wheel = lambda: install.{PINNED!r}
install.install_engine()
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server
        index.requests.append((self.path, self.headers["Authorization"]))
        page = f'<a href="/files/semgrep-1.0-py3-none-any.whl">old</a><a href="{index.link}#sha256=0">new</a>'
        body = index.wheel if self.path.endswith(".whl") else page.encode()
        self.send_response(index.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100])
        if self.path.endswith(".whl"):
            index.has_begun.set()
            index.may_finish.wait(30)
        self.wfile.write(body[100:])

    def log_message(self, *arguments):
        pass


class Index(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.requests, self.status, self.wheel, self.link = [], 200, WHEEL, f"../../files/{NAME}"
        self.has_begun, self.may_finish = threading.Event(), threading.Event()
        self.may_finish.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # a client that was killed

    def __exit__(self, *error):
        self.may_finish.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "THESPIDER_ENGINES"):
            monkeypatch.delenv(name)
    with Index() as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{server.host}/simple")
        monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path / "cache"))
        yield server


@pytest.fixture
def pinned(monkeypatch):
    monkeypatch.setattr(install, "choose_wheel", lambda: PINNED)


def list_cache():
    cache = install.engine_path().parent.parent
    return sorted(str(file.relative_to(cache)) for file in cache.rglob("*") if file.is_file() and file.stat().st_size)


INSTALLED = [f"semgrep-{install.VERSION}/libs/libev.so.4", f"semgrep-{install.VERSION}/semgrep-core"]


def test_runs_that_start_together_download_once_and_unpack_only_the_engine(index, pinned, capsys):
    with ThreadPoolExecutor() as pool:
        [program] = set(pool.map(lambda _: install.find_engine(), range(4)))
    assert os.access(program, os.X_OK)
    assert list_cache() == INSTALLED
    assert [path for path, _ in index.requests] == ["/simple/semgrep/", f"/files/{NAME}"]
    assert capsys.readouterr().err == f"Downloading semgrep {install.VERSION} from {index.host}, once (0 MB)\n"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wheel": WHEEL[::-1]}, "another hash"),
        ({"wheel": WHEEL + b"more"}, "a larger file"),
        ({"status": 403}, "answered HTTP 403"),
        ({"link": "other.whl"}, "does not list"),
    ],
)
def test_a_failure_installs_nothing_says_what_to_do_and_hides_the_login(index, pinned, monkeypatch, change, cause):
    vars(index).update(change)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:hunter2@{index.host}/simple")
    with pytest.raises(ScanFailure, match=f"{cause}.*install-engine --wheel") as raised:
        install.find_engine()
    assert "hunter2" not in str(raised.value)
    assert list_cache() == []
    asked = len(index.requests)
    with pytest.raises(ScanFailure, match=cause):
        install.find_engine()
    assert len(index.requests) == asked


def test_the_login_goes_only_to_the_index_itself(index, pinned, monkeypatch, tmp_path):
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("UV_INDEX_URL", f"http://me:hunter2@{index.host}/simple/")
    index.link = f"http://{index.host}/files/{NAME}"
    install.install_engine()
    assert [login for _, login in index.requests] == [f"Basic {base64.b64encode(b'me:hunter2').decode()}"] * 2
    monkeypatch.setenv("THESPIDER_ENGINES", str(tmp_path / "engines"))
    with Index() as other:
        index.link = f"http://{other.host}/files/{NAME}"
        assert install.install_engine().is_relative_to(tmp_path / "engines")
        assert other.requests == [(f"/files/{NAME}", None)]


def test_it_goes_through_the_proxy(index, pinned, monkeypatch):
    with Index() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.host}")
        install.install_engine()
    assert (len(proxy.requests), index.requests) == (2, [])


def test_a_wheel_file_needs_no_index_and_must_be_the_pinned_one(index, pinned, tmp_path):
    file = tmp_path / NAME
    file.write_bytes(WHEEL[:-1])
    with pytest.raises(Failure, match="is not the wheel that this machine needs"):
        install.install_engine(file)
    file.write_bytes(WHEEL)
    install.install_engine(file)
    assert (list_cache(), index.requests) == (INSTALLED, [])


@pytest.mark.parametrize(("glibc", "machine"), [("glibc 2.28", "x86_64"), ("glibc 2.36", "s390x")])
def test_another_platform_is_told_what_to_do(monkeypatch, glibc, machine):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "confstr", lambda name: glibc)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(Failure, match=rf"not built for glibc.* on {machine}\..*container image"):
        install.choose_wheel()


@pytest.mark.slow
def test_a_killed_download_leaves_nothing_and_the_next_shows_a_bar_on_a_terminal(index):
    index.may_finish.clear()
    with subprocess.Popen([sys.executable, "-c", INSTALL], stderr=subprocess.DEVNULL) as killed:
        assert index.has_begun.wait(30)
        killed.send_signal(signal.SIGKILL)
    assert list_cache() == []
    index.may_finish.set()
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", INSTALL], stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert "━  100%" in os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert list_cache() == INSTALLED


@pytest.mark.slow
def test_without_the_engine_its_files_are_not_reviewed(index, terminal, project, tmp_path):
    index.status = 404
    empty = str(tmp_path / "cache")
    terminal.env |= {"THESPIDER_CACHE": empty, "THESPIDER_ENGINES": empty, "PIP_INDEX_URL": os.environ["PIP_INDEX_URL"]}
    terminal.configure(project)
    terminal.write({"app.js": "console.log(1);\n"})
    assert "not installed yet" in terminal("doctor").stdout
    ran = terminal("run", expect=4)
    assert "thespider install-engine --wheel FILE" in ran.stdout + ran.stderr
    assert len(index.requests) == 1
    assert "answered HTTP 404" in terminal("install-engine", expect=6).stderr
