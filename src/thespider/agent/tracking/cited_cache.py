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

Read = Callable[[str, str], bytes | None]  # from a file's path and blob to its content as a snapshot would have it


class CitedFileCache:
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

    @contextmanager
    def versions(self, repository: Repository | None, *snapshots: Snapshot) -> Iterator[Read]:
        """Reads from those snapshots, else from the copies, else from git. For one thread."""
        held = {file.blob: (snapshot, path) for snapshot in snapshots for path, file in snapshot.files.items()}
        with repository.blobs() if repository else nullcontext() as from_git:

            def read(path: str, blob: str) -> bytes | None:
                if blob in held:
                    snapshot, name = held[blob]
                    return snapshot.read(name)
                if (content := self._copy(blob)) is None and from_git:
                    return (content := from_git(blob)) and as_utf_8(path, content)
                return content

            yield read

    def _copy(self, blob: str) -> bytes | None:
        try:
            return zlib.decompress((self._folder / blob).read_bytes()) if blob.isalnum() else None
        except (OSError, zlib.error):
            return None

    def prune(self, cited: Collection[str | None]) -> None:
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if file.name not in cited and file.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    file.unlink()
