"""Finding, starting and stopping the local server.

The server holds a lock for as long as it owns its port, so a token never goes to a stranger who took that port.
"""

import fcntl
import os
import signal
import sys
import time
from pathlib import Path

import msgspec

from thespider.client.errors import Failure
from thespider.client.home import full_disk_note, home, private_folder

START_SECONDS = 120


class LocalServer(msgspec.Struct, frozen=True):
    """What the server writes to `server.json` before it takes `serving.lock`."""

    pid: int
    url: str
    key: str  # opens the local account; whoever can read the home is that user
    database_url: str | None = None  # remembered from `server start`; None is the private PostgreSQL


def server_folder() -> Path:
    return home() / "server"


def last_known() -> LocalServer | None:
    try:
        return msgspec.json.decode((server_folder() / "server.json").read_bytes(), type=LocalServer)
    except FileNotFoundError:
        return None


def _is_held(name: str) -> bool:
    try:
        with (server_folder() / name).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def running() -> LocalServer | None:
    return last_known() if _is_held("serving.lock") else None


def ensure_running() -> LocalServer:
    return running() or _start()


def _start() -> LocalServer:
    import subprocess

    folder = private_folder("server")
    log_path = folder / "server.log"
    with (folder / "starting.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        process, deadline = None, time.monotonic() + START_SECONDS
        while not (server := running()):
            if process is None and not _is_held("process.lock"):  # otherwise one is starting or stopping
                with log_path.open("w") as log:
                    # -P and the working folder keep a hostile checkout off the import path.
                    process = subprocess.Popen(
                        [sys.executable, "-P", "-m", "thespider", "server", "start", "--background"],
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        cwd="/",
                        env=os.environ | {"THESPIDER_HOME": str(home())},
                        start_new_session=True,
                    )
            if (process and process.poll() is not None) or time.monotonic() > deadline:
                cause = "\n".join(log_path.read_text(errors="replace").splitlines()[-8:]) if process else "timed out"
                raise Failure(f"the local server did not start (log: {log_path}){full_disk_note()}:\n{cause}")
            time.sleep(0.02)
        return server


def stop() -> bool:
    """Stop the server and wait for it. False if it was not running."""
    server = running()
    if server:
        os.kill(server.pid, signal.SIGTERM)
    deadline = time.monotonic() + START_SECONDS
    while _is_held("process.lock"):
        if time.monotonic() > deadline:
            raise Failure(f"the local server did not stop within {START_SECONDS} s")
        if not server and (server := running()):  # it was still starting
            os.kill(server.pid, signal.SIGTERM)
        time.sleep(0.02)
    return server is not None
