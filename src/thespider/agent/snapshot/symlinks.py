"""Where a snapshot's symlinks lead, by its manifest alone. A pull request must not hide code behind one."""

import posixpath
from collections.abc import Container
from itertools import dropwhile

from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.languages import is_source


def link_target(snapshot: Snapshot, path: str) -> str | None:
    """None for a loop, a way out of the repository, or one through a folder that is or could be a link."""
    links = snapshot.manifest.links
    for _ in range(40):
        if (text := links.get(path)) is None:
            names = path.split("/")
            is_indirect = any("/".join(names[:depth]) in links for depth in range(1, len(names)))
            return None if names[0] in ("", "..") or is_indirect else path
        if ".." in dropwhile({".", ".."}.__contains__, text.split("/")):
            return None
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
    return None


def changed_links(base: Snapshot, head: Snapshot, changed: Container[str | None]) -> set[str]:
    """Those that lead elsewhere now, or to a changed file."""
    return {
        path
        for path, text in head.manifest.links.items()
        if text != base.manifest.links.get(path)
        or (target := link_target(head, path)) != link_target(base, path)
        or target in changed
    }


def has_unreviewed_source(snapshot: Snapshot, target: str, reviewed: Container[str]) -> bool:
    """Whether a link's target is, or may be, a folder with source that no reviewer takes."""
    if target in snapshot.files or target in snapshot.manifest.skipped:
        return False
    folder = "" if target == "." else f"{target}/"
    if any(file.source and path.startswith(folder) and path not in reviewed for path, file in snapshot.files.items()):
        return True
    return any(
        path.endswith("/")
        or is_source(path)
        or (why == "symlink" and link_target(snapshot, path) not in snapshot.files)
        for why, paths in snapshot.skipped_below(folder).items()
        if why not in ("ignored", "empty")  # no commit has the former
        for path in paths
    )
