"""The one way to call git: plumbing and fetching, which run nothing that a repository's config or attributes name."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thespider.agent.process import run_process
from thespider.client.errors import Failure

SYMLINK, SUBMODULE = b"120000", b"160000"

_OPTIONS = (
    "--no-pager",
    "--literal-pathspecs",
    *("-c", "core.fsmonitor="),
    *("-c", "core.hooksPath=/dev/null"),
    *("-c", "core.untrackedCache=false"),
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch missing objects with the config's ssh command
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_TRANSFER_OPTIONS = (
    *("-c", "fetch.unpackLimit=1"),  # a pack arrives whole or not at all
    *("-c", "gc.autoDetach=false"),
    *("-c", "gc.pruneExpire=1.day.ago"),
    *("-c", "http.lowSpeedLimit=1"),
    *("-c", "http.lowSpeedTime=120"),
)
_LOGIN_VARIABLES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_CONFIG_")
_CONVERTING = ("filter", "ident", "working-tree-encoding")
TRANSFER_SECONDS = 3600


class TreeEntry(NamedTuple):
    """A file of a commit."""

    mode: bytes
    blob: str


def path_name(raw: bytes) -> str:
    r"""A file's name as reports give it. A byte that is not UTF-8 is spelled out, as in `caf\xe9.py`."""
    return raw.decode(errors="backslashreplace")


def run_transfer(*arguments: str | Path, stop: threading.Event, stdin: bytes = b"") -> str | None:
    """Clone or fetch into a bare repository of our own, with the user's git logins. Gives the error, if any."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_LOGIN_VARIABLES) or not name.startswith(("GIT_", "THESPIDER_"))
    }
    variables = inherited | _ENVIRONMENT | {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    argv = ["git", *_OPTIONS, *_TRANSFER_OPTIONS, *arguments]
    finished = run_process(argv, cwd=Path("/"), env=variables, timeout=TRANSFER_SECONDS, stop=stop, stdin=stdin)
    if finished.ending != "exited":
        return finished.ending
    return (finished.last_words or f"exit code {finished.exit_code}") if finished.exit_code else None


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path

    @classmethod
    def discover(cls, folder: Path) -> "Repository | None":
        """The repository that has this folder. None also for a folder that merely lies in one, such as a download."""
        root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
        if root is None or not shutil.which("git"):
            return None
        repository = cls(root, root / ".git")
        if not repository.ask("rev-parse", "--git-dir"):
            return None
        if root != folder and not repository.run("ls-files", "-z", "--", folder.relative_to(root).as_posix()):
            return None
        return repository

    def _start(self, *arguments: str, stderr: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        # Naming both folders overrides `core.worktree`. Starting in / keeps the checkout off a relative PATH.
        places = ("-C", self.root, "--git-dir", self.git_dir, "--work-tree", self.root)
        return subprocess.Popen(
            ["git", *_OPTIONS, *places, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd="/",
            env=inherited | _ENVIRONMENT,
        )

    def run(self, *arguments: str, stdin: bytes | None = None) -> bytes:
        with self._start(*arguments) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            raise Failure(f"git {arguments[0]} failed in {self.root}: {errors.decode(errors='replace').strip()}")
        return output

    def ask(self, *arguments: str) -> str | None:
        """The answer to a question that may have none."""
        try:
            return path_name(self.run(*arguments)).strip() or None
        except Failure:
            return None

    def names(self, *arguments: str) -> list[bytes]:
        """The records of a command that is given `-z`."""
        return self.run(*arguments).split(b"\0")[:-1]

    def commit(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def is_partial(self) -> bool:
        return bool(self.ask("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))

    def committed_at(self, commit: str) -> str | None:
        return self.ask("rev-list", "--max-count=1", "--no-commit-header", "--format=%cI", commit, "--")

    def entries(self, commit: str, folder: str = "", name: Callable[[bytes], str] = path_name) -> dict[str, TreeEntry]:
        entries = {}
        for record in self.names("ls-tree", "-r", "-z", commit, "--", folder or "."):
            facts, _, raw = record.partition(b"\t")
            mode, _, blob = facts.split()
            entries[name(raw)] = TreeEntry(mode, blob.decode())
        return entries

    def renames(self, old: str, new: str) -> dict[str, str]:
        records = self.names(
            "diff-tree", "-r", "-z", "-M", "-l5000", "--name-status", "--diff-filter=R", "--no-textconv", old, new
        )
        return {path_name(was): path_name(now) for was, now in zip(records[1::3], records[2::3], strict=True)}

    def missing_objects(self, *commits: str) -> set[str]:
        """What a partial clone lacks of those commits. It cannot see what lies in a tree that is missing."""
        if not self.is_partial():
            return set()
        listed = self.run("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", *commits, "--")
        return {line[1:] for line in listed.decode().split() if line.startswith("?")}

    @contextmanager
    def attributes(self) -> Iterator[Callable[[bytes], dict[str, str]]]:
        """A function from a file's name on disk to its attributes that convert it on checkout. For one thread."""
        started: list[subprocess.Popen[bytes]] = []

        def read(raw: bytes) -> dict[str, str]:
            if not started:
                started.append(self._start("check-attr", "--stdin", "-z", *_CONVERTING, stderr=subprocess.DEVNULL))
            process, answer = started[0], b""
            assert process.stdin and process.stdout
            process.stdin.write(raw + b"\0")
            process.stdin.flush()
            while answer.count(0) < 3 * len(_CONVERTING):  # for each, the path, the attribute and its value
                if not (more := os.read(process.stdout.fileno(), 1 << 16)):
                    started.pop().communicate()
                    return {}
                answer += more
            values = zip(_CONVERTING, map(path_name, answer.split(b"\0")[2::3]), strict=True)
            return {name: value for name, value in values if value not in ("unspecified", "unset")}

        try:
            yield read
        finally:
            for process in started:
                process.communicate()

    @contextmanager
    def blobs(self) -> Iterator[Callable[[str], bytes | None]]:
        """A function from a blob's hash, or `COMMIT:PATH`, to its content or to None. For one thread."""
        started: list[subprocess.Popen[bytes]] = []

        def read(blob: str) -> bytes | None:
            if not (blob.isprintable() and re.fullmatch("[0-9A-Za-z]+(:.+)?", blob)):  # it may be a server's text
                return None
            if not started:
                started.append(self._start("cat-file", "--batch", stderr=subprocess.DEVNULL))
            process = started[0]
            assert process.stdin and process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            header = process.stdout.readline().split()
            if not header:  # git gives up on an object that a partial clone has not fetched
                started.pop().communicate()
            return process.stdout.read(int(header[2]) + 1)[:-1] if header and header[-1].isdigit() else None

        try:
            yield read
        finally:
            for process in started:
                process.communicate()
