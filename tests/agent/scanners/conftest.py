"""Running a scanner on a few files."""

import threading

import pytest

from thespider.agent.runners.base import Review
from thespider.agent.runners.scanners.registry import create_scanner
from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.agent.snapshot.rule_files import read_rules_on_disk
from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.client.config import Model
from thespider.schemas.plans import FilePart


@pytest.fixture
def scan(tmp_path, tmp_path_factory):
    """Writes the files, and has the scanner review those that it takes."""

    def run(code, files, /, profile="security", stopped=False, **settings):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        runner = create_scanner(Model(code=code, agent="scanner", **settings))
        taken = [path for path in files if runner.takes(path, profile, (tmp_path / path).read_bytes)]
        tree = Snapshot(tmp_path_factory.mktemp("tree"), Manifest(rule_files=read_rules_on_disk(tmp_path, "")))
        for path in files:
            content = (tmp_path / path).read_bytes()
            tree.add(path, content, blob_hash(content, None), source=True)
        parts = [FilePart(path=path, blob=tree.files[path].blob) for path in taken]
        stop = threading.Event()
        if stopped:
            stop.set()
        tests = frozenset(filter(is_named_like_test, taken))
        return runner.review(
            Review(
                snapshot=tmp_path, files=parts, profile=profile, instructions="", stop=stop, test_code=tests, tree=tree
            )
        )

    return run
