import subprocess

import pytest

from tests.support.reviewers import ScriptedReviewer
from tests.support.servers import PROGRAM
from tests.support.terminal import Terminal


class Machine(Terminal):
    """A worker's machine, with no checkout."""

    def __init__(self, folder, server_url, token):
        super().__init__(folder / "empty", folder / "home", THESPIDER_SERVER=server_url, THESPIDER_TOKEN=token)
        self.config, self.log, self.process = folder / "daemon.toml", folder / "log", None

    def serve(self, settings, *arguments):
        if settings is not None:
            self.config.write_text(settings)
            arguments = ("--config", self.config, *arguments)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "daemon", *arguments], cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, stderr=log
            )
        return self

    def has_said(self, words):
        return self.log.read_text().count(words)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log.read_text()


@pytest.fixture
def machine(workspace, tmp_path):
    """Call it for a new machine with a worker token for those projects."""
    made = []

    def make(*projects, url=workspace.server.url):
        made.append(Machine(tmp_path / f"machine{len(made)}", url, workspace.owner.secret("worker", projects=projects)))
        return made[-1]

    yield make
    for one in filter(lambda one: one.process, made):
        one.process.kill()
        one.process.wait()
        assert not one.has_said("Traceback"), one.log.read_text()


@pytest.fixture
def reviewer(tmp_path):
    return ScriptedReviewer(tmp_path / "reviewer")
