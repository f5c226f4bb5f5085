"""Finding, starting and stopping the local server.

The server holds a lock for as long as it owns its port, so a token never goes to a stranger who took that port.
"""

import fcntl
import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from thespider.client.errors import Failure
from thespider.client.home import full_disk_note, home, private_folder

if TYPE_CHECKING:
    from subprocess import Popen

START_SECONDS = 120
_POLL_SECONDS = 0.02
_SHOWN_LOG_LINES = 8


class LocalServer(msgspec.Struct, frozen=True):
    """What the server writes to `server.json` before it takes `serving.lock`."""

    pid: int
    url: str
    key: str  # opens the local account; whoever can read the home is that user
    database_url: str | None = None  # remembered from `server start`; None is the private PostgreSQL


def server_folder() -> Path:
    return home() / "server"


def last_known() -> LocalServer | None:
    """Return the server as it last started, whether or not it still runs."""
    try:
        return msgspec.json.decode((server_folder() / "server.json").read_bytes(), type=LocalServer)
    except FileNotFoundError:
        return None


def _is_locked(name: str) -> bool:
    try:
        with (server_folder() / name).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def running() -> LocalServer | None:
    return last_known() if _is_locked("serving.lock") else None


def ensure_running() -> LocalServer:
    return running() or _start()


def _start() -> LocalServer:
    """Start the server, unless another command does, and wait until it serves."""
    folder = private_folder("server")
    log_path = folder / "server.log"
    with (folder / "starting.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = None
        deadline = time.monotonic() + START_SECONDS
        while True:
            if server := running():
                return server
            if process is None and not _is_locked("process.lock"):  # otherwise one is starting or stopping
                process = _spawn(log_path)
            has_exited = process is not None and process.poll() is not None
            if has_exited or time.monotonic() > deadline:
                cause = _read_log_tail(log_path) if process else "timed out"
                raise Failure(f"the local server did not start (log: {log_path}){full_disk_note()}:\n{cause}")
            time.sleep(_POLL_SECONDS)


def _spawn(log_path: Path) -> "Popen[bytes]":
    import subprocess

    with log_path.open("w") as log:
        # -P and the working folder keep a hostile checkout off the import path.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "thespider", "server", "start", "--background"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=os.environ | {"THESPIDER_HOME": str(home())},
            start_new_session=True,
        )


def _read_log_tail(log_path: Path) -> str:
    return "\n".join(log_path.read_text(errors="replace").splitlines()[-_SHOWN_LOG_LINES:])


def stop() -> bool:
    """Stop the server and wait for it. False if it was not running."""
    server = running()
    if server:
        os.kill(server.pid, signal.SIGTERM)
    deadline = time.monotonic() + START_SECONDS
    while _is_locked("process.lock"):
        if time.monotonic() > deadline:
            raise Failure(f"the local server did not stop within {START_SECONDS} s")
        if not server:  # it was still starting
            server = running()
            if server:
                os.kill(server.pid, signal.SIGTERM)
        time.sleep(_POLL_SECONDS)
    return server is not None
