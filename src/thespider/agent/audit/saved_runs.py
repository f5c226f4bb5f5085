"""Keeping an unfinished campaign's snapshots, so that `--resume` reviews the same code whatever has changed since."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.workdirs import project_folder
from thespider.client.config import Model
from thespider.client.home import write_private

KEPT_CAMPAIGNS = 10
KEPT_SECONDS = 14 * 24 * 3600


class SavedRun:
    """One campaign's snapshots, and the models that flags added to its config's."""

    def __init__(self, project_uid: str, campaign_id: int) -> None:
        self._folder = project_folder(project_uid, "pins") / str(campaign_id)

    def save(self, snapshots: SnapshotPair, added_models: Sequence[Model]) -> None:
        self.delete()
        self._delete_old_runs()
        snapshots.head.save(self._folder / "head")
        if snapshots.base:
            snapshots.base.save(self._folder / "base")
        write_private(self._folder / "models.json", msgspec.json.encode(added_models))

    def load_models(self) -> list[Model] | None:
        """Return the added models, or None if the run is not saved."""
        try:
            return msgspec.json.decode((self._folder / "models.json").read_bytes(), type=list[Model])
        except FileNotFoundError:
            return None

    def load_snapshots(self, workdir: Path) -> SnapshotPair:
        head = Snapshot.load(self._folder / "head", workdir / "head")
        if not (self._folder / "base").exists():
            return SnapshotPair(head)
        return SnapshotPair(head, Snapshot.load(self._folder / "base", workdir / "base"))

    def open_snapshots(self) -> SnapshotPair:
        """Return the snapshots with folders that outlive this process, for a host agent to read."""
        base = self._folder / "base"
        return SnapshotPair(Snapshot.reopen(self._folder / "head"), Snapshot.reopen(base) if base.exists() else None)

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _delete_old_runs(self) -> None:
        newest_first = sorted(self._folder.parent.glob("[0-9]*"), key=lambda folder: -int(folder.name))
        for position, folder in enumerate(newest_first, 1):
            with suppress(FileNotFoundError):
                if position >= KEPT_CAMPAIGNS or folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
