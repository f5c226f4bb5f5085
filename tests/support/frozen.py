"""Snapshots made straight from text."""

import tempfile
from pathlib import Path

from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.agent.source.languages import is_source


def snapshot_of(files, parent):
    snapshot = Snapshot(Path(tempfile.mkdtemp(dir=parent)), Manifest())
    for path, text in sorted(files.items()):
        content = text.encode()
        snapshot.add(path, content, blob_hash(content, None), source=is_source(path, content))
    return snapshot
