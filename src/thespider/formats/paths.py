"""Turning the paths that tools print into paths from the repository root."""

import posixpath
import re
from collections.abc import Iterable

MAX_PATH = 4096
_DRIVE = re.compile(r"/?([A-Za-z]):/")
# Where hosted CI checks a repository out, for logs that are imported on another machine.
_CI_CHECKOUT = re.compile(r"/home/runner/work/([^/]+)/\1/|/__w/([^/]+)/\2/|[A-Z]:/a/([^/]+)/\3/|/github/workspace/")


def normal_path(path: str) -> str:
    """With forward slashes, a capital drive letter and no `./`."""
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"{drive[1].upper()}:/{path[drive.end() :]}"
    return posixpath.normpath(path).replace("//", "/")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or _DRIVE.match(path) is not None


def repository_path(path: str, roots: Iterable[str | None]) -> str:
    """The path from the first of the roots that holds it. A path outside them all stays absolute."""
    path = normal_path(path)
    if is_absolute(path):
        for root in roots:
            if root and f"{path}/".startswith(folder := normal_path(root).rstrip("/") + "/"):
                return path[len(folder) :][:MAX_PATH] or "."
        if checkout := _CI_CHECKOUT.match(path):
            path = path[checkout.end() :]
    return path[:MAX_PATH]
