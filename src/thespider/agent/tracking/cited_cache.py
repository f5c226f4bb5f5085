"""Copies of the files that findings cite, so that a later run can diff against code that git never held."""

import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress

from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.encodings import as_utf_8
from thespider.agent.workdirs import project_folder

UNUSED_SECONDS = 24 * 3600

# From a file's path and its blob, or `COMMIT:PATH`, to its content as a snapshot would have it.
ReadVersion = Callable[[str, str], bytes | None]


class CitedFileCache:
    def __init__(self, project_uid: str) -> None:
        self._folder = project_folder(project_uid, "cited")

    def keep(self, snapshot: Snapshot, path: str) -> None:
        copy = self._folder / snapshot.files[path].blob
        if copy.exists():
            return
        try:
            copy.write_bytes(zlib.compress(snapshot.read(path), level=1))
        except OSError:  # a full disk must not cost the review that was just paid for
            with suppress(OSError):
                copy.unlink()

    @contextmanager
    def versions(self, repository: Repository | None, *snapshots: Snapshot) -> Iterator[ReadVersion]:
        """Yield a function that reads from those snapshots, else from the copies, else from git. For one thread."""
        in_snapshots = {}
        for snapshot in snapshots:
            for path, file in snapshot.files.items():
                in_snapshots[file.blob] = (snapshot, path)
        with repository.blobs() if repository else nullcontext() as read_blob:

            def read(path: str, blob: str) -> bytes | None:
                if blob in in_snapshots:
                    snapshot, snapshot_path = in_snapshots[blob]
                    return snapshot.read(snapshot_path)
                copy = self._read_copy(blob)
                if copy is not None or not read_blob:
                    return copy
                content = read_blob(blob)
                return as_utf_8(path, content) if content else content

            yield read

    def prune(self, cited: Collection[str | None]) -> None:
        """Delete the old copies whose blobs are not among those cited."""
        cutoff = time.time() - UNUSED_SECONDS
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if file.name not in cited and file.stat().st_mtime < cutoff:
                    file.unlink()

    def _read_copy(self, blob: str) -> bytes | None:
        if not blob.isalnum():
            return None
        try:
            return zlib.decompress((self._folder / blob).read_bytes())
        except (OSError, zlib.error):
            return None
