"""Running a scanner on a few files."""

import threading

import pytest

from thespider.agent.runners.base import Review
from thespider.agent.runners.scanners.registry import create_scanner
from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.client.config import Model
from thespider.schemas.plans import FilePart


@pytest.fixture
def scan(tmp_path):
    """Writes the files, and has the scanner review those that it takes."""

    def run(code, files, /, profile="security", stopped=False, **settings):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        runner = create_scanner(Model(code=code, agent="scanner", **settings))
        taken = [path for path in files if runner.takes(path, profile, (tmp_path / path).read_bytes)]
        parts = [FilePart(path=path, blob="b") for path in taken]
        stop = threading.Event()
        if stopped:
            stop.set()
        tests = frozenset(filter(is_named_like_test, taken))
        return runner.review(
            Review(snapshot=tmp_path, files=parts, profile=profile, instructions="", stop=stop, test_code=tests)
        )

    return run
