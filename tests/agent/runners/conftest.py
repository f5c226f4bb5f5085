"""A scripted model service, and a worker's environment that leads only to it."""

import os
import threading

import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_model_setup import AGENTS, require, scripted_environment, scripted_model_config
from thespider.agent.prompts import files_section, select_passes
from thespider.agent.runners import sandbox
from thespider.agent.runners.base import Question, Review
from thespider.agent.runners.registry import create_model_runner
from thespider.schemas.plans import FilePart


class Bench:
    """A small folder of code, an empty home and a service."""

    def __init__(self, tmp_path, monkeypatch, service):
        self.folder, self.home, self.service = tmp_path / "the code, frozen", tmp_path / "home", service
        self.stop = threading.Event()
        self._monkeypatch, self._path = monkeypatch, os.environ["PATH"]
        self.write({"app.py": "@lib/db.py\nrun(query)\n", "lib/db.py": "DB_CONTENT = 1\n"})

    def write(self, files, folder=None):
        for name, content in files.items():
            path = (folder or self.folder) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)

    def install(self, *agents, keys=True):
        """Replace the whole environment, so that no program or login of this machine is found."""
        self._monkeypatch.setenv("PATH", self._path)
        variables = scripted_environment(self.service, self.home, *agents)
        for name in os.environ.keys() - {"CI", "PYTEST_CURRENT_TEST", "THESPIDER_SANDBOX"}:
            self._monkeypatch.delenv(name)
        for name, value in variables.items():
            if keys or not name.endswith("_KEY"):
                self._monkeypatch.setenv(name, value)

    def stand_in(self, name, script):
        """A shell script in a program's place."""
        self.write({f"bin/{name}": f'#!/bin/sh\n[ "$1" = --version ] && echo 1.0.0 && exit\n{script}'}, self.home)
        (self.home / "bin" / name).chmod(0o755)

    def runner(self, name, *steps, **settings):
        self.install(*[name] * (name in AGENTS))
        self.service.steps = list(steps)
        return create_model_runner(scripted_model_config(name, self.service, **settings))

    def review(self, runner, *paths):
        files = [FilePart(path=path, blob="0") for path in paths or ["app.py"]]
        [general] = select_passes("security", "quick")
        details = {"profile": "security", "stop": self.stop, "closing": f"{files_section(files)}\n\n{general.focus}"}
        return runner.review(Review(snapshot=self.folder, files=files, instructions=general.task, **details))

    def ask(self, runner, task, **more):
        schema = {"type": "object", "properties": {"summary": {"type": "string"}}}
        return runner.ask(
            Question(task=task, instructions="Do it.", schema=schema, folder=self.folder, stop=self.stop, **more)
        )


@pytest.fixture
def bench(tmp_path, monkeypatch):
    with ScriptedModel() as service:
        yield Bench(tmp_path, monkeypatch, service)


@pytest.fixture
def bubblewrap():
    require(not sandbox.why_unavailable(), "bubblewrap")


@pytest.fixture(params=["bubblewrap", "no sandbox"])
def sandboxed(request, monkeypatch):
    """The test runs both ways."""
    if request.param == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    else:
        monkeypatch.setenv("THESPIDER_SANDBOX", "off")
    return request.param == "bubblewrap"
