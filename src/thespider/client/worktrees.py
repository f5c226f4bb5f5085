"""The work trees that share one git repository, read from git's files so that no command waits for a process."""

import os
import re
from pathlib import Path


def list_work_tree_folders(folder: Path) -> list[Path]:
    """The same folder in each work tree of its repository, the main one first. Elsewhere, the folder alone.

    A bare repository's own folder stands for the main work tree.
    """
    top = _top(folder)
    if top is None:
        return [folder]
    try:
        tops = _work_trees(_common_dir(top))
    except (OSError, ValueError):
        return [folder]
    if top not in tops:  # a copied `.git` file names a repository that does not know this folder
        return [folder]
    return [other / folder.relative_to(top) for other in tops]


def main_work_tree_folder(folder: Path) -> Path:
    """Return the same folder in its repository's main work tree."""
    return list_work_tree_folders(folder)[0]


def checked_out_branch(folder: Path) -> str | None:
    """None if git's files do not plainly say, as on a detached HEAD or outside a repository."""
    if (top := _top(folder)) is None:
        return None
    try:
        own = _named_in(top / ".git") if (top / ".git").is_file() else top / ".git"
        head = (own / "HEAD").read_text("utf-8") if (own / "HEAD").is_file() else ""
    except (OSError, ValueError):
        return None
    named = re.fullmatch(r"ref: refs/heads/([^.]\S*)\s*", head)  # under reftable it is always `.invalid`
    return named[1] if named else None


def _top(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def _work_trees(common: Path) -> list[Path]:
    """Only those that lead back to the repository, since a download's `.git` can name any folder."""
    records = sorted(common.glob("worktrees/*/gitdir"))
    if not records:
        return []
    linked = [_named_in(record).parent for record in records]
    main = _main_work_tree(common)
    return [main if _belongs(main, common) else common, *(top for top in linked if _belongs(top, common))]


def _main_work_tree(common: Path) -> Path:
    if common.name == ".git":
        return common.parent
    of_submodule = re.search(rb"^\s*worktree = (.+)$", (common / "config").read_bytes(), re.MULTILINE)
    return (common / os.fsdecode(of_submodule[1])).resolve() if of_submodule else common


def _belongs(top: Path, common: Path) -> bool:
    return os.path.exists(top / ".git") and _common_dir(top) == common  # noqa: PTH110 (false where access is denied)


def _common_dir(top: Path) -> Path:
    entry = top / ".git"
    if not entry.is_file():
        return entry
    own = _named_in(entry)
    return own.parent.parent if own.parent.name == "worktrees" else own


def _named_in(file: Path) -> Path:
    name = file.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
    return (file.parent / os.fsdecode(name)).resolve()
