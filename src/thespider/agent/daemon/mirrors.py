"""The daemon's own bare copies of the repositories that it serves."""

import fcntl
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from thespider.agent.daemon.config import hide_credentials
from thespider.agent.git.repository import Repository, run_transfer
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import private_folder

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NO_SUCH_COMMIT = re.compile(r"not our ref|couldn't find remote ref|unadvertised object")


class Mirror:
    """A bare copy. Fetching raises Failure if the origin is out of reach, and UsageFailure if it lacks something."""

    def __init__(self, folder: Path, urls: Sequence[str], stop: threading.Event) -> None:
        self.repository = Repository(folder, folder)
        self._folder = folder
        self._urls = urls
        self._stop = stop

    def update(self, url: str | None = None) -> None:
        """Make its branches those of the repository."""
        url = url or self._urls[0]
        if self._folder.exists() and self.repository.ask("rev-parse", "--git-dir"):
            for pattern in ("**/*.lock", "objects/pack/tmp_*"):  # a killed git left them, since the mirror is ours now
                for stale in self._folder.glob(pattern):
                    stale.unlink()
            self._fetch(url, "+refs/heads/*:refs/heads/*")
            return
        partial = self._folder.with_suffix(".new")
        for unusable in (self._folder, partial):
            shutil.rmtree(unusable, ignore_errors=True)
        self._transfer(url, "clone", "-q", "--bare", "--no-tags", "--no-local", "--template=", "--", url, partial)
        partial.rename(self._folder)

    def ensure_commit(self, commit: str) -> None:
        """Fetch a commit if it is missing. It is the server's text, so nothing but a whole hash reaches git."""
        if not _COMMIT.fullmatch(commit):
            raise UsageFailure(f"the campaign's commit {commit[:80]!r} is no commit hash")
        for url in self._urls:
            if not self._has(commit):
                self.update(url)
            if not self._has(commit):  # on no branch, as a pull request's merge commit is
                try:
                    self._fetch(url, commit)
                except Failure as failure:
                    if not _NO_SUCH_COMMIT.search(failure.message):
                        raise
        if not self._has(commit):
            raise UsageFailure(f"the daemon's repository has no commit {commit[:12]}; push it and retry the campaign")

    def tip(self, branch: str) -> str:
        """Return a branch's commit. Its name is the server's text, in which `show-ref` finds no syntax."""
        commit = self.repository.ask("show-ref", "--verify", "--hash", f"refs/heads/{branch}")
        if not commit:
            raise UsageFailure(
                f"{hide_credentials(self._urls[0])} has no branch {branch!r}, which is the project's default"
            )
        return commit

    def _has(self, commit: str) -> bool:
        return self.repository.commit(commit) == commit

    def _fetch(self, url: str, wanted: str) -> None:
        flags = "-q", "--prune", "--no-tags", "--no-recurse-submodules", "--update-shallow", "--no-write-fetch-head"
        self._transfer(url, "--git-dir", self._folder, "fetch", *flags, "--", url, wanted)

    def _transfer(self, url: str, *arguments: str | Path) -> None:
        if error := run_transfer(*arguments, stop=self._stop):
            raise Failure(hide_credentials(f"cannot fetch {url}: {error}"))


class Mirrors:
    """The mirrors, each for one thread or process at a time. Past the limit, the least recently used are deleted."""

    def __init__(self, megabytes: int, stop: threading.Event) -> None:
        self._limit = megabytes * 10**6
        self._stop = stop

    @contextmanager
    def use(self, urls: Sequence[str]) -> Iterator[Mirror]:
        folder = private_folder("mirrors") / hashlib.sha256(os.fsencode(urls[0])).hexdigest()[:16]
        with folder.with_suffix(".lock").open("w") as lock:  # which also records the time of this use
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield Mirror(folder.with_suffix(".git"), urls, self._stop)
            finally:
                self._trim(folder.parent)

    def _trim(self, parent: Path) -> None:
        total = 0
        for path in sorted(parent.glob("*.lock"), key=lambda lock: -lock.stat().st_mtime_ns):
            whole = path.with_suffix(".git")
            partial = path.with_suffix(".new")
            total += _folder_size(whole) + _folder_size(partial)
            if total > self._limit:
                with path.open() as lock, suppress(BlockingIOError, FileNotFoundError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(partial, ignore_errors=True)
                    shutil.rmtree(whole.rename(partial))  # so that a kill leaves no half mirror in its place


def _folder_size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a fetch is under way
                size += Path(parent, name).stat().st_size
    return size
