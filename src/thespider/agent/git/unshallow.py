"""Fetching what a shallow or a partial clone lacks, obeying nothing of its git config but the origin's address."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from thespider.agent.git.repository import Repository, config_options, run_transfer
from thespider.client.home import write_private

Fetch = Callable[[Repository, bytes], str | None]  # as `fetch_objects`

FETCH_BY_HASH = ("--no-write-fetch-head", "--filter=blob:none", "--stdin", "origin")
_FETCH = ("fetch", "-q", "--no-tags", "--no-recurse-submodules", "--no-write-commit-graph", "--no-auto-gc")
_ORIGIN = "refs/remotes/origin/"


class _FetchError(Exception):
    """A fetch failed. The message is the cause."""


def deepen(repository: Repository) -> str | None:
    """Fetch a shallow clone's history and the origin's missing branches, moving none. Return the error, if any."""
    if repository.ask("config", "--get-regexp", r"^hook\."):  # `core.hooksPath` does not turn these off
        return "its git config names hooks"
    shallow = _common_git_dir(repository) / "shallow"
    try:
        with _scratch_repository(repository) as scratch_dir:
            _fetch(scratch_dir, repository, "--unshallow", "origin", f"+refs/heads/*:{_ORIGIN}*")
            fetched = _list_origin_branches(Repository(scratch_dir, scratch_dir))
            known = _list_origin_branches(repository)
            if (scratch_dir / "shallow").exists():  # the origin is shallow too, or lacks a commit
                write_private(shallow, (scratch_dir / "shallow").read_bytes())
            else:
                shallow.unlink()
    except _FetchError as error:
        return str(error)
    commands = b"".join(b"create %s %s\n" % (name, tip) for name, tip in fetched.items() if name not in known)
    repository.run("update-ref", "--no-deref", "--stdin", stdin=commands)
    return None


def fetch_missing_objects(repository: Repository, commits: Sequence[str], fetch: Fetch) -> str | None:
    """Fetch what a partial clone lacks of those commits: first trees, then the files in them. Return any error."""
    requested: set[str] = set()
    while missing := repository.missing_objects(*commits):
        if missing <= requested:
            return "the origin did not send them"
        requested |= missing
        names = "".join(f"{name}\n" for name in sorted(missing))
        if error := fetch(repository, names.encode()):
            return error
    return None


def fetch_objects(repository: Repository, names: bytes) -> str | None:
    """Fetch the objects whose hashes `names` has, one a line. Return the error, if any."""
    try:
        with _scratch_repository(repository) as scratch_dir:
            _fetch(scratch_dir, repository, *FETCH_BY_HASH, stdin=names)
    except _FetchError as error:
        return str(error)
    return None


def _common_git_dir(repository: Repository) -> Path:
    return repository.root / (repository.ask("rev-parse", "--git-common-dir") or ".git")


@contextmanager
def _scratch_repository(repository: Repository) -> Iterator[Path]:
    """Yield a repository of ours that borrows the clone's objects. A `gc` there would delete the user's."""
    git_dir = _common_git_dir(repository)
    object_format = repository.ask("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory() as folder:
        scratch_dir = Path(folder)
        arguments = ("init", "-q", "--bare", "--template=", f"--object-format={object_format}", scratch_dir)
        if error := run_transfer(*arguments, stop=threading.Event()):
            raise _FetchError(error)
        shutil.rmtree(scratch_dir / "objects")
        (scratch_dir / "objects").symlink_to(git_dir / "objects")
        if (git_dir / "shallow").exists():
            shutil.copyfile(git_dir / "shallow", scratch_dir / "shallow")
        yield scratch_dir


def _fetch(scratch_dir: Path, repository: Repository, *arguments: str, stdin: bytes = b"") -> None:
    url = repository.ask("config", "--get", "remote.origin.url")
    if not url:
        raise _FetchError("it has no origin")
    is_local_path = ":" not in url
    settings = {"remote.origin.url": str(repository.root / url) if is_local_path else url}
    if repository.is_partial():
        settings["remote.origin.promisor"] = "true"
        settings["remote.origin.partialclonefilter"] = "blob:none"
    options = config_options(settings)
    error = run_transfer("--git-dir", scratch_dir, *options, *_FETCH, *arguments, stop=threading.Event(), stdin=stdin)
    if error:
        raise _FetchError(error.replace(url, "origin"))  # the address may hold a token


def _list_origin_branches(repository: Repository) -> dict[bytes, bytes]:
    """Return the commit of each, by its full name."""
    words = repository.run("for-each-ref", "--format=%(refname) %(objectname)", _ORIGIN).split()
    return dict(zip(words[::2], words[1::2], strict=True))
