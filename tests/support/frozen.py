"""Snapshots made straight from text."""

import tempfile
from pathlib import Path

from thespider.agent.languages import is_source
from thespider.agent.snapshot import Manifest, Snapshot, blob_hash


def snapshot_of(files, parent):
    snapshot = Snapshot(Path(tempfile.mkdtemp(dir=parent)), Manifest())
    for path, text in sorted(files.items()):
        content = text.encode()
        snapshot.add(path, content, blob_hash(content, None), source=is_source(path, content))
    return snapshot
