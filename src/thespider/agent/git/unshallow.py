"""Fetching what a shallow or a partial clone lacks, obeying nothing of its git config but the origin's address."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from thespider.agent.git.repository import Repository, run_transfer
from thespider.client.home import write_private

Fetch = Callable[[Repository, bytes], str | None]

FETCH_BY_HASH = "--no-write-fetch-head", "--filter=blob:none", "--stdin", "origin"
_FETCH = "fetch", "-q", "--no-tags", "--no-recurse-submodules", "--no-write-commit-graph", "--no-auto-gc"
_ORIGIN = "refs/remotes/origin/"


class _Unfetched(Exception):
    """With the cause."""


def deepen(repository: Repository) -> str | None:
    """Gives the error, if any. It adds objects and the origin's missing branches, and moves no reference."""
    if repository.ask("config", "--get-regexp", r"^hook\."):  # `core.hooksPath` does not turn these off
        return "its git config names hooks"
    shallow = _shared_folder(repository) / "shallow"
    try:
        with _borrower(repository) as own:
            _fetch(own, repository, "--unshallow", "origin", f"+refs/heads/*:{_ORIGIN}*")
            fetched, known = _branches(Repository(own, own)), _branches(repository)
            if (own / "shallow").exists():  # the origin is shallow too, or lacks a commit
                write_private(shallow, (own / "shallow").read_bytes())
            else:
                shallow.unlink()
    except _Unfetched as error:
        return str(error)
    missing = b"".join(b"create %s %s\n" % (name, tip) for name, tip in fetched.items() if name not in known)
    repository.run("update-ref", "--no-deref", "--stdin", stdin=missing)
    return None


def fetch_missing_objects(repository: Repository, commits: Sequence[str], fetch: Fetch) -> str | None:
    """Fetch what a partial clone lacks of those commits: first trees, then the files in them. Gives the error."""
    asked: set[str] = set()
    while missing := repository.missing_objects(*commits):
        if missing <= asked:
            return "the origin did not send them"
        asked |= missing
        if error := fetch(repository, "".join(f"{name}\n" for name in sorted(missing)).encode()):
            return error
    return None


def fetch_objects(repository: Repository, names: bytes) -> str | None:
    """Gives the error, if any. `names` has a hash on each line."""
    try:
        with _borrower(repository) as own:
            _fetch(own, repository, *FETCH_BY_HASH, stdin=names)
    except _Unfetched as error:
        return str(error)
    return None


def _shared_folder(repository: Repository) -> Path:
    return repository.root / (repository.ask("rev-parse", "--git-common-dir") or ".git")


@contextmanager
def _borrower(repository: Repository) -> Iterator[Path]:
    """A repository of ours that borrows the clone's objects. A `gc` there would delete the user's."""
    shared, hashes = _shared_folder(repository), repository.ask("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory() as scratch:
        own = Path(scratch)
        arguments = "init", "-q", "--bare", "--template=", f"--object-format={hashes}", own
        if error := run_transfer(*arguments, stop=threading.Event()):
            raise _Unfetched(error)
        shutil.rmtree(own / "objects")
        (own / "objects").symlink_to(shared / "objects")
        if (shared / "shallow").exists():
            shutil.copyfile(shared / "shallow", own / "shallow")
        yield own


def _fetch(own: Path, repository: Repository, *arguments: str, stdin: bytes = b"") -> None:
    if not (url := repository.ask("config", "--get", "remote.origin.url")):
        raise _Unfetched("it has no origin")
    source = url if ":" in url else repository.root / url
    settings = ["-c", f"remote.origin.url={source}"]
    if repository.is_partial():
        settings += ["-c", "remote.origin.promisor=true", "-c", "remote.origin.partialclonefilter=blob:none"]
    if error := run_transfer("--git-dir", own, *settings, *_FETCH, *arguments, stop=threading.Event(), stdin=stdin):
        raise _Unfetched(error.replace(url, "origin"))  # which may hold a token


def _branches(repository: Repository) -> dict[bytes, bytes]:
    words = repository.run("for-each-ref", "--format=%(refname) %(objectname)", _ORIGIN).split()
    return dict(zip(words[::2], words[1::2], strict=True))
