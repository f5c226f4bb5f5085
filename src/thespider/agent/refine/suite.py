"""The user's test command, run on the work tree with one change or another."""

import os
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thespider.agent.git import Repository
from thespider.agent.refine.work_tree import Change, WorkTree
from thespider.agent.runners.user_tests import run_tests
from thespider.formats.secrets import mask

FIRST_RUN_SECONDS = 3600
_SHORTEST_LIMIT = 120
_SLOWER_AT_MOST = 10  # times the first run; a fix may have brought an endless loop
_SHOWN_OUTPUT = 4000
_DEPENDENCIES = ("node_modules", "vendor", "bower_components", "Pods")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(kw_only=True)
class Suite:
    command: str
    repository: Repository
    subfolder: str  # where the command runs
    stop: threading.Event
    network: bool = False
    variables: Sequence[str] = ()
    hidden: Sequence[Path] = ()
    _limit: float | None = field(default=None, init=False)
    _borrowed: list[str] = field(default_factory=list, init=False)

    def failure(self, tree: WorkTree, change: Change) -> str | None:
        """None if the tests pass with that change, or else the end of their output. Raises TimeoutError."""
        if self._limit is None:
            self._borrowed = _dependencies(self.repository, tree)
        tree.reset(change)
        started, limit = time.monotonic(), self._limit or FIRST_RUN_SECONDS
        finished = run_tests(
            self.command,
            tree.folder,
            timeout=limit,
            stop=self.stop,
            network=self.network,
            variables=self.variables,
            hidden=self.hidden,
            subfolder=self.subfolder,
            checkout=self.repository.root,
            borrowed=self._borrowed,
        )
        if finished.ending == "cancelled":
            raise TimeoutError
        self._limit = self._limit or max(_SLOWER_AT_MOST * (time.monotonic() - started), _SHORTEST_LIMIT)
        if finished.ending == "exited" and not finished.exit_code:
            return None
        endings = {"timeout": f"stopped after {limit:.0f} s", "overflow": "stopped after 64 MiB of output"}
        output = mask(_COLOUR.sub("", finished.output[-4 * _SHOWN_OUTPUT :]))[-_SHOWN_OUTPUT:].strip()
        return f"{output}\n({endings.get(finished.ending, f'exit code {finished.exit_code}')})".strip()


def _dependencies(repository: Repository, tree: WorkTree) -> list[str]:
    """The checkout's installed packages and submodules, which no commit holds and the tests need."""
    untracked = map(os.fsdecode, repository.names("ls-files", "-z", "--others", "--directory"))
    folders = [repository.root / name for name in untracked if name.endswith("/")]
    installed = [
        folder
        for folder in folders
        if folder.name in _DEPENDENCIES
        or os.path.lexists(folder / "pyvenv.cfg")
        or os.path.lexists(folder / "conda-meta")
    ]
    tree.reset()
    wanted = [folder.relative_to(repository.root) for folder in installed] + list(map(Path, tree.submodules))
    return [
        str(name)
        for name in wanted
        if all((root / name).resolve() == root / name for root in (repository.root, tree.folder))  # through no link
    ]
