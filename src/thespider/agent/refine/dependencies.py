"""The checkout's installed packages and submodules, which no commit holds and the tests need."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from thespider.agent.git.repository import Repository
from thespider.agent.refine.work_tree import WorkTree

_DEPENDENCIES = ("node_modules", "vendor", "bower_components", "Pods")


def is_python_environment(folder: Path) -> bool:
    return os.path.lexists(folder / "pyvenv.cfg") or os.path.lexists(folder / "conda-meta")


def find_dependencies(repository: Repository, tree: WorkTree) -> list[str]:
    """Return their folders, from the checkout's root."""
    untracked = map(os.fsdecode, repository.names("ls-files", "-z", "--others", "--directory"))
    folders = [repository.root / name for name in untracked if name.endswith("/")]
    installed = [folder for folder in folders if folder.name in _DEPENDENCIES or is_python_environment(folder)]
    tree.reset()
    wanted = [folder.relative_to(repository.root) for folder in installed] + list(map(Path, tree.submodules))
    return [str(name) for name in wanted if _has_no_link(repository.root / name) and _has_no_link(tree.folder / name)]


def _has_no_link(path: Path) -> bool:
    return path.resolve() == path


@contextmanager
def copy_dependencies(tree: Path, checkout: Path, names: Sequence[str]) -> Iterator[None]:
    """Put copies of those folders into the work tree, and keep them beside it for the next run.

    A link would not do where there is no sandbox: from the real `node_modules`, a workspace's link leads to the
    checkout's code. A Python environment cannot be moved, so it is left out.
    """
    store = tree.with_name(f"{tree.name}-dependencies")
    store.mkdir(exist_ok=True)
    moved = {}
    try:
        for number, name in enumerate(names):
            original = checkout / name
            copy = store / str(number)
            place = tree / name
            if is_python_environment(original) or not original.is_dir() or os.path.lexists(place):
                continue
            if not copy.exists():
                _copy(original, copy, checkout, tree)
            place.parent.mkdir(parents=True, exist_ok=True)
            copy.rename(place)
            moved[place] = copy
        yield
    finally:
        for place, copy in moved.items():
            if place.is_dir() and _has_no_link(place):
                place.rename(copy)


def _copy(original: Path, copy: Path, checkout: Path, tree: Path) -> None:
    """Copy a folder. A link into the checkout then leads to the same place in the tree, and any other where it led."""
    copy.mkdir()
    with os.scandir(original) as scan:
        entries = list(scan)
    for entry in entries:
        if entry.is_symlink():
            target = Path(os.path.realpath(entry.path))
            if target.is_relative_to(checkout):
                target = tree / target.relative_to(checkout)
            (copy / entry.name).symlink_to(target)
        elif entry.is_dir():
            _copy(Path(entry.path), copy / entry.name, checkout, tree)
        elif entry.is_file() and os.access(entry.path, os.R_OK):
            shutil.copy2(entry.path, copy / entry.name)
