"""Folders in the home that belong to one living process, so that the next can clear up after a killed one."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from thespider.client.home import private_folder


def project_folder(project_uid: str, name: str) -> Path:
    # The id is the server's text, so it is not safe as a file name.
    digest = hashlib.sha256(project_uid.encode()).hexdigest()[:16]
    return private_folder("work", digest, name)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def own_folder(parent: Path) -> Iterator[Path]:
    """Yield a new folder, which counts as abandoned once the block or the process has ended."""
    with ExitStack() as stack:
        with _locked(parent, fcntl.LOCK_SH):
            folder = Path(tempfile.mkdtemp(dir=parent))
            stack.enter_context(_locked(folder, fcntl.LOCK_EX))
        yield folder


def abandoned_folders(parent: Path) -> Iterator[Path]:
    """Yield the folders that no living process holds. Each is locked for us until the next is asked for."""
    with _locked(parent, fcntl.LOCK_EX):  # no folder is listed between its making and its locking
        folders = list(parent.iterdir())
    for folder in folders:
        with ExitStack() as stack:
            try:
                stack.enter_context(_locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
            except (BlockingIOError, FileNotFoundError):
                continue
            if folder.exists():
                yield folder
