"""Telling which files have changed, without reading them."""

import os
from collections.abc import Iterator
from pathlib import Path

State = tuple[int, ...]  # the mode comes first


def state_of(status: os.stat_result) -> State:
    return status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def walk(folder: Path, prefix: str = "", *, sweep: bool = False) -> Iterator[tuple[str, State]]:
    """All but the folders. With `sweep`, it unlocks each folder, and removes those that are empty afterwards."""
    if sweep:
        folder.chmod(0o755)
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from walk(Path(entry.path), f"{prefix}{entry.name}/", sweep=sweep)
        else:
            yield prefix + entry.name, state_of(entry.stat(follow_symlinks=False))
    if sweep and prefix and not any(folder.iterdir()):
        folder.rmdir()
