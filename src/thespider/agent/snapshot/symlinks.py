"""Where a snapshot's symlinks lead, by its manifest alone. A pull request must not hide code behind one."""

import posixpath
from collections.abc import Container
from itertools import dropwhile

from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.languages import is_source
from thespider.agent.source.paths import parent_folders

_MAX_HOPS = 40


def link_target(snapshot: Snapshot, path: str) -> str | None:
    """Return where a link leads. None for a loop, a way out of the repository, or one through a linked folder."""
    links = snapshot.manifest.links
    for _ in range(_MAX_HOPS):
        text = links.get(path)
        if text is None:
            return None if _is_outside(path) or _has_linked_folder(path, links) else path
        if _leaves_named_folder(text):
            return None
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
    return None


def _is_outside(path: str) -> bool:
    return path.partition("/")[0] in ("", "..")


def _has_linked_folder(path: str, links: Container[str]) -> bool:
    return any(folder.removesuffix("/") in links for folder in parent_folders(path))


def _leaves_named_folder(text: str) -> bool:
    """Whether it is like `a/../b`, where `a` could be a link."""
    after_leading_dots = dropwhile(lambda name: name in (".", ".."), text.split("/"))
    return ".." in after_leading_dots


def changed_links(base: Snapshot, head: Snapshot, changed: Container[str | None]) -> set[str]:
    """Return the links that lead elsewhere now, or to a changed file."""
    paths = set()
    for path, text in head.manifest.links.items():
        target = link_target(head, path)
        if text != base.manifest.links.get(path) or target != link_target(base, path) or target in changed:
            paths.add(path)
    return paths


def has_unreviewed_source(snapshot: Snapshot, target: str, reviewed: Container[str]) -> bool:
    """Whether a link's target is, or may be, a folder with source that no reviewer takes."""
    if target in snapshot.files or target in snapshot.manifest.skipped:
        return False
    folder = "" if target == "." else f"{target}/"
    if any(file.source and path.startswith(folder) and path not in reviewed for path, file in snapshot.files.items()):
        return True
    for reason, paths in snapshot.skipped_below(folder).items():
        if reason in ("ignored", "empty"):  # no commit has an ignored file
            continue
        if any(_may_hide_source(snapshot, path, reason) for path in paths):
            return True
    return False


def _may_hide_source(snapshot: Snapshot, skipped_path: str, reason: str) -> bool:
    if skipped_path.endswith("/") or is_source(skipped_path):
        return True
    return reason == "symlink" and link_target(snapshot, skipped_path) not in snapshot.files
