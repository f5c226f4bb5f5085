"""The user's test command, run on the work tree with one change or another."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thespider.agent.git.repository import Repository
from thespider.agent.refine.dependencies import copies_in, dependencies
from thespider.agent.refine.file_watch import FileWatch
from thespider.agent.refine.installations import Installations
from thespider.agent.refine.run_tests import environment_for_tests, run_tests
from thespider.agent.refine.work_tree import Change, Edit, WorkTree
from thespider.agent.runners import sandbox
from thespider.agent.source.languages import detect_syntax
from thespider.formats.secrets.masking import mask

FIRST_RUN_SECONDS = 3600
_SHORTEST_LIMIT = 120
_SLOWER_AT_MOST = 10  # times the first run; a fix may have brought an endless loop
_SHOWN_OUTPUT = 4000
_NO_PROGRAM = b"<?php ) ] } this parses in no language\n"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Untested(Exception):
    """With the cause."""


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
    _borrowed: list[str] = field(init=False)
    _installations: Installations = field(init=False)

    def failure_before(self, tree: WorkTree) -> str | None:
        """The first run, with no change."""
        checkout, env = self.repository.root, environment_for_tests(self.variables, network=self.network)
        self._borrowed = dependencies(self.repository, tree)
        self._installations = Installations(checkout, checkout / self.subfolder, self._borrowed, self.command, env)
        return self.failure(tree, {})

    def failure_of_fix(self, tree: WorkTree, change: Change, code: Change) -> str | None:
        """As `failure`, but raises Untested if the tests may have run another version of `code`, the fix itself."""
        checkout, unconfined = self.repository.root, bool(sandbox.why_unavailable())
        # In the sandbox the tree covers the checkout, so only an installed copy can stand in for it.
        with FileWatch([checkout / path for path in code if unconfined]) as watch:
            output = self.failure(tree, change)
            if opened := watch.opened():
                raise Untested(f"the tests read the unfixed {opened}; something leads them back into your checkout")
        if output:
            return output
        for path, edit in code.items():
            if not (edit.before and edit.after and detect_syntax(path, edit.after.content)):
                continue
            other = self._installations.other_copy(path)
            if other or (unconfined and not watch.works):
                spoiled = Edit(edit.before, edit.after._replace(content=_NO_PROGRAM))
                if not self.failure(tree, change | {path: spoiled}):
                    instead = other or "your checkout"
                    raise Untested(f"the tests pass even if {path} is no program; they may be using {instead} instead")
        return None

    def failure(self, tree: WorkTree, change: Change) -> str | None:
        """None if the tests pass with that change, or else the end of their output. Raises TimeoutError."""
        tree.reset(change)
        limit = self._limit or FIRST_RUN_SECONDS
        with copies_in(tree.folder, self.repository.root, self._borrowed if sandbox.why_unavailable() else ()):
            started = time.monotonic()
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
                editable=self._installations.editable_folders(),
            )
        if finished.ending == "cancelled":
            raise TimeoutError
        self._limit = self._limit or max(_SLOWER_AT_MOST * (time.monotonic() - started), _SHORTEST_LIMIT)
        if finished.ending == "exited" and not finished.exit_code:
            return None
        endings = {"timeout": f"stopped after {limit:.0f} s", "overflow": "stopped after 64 MiB of output"}
        output = mask(_COLOUR.sub("", finished.output[-4 * _SHOWN_OUTPUT :]))[-_SHOWN_OUTPUT:].strip()
        return f"{output}\n({endings.get(finished.ending, f'exit code {finished.exit_code}')})".strip()
