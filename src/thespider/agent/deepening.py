"""Fetching the history that a shallow clone lacks, obeying nothing of its git config but the origin's address."""

import shutil
import tempfile
import threading
from pathlib import Path

from thespider.agent.git import Repository, transfer
from thespider.client.home import write_private

_FETCH = "fetch", "-q", "--unshallow", "--no-tags", "--no-recurse-submodules", "--no-write-commit-graph"
_ORIGIN = "refs/remotes/origin/"


def deepen(repository: Repository) -> str | None:
    """Gives the error, if any. It adds objects and the origin's missing branches, and moves no reference."""
    if not (url := repository.ask("config", "--get", "remote.origin.url")):
        return "it has no origin"
    if repository.ask("config", "--get-regexp", r"^hook\."):  # `core.hooksPath` does not turn these off
        return "its git config names hooks"
    shared = repository.root / (repository.ask("rev-parse", "--git-common-dir") or ".git")
    hashes, stop = repository.ask("rev-parse", "--show-object-format"), threading.Event()
    with tempfile.TemporaryDirectory() as scratch:
        # Git works in a repository of ours that borrows the clone's objects. A `gc` there would delete the user's.
        own = Path(scratch)
        if error := transfer("init", "-q", "--bare", "--template=", f"--object-format={hashes}", own, stop=stop):
            return error
        shutil.rmtree(own / "objects")
        (own / "objects").symlink_to(shared / "objects")
        shutil.copyfile(shared / "shallow", own / "shallow")
        source = url if ":" in url else repository.root / url
        arguments = *_FETCH, "--no-auto-gc", "--", source, f"+refs/heads/*:{_ORIGIN}*"
        if error := transfer("--git-dir", own, *arguments, stop=stop):
            return error.replace(url, "origin")  # which may hold a token
        fetched, known = _branches(Repository(own, own)), _branches(repository)
        missing = b"".join(b"create %s %s\n" % (name, tip) for name, tip in fetched.items() if name not in known)
        if (own / "shallow").exists():  # the origin is shallow too, or lacks a commit
            write_private(shared / "shallow", (own / "shallow").read_bytes())
        else:
            (shared / "shallow").unlink()
        repository.run("update-ref", "--no-deref", "--stdin", stdin=missing)
    return None


def _branches(repository: Repository) -> dict[bytes, bytes]:
    words = repository.run("for-each-ref", "--format=%(refname) %(objectname)", _ORIGIN).split()
    return dict(zip(words[::2], words[1::2], strict=True))
