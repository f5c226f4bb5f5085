"""Telling which files have changed, without reading them."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec


class FileState(msgspec.Struct, frozen=True, gc=False):
    mode: int
    size: int
    inode: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def from_stat(cls, status: os.stat_result) -> "FileState":
        return cls(status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def walk_files(folder: Path, prefix: str = "", *, sweep: bool = False) -> Iterator[tuple[str, FileState]]:
    """Yield the path and state of everything but the folders.

    With `sweep`, it unlocks each folder, and removes those that are empty afterwards.
    """
    if sweep:
        folder.chmod(0o755)
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from walk_files(Path(entry.path), f"{prefix}{entry.name}/", sweep=sweep)
        else:
            yield prefix + entry.name, FileState.from_stat(entry.stat(follow_symlinks=False))
    if sweep and prefix and not any(folder.iterdir()):
        folder.rmdir()
