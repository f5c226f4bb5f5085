"""The work trees that share one git repository, read from git's files so that no command waits for a process."""

import os
import re
from pathlib import Path


def list_work_tree_folders(folder: Path) -> list[Path]:
    """List the same folder in each work tree of its repository, the main one first. Outside one, the folder alone.

    A bare repository's own folder stands for the main work tree.
    """
    top = _find_top(folder)
    if top is None:
        return [folder]
    try:
        tops = _list_work_trees(_common_dir(top))
    except (OSError, ValueError):
        return [folder]
    if top not in tops:  # a copied `.git` file names a repository that does not know this folder
        return [folder]
    return [other / folder.relative_to(top) for other in tops]


def main_work_tree_folder(folder: Path) -> Path:
    """Return the same folder in its repository's main work tree."""
    return list_work_tree_folders(folder)[0]


def checked_out_branch(folder: Path) -> str | None:
    """Return the branch, or None if git's files do not plainly say, as on a detached HEAD or outside a repository."""
    top = _find_top(folder)
    if top is None:
        return None
    try:
        git_dir = _read_path_file(top / ".git") if (top / ".git").is_file() else top / ".git"
        head = (git_dir / "HEAD").read_text("utf-8") if (git_dir / "HEAD").is_file() else ""
    except (OSError, ValueError):
        return None
    match = re.fullmatch(r"ref: refs/heads/([^.]\S*)\s*", head)  # under reftable it is always `.invalid`
    return match[1] if match else None


def _find_top(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def _list_work_trees(common: Path) -> list[Path]:
    """List only the work trees that lead back to the repository, since a download's `.git` can name any folder."""
    records = sorted(common.glob("worktrees/*/gitdir"))
    if not records:
        return []
    linked = [_read_path_file(record).parent for record in records]
    main = _main_work_tree(common)
    if not _belongs_to(main, common):
        main = common
    return [main] + [top for top in linked if _belongs_to(top, common)]


def _main_work_tree(common: Path) -> Path:
    if common.name == ".git":
        return common.parent
    submodule_setting = re.search(rb"^\s*worktree = (.+)$", (common / "config").read_bytes(), re.MULTILINE)
    return (common / os.fsdecode(submodule_setting[1])).resolve() if submodule_setting else common


def _belongs_to(top: Path, common: Path) -> bool:
    # Unlike Path.exists, this is false where access is denied.
    return os.path.exists(top / ".git") and _common_dir(top) == common  # noqa: PTH110


def _common_dir(top: Path) -> Path:
    entry = top / ".git"
    if not entry.is_file():
        return entry
    git_dir = _read_path_file(entry)
    return git_dir.parent.parent if git_dir.parent.name == "worktrees" else git_dir


def _read_path_file(file: Path) -> Path:
    name = file.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
    return (file.parent / os.fsdecode(name)).resolve()
