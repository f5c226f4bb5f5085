"""A fixer works on a copy of the work tree, without links or git's files. We carry its edits over."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from thespider.agent.runners.file_states import FileState, walk_files
from thespider.agent.runners.llm.sources import OutOfBounds, is_git_folder, regular_files, resolve_inside

_LONG_AGO = 10**9


class WorkingCopy:
    def __init__(self, work_tree: Path, folder: Path) -> None:
        """Copy the work tree to `folder`, which must be new and alone in its parent."""
        self._work_tree = work_tree.resolve()
        self._folder = folder
        folder.mkdir()
        for path in regular_files(work_tree):
            _copy(work_tree / path, folder / path)
            os.utime(folder / path, (_LONG_AGO, _LONG_AGO))  # so that an edit in the same clock tick shows
        self._before = dict(walk_files(folder))

    def apply(self, attempted: Iterable[str]) -> None:
        """Make the same changes in the work tree. Raises OutOfBounds, with nothing changed, if one is not allowed."""
        for path in attempted:
            try:
                resolve_inside(self._folder, path)
            except OutOfBounds as error:
                raise OutOfBounds(f"it tried a write that is not allowed: {error}") from error
        after = dict(walk_files(self._folder))
        changed = [path for path, state in after.items() if self._before.get(path) != state]
        removed = [path for path in self._before if path not in after]
        siblings = [path.name for path in self._folder.parent.iterdir() if path != self._folder]
        if siblings:
            raise OutOfBounds(f"it wrote to ../{min(siblings)}, which is outside the repository")
        for path in changed:
            self._check_allowed(path, after[path])

        for path in removed:
            self._remove(path)
        for path in changed:
            _copy(self._folder / path, self._work_tree / path)

    def _check_allowed(self, path: str, state: FileState) -> None:
        if any(map(is_git_folder, path.split("/"))):
            raise OutOfBounds(f"it wrote to git's own files: {path}")
        if not stat.S_ISREG(state.mode):
            raise OutOfBounds(f"it made {path}, which is not a regular file")
        if resolve_inside(self._work_tree, path) != self._work_tree / path:
            raise OutOfBounds(f"it wrote to {path}, which is behind a link")

    def _remove(self, path: str) -> None:
        """Delete the file from the work tree, with those of its folders that the fixer deleted too."""
        (self._work_tree / path).unlink()
        for folder in Path(path).parents[:-1]:
            if not (self._folder / folder).is_dir():
                with contextlib.suppress(OSError):  # not empty yet
                    (self._work_tree / folder).rmdir()


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644)
