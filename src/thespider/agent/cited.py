"""Copies of the files that findings cite, so that a later run can diff against code that git never held."""

import time
import zlib
from collections.abc import Collection
from contextlib import suppress

from thespider.agent.scratch import project_folder
from thespider.agent.snapshot import Snapshot

UNUSED_SECONDS = 24 * 3600


class CitedFiles:
    def __init__(self, project_uid: str) -> None:
        self._folder = project_folder(project_uid, "cited")

    def keep(self, snapshot: Snapshot, path: str) -> None:
        copy = self._folder / snapshot.files[path].blob
        if not copy.exists():
            try:
                copy.write_bytes(zlib.compress(snapshot.read(path), 1))
            except OSError:  # a full disk must not cost the review that was just paid for
                with suppress(OSError):
                    copy.unlink()

    def read(self, blob: str) -> bytes | None:
        try:
            return zlib.decompress((self._folder / blob).read_bytes()) if blob.isalnum() else None
        except (OSError, zlib.error):
            return None

    def prune(self, cited: Collection[str | None]) -> None:
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if file.name not in cited and file.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    file.unlink()
