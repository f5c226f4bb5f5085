"""Keeping an unfinished campaign's snapshots, so that `--resume` reviews the same code whatever has changed since."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import msgspec

from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.workdirs import abandoned_folders, own_folder, project_folder
from thespider.client.config import Model
from thespider.client.home import private_folder, write_private

LARGE_TREE = 200
KEPT_CAMPAIGNS = 10
KEPT_SECONDS = 14 * 24 * 3600


@contextmanager
def temp_workdir() -> Iterator[Path]:
    """A folder for snapshots. It is deleted at the end, or after a kill by the next to come."""
    parent = private_folder("snapshots")
    for abandoned in abandoned_folders(parent):
        _discard(abandoned)
    with own_folder(parent) as folder:
        try:
            yield folder
        finally:
            _discard(folder)


def _discard(folder: Path) -> None:
    """Deleting a large tree can take longer than reviewing it, so nobody waits for that."""
    if any(islice((name for _, folders, files in os.walk(folder) for name in folders + files), LARGE_TREE, None)):
        quiet = subprocess.DEVNULL
        subprocess.run(
            ["/bin/sh", "-c", 'rm -rf -- "$0" &', folder],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd="/",
            start_new_session=True,
            check=False,
        )
    else:
        shutil.rmtree(folder, ignore_errors=True)


class SavedRun:
    """One campaign's snapshots, and the models that flags added to its config's."""

    def __init__(self, project_uid: str, campaign_id: int) -> None:
        self._folder = project_folder(project_uid, "pins") / str(campaign_id)

    def keep(self, code: SnapshotPair, models: list[Model]) -> None:
        self.drop()
        pins = sorted(self._folder.parent.glob("[0-9]*"), key=lambda pin: -int(pin.name))
        for position, pin in enumerate(pins, 1):
            with suppress(FileNotFoundError):
                if position >= KEPT_CAMPAIGNS or pin.stat().st_mtime < time.time() - KEPT_SECONDS:
                    shutil.rmtree(pin, ignore_errors=True)
        for name, snapshot in (("head", code.head), ("base", code.base)):
            if snapshot:
                snapshot.save(self._folder / name)
        write_private(self._folder / "models.json", msgspec.json.encode(models))

    def models(self) -> list[Model] | None:
        """None if nothing is kept."""
        try:
            return msgspec.json.decode((self._folder / "models.json").read_bytes(), type=list[Model])
        except FileNotFoundError:
            return None

    def load(self, folder: Path) -> SnapshotPair:
        head, base = self._folder / "head", self._folder / "base"
        return SnapshotPair(
            Snapshot.load(head, folder / "head"), Snapshot.load(base, folder / "base") if base.exists() else None
        )

    def drop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
