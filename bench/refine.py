"""What each step of a fix costs on top of the model and the tests.

python bench/refine.py FOLDER...

Each folder is copied into a new repository. The fixer appends a line to a file, and the tests are `true`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.objections import objection_to
from thespider.agent.refine.suite import Suite
from thespider.agent.refine.work_tree import WorkTree
from thespider.agent.runners.contract import Question
from thespider.agent.runners.registry import model_runner_for
from thespider.agent.scope import Scope
from thespider.client.config import Model


@contextmanager
def timed(step):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"  {step:<36}{time.perf_counter() - wall:6.2f} s, CPU {sum(os.times()[:4]) - cpu:5.2f} s")


def measure(source, scratch):
    root = shutil.copytree(source, scratch / "checkout", ignore=shutil.ignore_patterns(".git", "__pycache__"))
    (root / "flawed.py").write_text("x = 1\n")
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], cwd=root, check=True)
    scope, stop = Scope.of(root, root, ()), threading.Event()
    repository = scope.repository
    head = repository.commit("HEAD")
    print(f"{source}: {len(repository.entries(head)):,} files, load {os.getloadavg()[0]:.1f}")
    branch = FixBranch.newest(repository, "main", head)
    suite = Suite(command="true", repository=repository, subfolder="", stop=stop)
    fixer = model_runner_for(Model(code="x", agent="command", command='echo y=2 >> "$THESPIDER_SNAPSHOT/flawed.py"'))

    with timed("once: work tree and snapshot"):
        tree, snapshot = WorkTree(repository, head, scratch / "work"), scope.freeze(head, scratch / "snapshot")
        tree.reset()
    with timed("once: tests before any fix"):
        assert suite.failure(tree, {}) is None
    with timed("each fix: the fixer's copy"):
        assert not fixer.ask(Question(task="fix", instructions="", schema={}, folder=tree.folder, stop=stop)).failure
    with timed("each fix: reading and checking it"):
        change = tree.change()
        assert not objection_to(change, ["flawed.py"], "true")
    with timed("each run of the tests"):
        assert suite.failure(tree, change) is None
    with timed("each retest by a model: its copy"):
        shutil.rmtree(snapshot.unpack())
    with timed("each commit"):
        tree.move_to(branch.commit(change, "Fix\n"))


for folder in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(folder), Path(scratch).resolve())
