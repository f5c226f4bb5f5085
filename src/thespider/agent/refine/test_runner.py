"""The user's test command, run on the work tree with one change or another."""

import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from thespider.agent.git.repository import Repository
from thespider.agent.process import Finished
from thespider.agent.refine.dependencies import copy_dependencies, find_dependencies
from thespider.agent.refine.file_watch import FileWatch
from thespider.agent.refine.installations import Installations
from thespider.agent.refine.run_tests import environment_for_tests, run_tests
from thespider.agent.refine.work_tree import Change, Edit, Version, WorkTree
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
    """The tests may have run other code than the fix. The message says why."""


class Suite:
    """The user's tests. Call `check_baseline` first."""

    def __init__(
        self,
        *,
        command: str,
        repository: Repository,
        subfolder: str,
        stop: threading.Event,
        network: bool = False,
        variables: Sequence[str] = (),
        hidden: Sequence[Path] = (),
    ) -> None:
        self.command = command
        self._repository = repository
        self._subfolder = subfolder  # where the command runs
        self._stop = stop
        self._network = network
        self._variables = variables
        self._hidden = hidden
        self._time_limit: float | None = None

    def check_baseline(self, tree: WorkTree) -> str | None:
        """Find the checkout's dependencies, and `check` the tree with no change."""
        checkout = self._repository.root
        env = environment_for_tests(self._variables, network=self._network)
        self._borrowed = find_dependencies(self._repository, tree)
        self._installations = Installations(checkout, checkout / self._subfolder, self._borrowed, self.command, env)
        return self.check(tree, {})

    def check_fix(self, tree: WorkTree, change: Change, code: Change) -> str | None:
        """As `check`, but raises Untested if the tests may have run another version of `code`, the fix itself."""
        unconfined = bool(sandbox.why_unavailable())
        # In the sandbox the tree covers the checkout, so only an installed copy can stand in for it.
        originals = [self._repository.root / path for path in code] if unconfined else []
        with FileWatch(originals) as watch:
            output = self.check(tree, change)
            if opened := watch.opened():
                raise Untested(f"the tests read the unfixed {opened}; something leads them back into your checkout")
        if output:
            return output
        for path, edit in code.items():
            if not (edit.before and edit.after and detect_syntax(path, edit.after.content)):
                continue
            other = self._installations.other_copy(path)
            # Tests that still pass with the file spoiled did not load it. macOS does not tell when a file is opened,
            # so there every changed file is checked.
            if other or (unconfined and not watch.works):
                spoiled = Edit(edit.before, Version(edit.after.mode, _NO_PROGRAM))
                if not self.check(tree, change | {path: spoiled}):
                    instead = other or "your checkout"
                    raise Untested(f"the tests pass even if {path} is no program; they may be using {instead} instead")
        return None

    def check(self, tree: WorkTree, change: Change) -> str | None:
        """Run the tests with that change. Return None if they pass, else their output's end. Raises TimeoutError."""
        tree.reset(change)
        limit = self._time_limit or FIRST_RUN_SECONDS
        copied = self._borrowed if sandbox.why_unavailable() else ()
        with copy_dependencies(tree.folder, self._repository.root, copied):
            started = time.monotonic()
            finished = run_tests(
                self.command,
                tree.folder,
                timeout=limit,
                stop=self._stop,
                network=self._network,
                variables=self._variables,
                hidden=self._hidden,
                subfolder=self._subfolder,
                checkout=self._repository.root,
                borrowed=self._borrowed,
                editable=self._installations.editable_folders(),
            )
        if finished.ending == "cancelled":
            raise TimeoutError
        if self._time_limit is None:
            self._time_limit = max(_SLOWER_AT_MOST * (time.monotonic() - started), _SHORTEST_LIMIT)
        if finished.ending == "exited" and not finished.exit_code:
            return None
        return _describe_failure(finished, limit)


def _describe_failure(finished: Finished, limit: float) -> str:
    endings = {"timeout": f"stopped after {limit:.0f} s", "overflow": "stopped after 64 MiB of output"}
    ending = endings.get(finished.ending, f"exit code {finished.exit_code}")
    output = mask(_COLOUR.sub("", finished.output[-4 * _SHOWN_OUTPUT :]))[-_SHOWN_OUTPUT:].strip()
    return f"{output}\n({ending})".strip()
