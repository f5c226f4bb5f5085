"""Being the local server of the user's home: the other side of `client.local`."""

import fcntl
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from thespider.client import local
from thespider.client.home import private_folder, write_private
from thespider.client.logins import LOCAL, Login, Logins
from thespider.server.settings import StartupError


class LocalServerLock:
    """Marks this process as the local server. Both of its file locks end with the process, however it ends."""

    def __init__(self) -> None:
        self.folder = private_folder("server")
        self.previous = local.last_known()
        self.key = secrets.token_urlsafe()
        self._process_lock = (self.folder / "process.lock").open("w")
        self._serving_lock = (self.folder / "serving.lock").open("w")

    @classmethod
    def take(cls) -> Self | None:
        """Take the lock, or return None if another process is the local server."""
        lock = cls()
        for _ in range(10):  # a client that looks at the lock holds it for a moment
            with suppress(BlockingIOError):
                fcntl.flock(lock._process_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return lock
            time.sleep(0.02)
        return None

    @classmethod
    def take_or_fail(cls) -> Self:
        if lock := cls.take():
            return lock
        raise StartupError("the local server is already running; `thespider server stop` ends it")

    @staticmethod
    def cluster_folder() -> Path:
        return local.server_folder() / "postgres"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._serving_lock.close()
        self._process_lock.close()

    def announce(self, url: str, database_url: str | None) -> None:
        """Tell clients where this server listens. Call it once the port is ours."""
        logins = Logins()
        if self.previous and self.previous.url != url:
            login = logins.read().get(LOCAL)
            if login:
                logins.save(LOCAL, Login(url, login.token))
        server = local.LocalServer(os.getpid(), url, self.key, database_url)
        write_private(self.folder / "server.json", msgspec.json.encode(server))
        fcntl.flock(self._serving_lock, fcntl.LOCK_EX)

    def withdraw(self) -> None:
        """Stop serving clients. From now on they wait for this process to end, then start another."""
        self._serving_lock.close()

    def is_abandoned(self) -> bool:
        """Whether the home was deleted."""
        return os.fstat(self._process_lock.fileno()).st_nlink == 0
