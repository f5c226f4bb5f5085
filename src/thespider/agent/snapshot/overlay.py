"""A snapshot with a few files changed."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from thespider.agent.snapshot.snapshot import Snapshot, blob_hash


class Overlay(Snapshot):
    """`below` with these contents, where None deletes a file. It copies nothing else, and leaves `below` as it is."""

    def __init__(self, folder: Path, below: Snapshot, contents: Mapping[str, bytes | None]) -> None:
        super().__init__(folder, replace(below.manifest, files=dict(below.files)))
        self._below = below
        self._changed = set(contents)
        for path, content in contents.items():
            self.files.pop(path, None)
            if content is not None:
                self.add(path, content, blob_hash(content, below.manifest.commit), source=True)
                self.files[path].test = path in below.files and below.is_test_code(path)

    def read(self, path: str) -> bytes:
        return super().read(path) if path in self._changed else self._below.read(path)
