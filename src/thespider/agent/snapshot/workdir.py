"""The temporary folders that snapshots are made in."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thespider.agent.workdirs import abandoned_folders, own_folder
from thespider.client.home import private_folder

LARGE_TREE = 200  # files and folders


@contextmanager
def temp_workdir() -> Iterator[Path]:
    """Give a folder for snapshots. It is deleted at the end, or after a kill by the next process that asks for one."""
    parent = private_folder("snapshots")
    for abandoned in abandoned_folders(parent):
        _delete(abandoned)
    with own_folder(parent) as folder:
        try:
            yield folder
        finally:
            _delete(folder)


def _delete(folder: Path) -> None:
    """Delete a tree. A large one goes in the background, since that can take longer than reviewing it."""
    if not _is_large(folder):
        shutil.rmtree(folder, ignore_errors=True)
        return
    subprocess.run(
        ["/bin/sh", "-c", 'rm -rf -- "$0" &', folder],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        check=False,
    )


def _is_large(folder: Path) -> bool:
    entries = 0
    for _, folders, files in os.walk(folder):
        entries += len(folders) + len(files)
        if entries > LARGE_TREE:
            return True
    return False
