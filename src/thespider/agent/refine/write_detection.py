"""Noticing writes to the user's checkout, where there is no sandbox to prevent them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from thespider.agent.git.repository import Repository
from thespider.agent.runners import sandbox
from thespider.agent.runners.file_states import FileState


class OutsideWrite(Exception):
    """A file of the user's checkout has changed. The message says which."""


@contextmanager
def detect_writes(repository: Repository, who: str) -> Iterator[None]:
    """Raise OutsideWrite at the end if a file has changed. It cannot tell a model's write from the user's own."""
    if not sandbox.why_unavailable():
        yield
        return
    before = _file_states(repository)
    yield
    after = _file_states(repository)
    changed = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    if changed:
        more = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
        raise OutsideWrite(f"{changed[0]}{more} changed while {who} ran with no sandbox; if that was not you, undo it")


def _file_states(repository: Repository) -> dict[Path, FileState]:
    names = repository.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = [repository.root / os.fsdecode(name) for name in names]
    git = repository.root / (repository.ask("rev-parse", "--git-common-dir") or ".git")
    paths += [git / "config", git / "HEAD", *git.glob("hooks/*"), *git.glob("info/*")]
    states = {}
    for path in paths:
        with suppress(OSError):
            states[path] = FileState.from_stat(path.lstat())
    return states
