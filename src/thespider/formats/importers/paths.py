"""Turning the paths that tools print into paths from the repository root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import chain

from thespider.schemas.reports import Report

MAX_PATH = 4096

HasFile = Callable[[str], bool]  # whether the checkout has a file at this path from its root

_DRIVE = re.compile(r"/?([A-Za-z]):[/\\]")
# Where CI services check a repository out, for a log whose files the checkout does not have.
_CI_CHECKOUT = re.compile(
    r"(?:/home/runner/work|/Users/runner/work|/__w|[A-Z]:/a|.*/_work)/([^/]+)/\1/|/github/workspace/"  # GitHub
    r"|(?:/home/vsts/work|/Users/runner/work|/__w|[A-Z]:/a|.*/_work)/\d+/s/"  # Azure Pipelines
    r"|/opt/atlassian/pipelines/agent/build/"
    r"|/(?:home/circleci|root)/project/"
    r"|/home/travis/build/[^/]+/[^/]+/"
    r"|/codebuild/output/src\d+/src/"
    r"|.*/\.?[Jj]enkins(?:_home|/agent)?/workspace/[^/]+/"
    r"|/drone/src/"
)
_INSTALLED = re.compile(r"/(?:site-packages|dist-packages|node_modules|pkg/mod)/|^/usr/(?:local/)?(?:include|lib)/")
_MAX_DEPTH = 40
_SAMPLE = 500


def has_no_file(path: str) -> bool:
    return False


def normalize_path(path: str) -> str:
    """Write the path with forward slashes, a capital drive letter and no `./`."""
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"{drive[1].upper()}:/{path[drive.end() :]}"
    return posixpath.normpath(path).replace("//", "/")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or _DRIVE.match(path) is not None


def repository_path(path: str, roots: Iterable[str | None]) -> str:
    """Return the path from the first of the roots that holds it. A path outside them all stays absolute."""
    path = normalize_path(path)
    if not is_absolute(path):
        return path[:MAX_PATH]
    for root in filter(None, roots):
        folder = _as_folder(root)
        if f"{path}/".startswith(folder):
            return path[len(folder) :][:MAX_PATH] or "."
    if checkout := _CI_CHECKOUT.match(path):
        path = path[checkout.end() :]
    return path[:MAX_PATH]


def place_citations(reports: list[Report], root: str | None, has_file: HasFile) -> None:
    """Make the paths that one log's reports cite start at the repository's root."""
    citations = list(chain.from_iterable(report.files for report in reports))
    roots = [root, guess_build_folder({citation.path for citation in citations}, root, has_file)]
    for citation in citations:
        citation.path = repository_path(citation.path, roots)


def guess_build_folder(
    paths: Iterable[str], root: str | None, has_file: HasFile, stated: Collection[str] = ()
) -> str | None:
    """Guess where the repository was when a log was made: the folder from which most paths are files here.

    None for a log that was made under `root`, or whose files the checkout lacks. `stated` are the log's own roots.
    """
    absolute = sorted({normalize_path(path) for path in paths if is_absolute(path)})
    if not root or any(path.startswith(_as_folder(root)) for path in absolute):
        return None
    sample = absolute[:: len(absolute) // _SAMPLE + 1]
    files = _files_by_folder(sample, has_file)
    stated_folders = {_as_folder(folder) for folder in stated}
    checkout_name = f"/{posixpath.basename(normalize_path(root))}/"

    def rank(folder: str) -> tuple[int, bool, bool, bool, int]:
        is_ci_checkout = _CI_CHECKOUT.fullmatch(folder) is not None
        is_namesake = folder.endswith(checkout_name)
        return len(files[folder]), is_ci_checkout, is_namesake, folder in stated_folders, -len(folder)

    def is_coincidence(folder: str) -> bool:
        """One bare name, such as `utils.py`, does not overrule a known root: it may be in a folder that is new."""
        if len(files[folder]) > 1 or "/" in files[folder][0] or folder.endswith(checkout_name):
            return False
        known_path = repository_path(folder + files[folder][0], stated)
        return not is_absolute(known_path) and known_path != files[folder][0]

    return max((folder for folder in files if not is_coincidence(folder)), key=rank, default=None)


def _files_by_folder(paths: list[str], has_file: HasFile) -> dict[str, list[str]]:
    """For each folder above the paths, list those of them that are files here when counted from it."""
    files = defaultdict(list)
    for path in paths:
        for slash in list(re.finditer("/", path))[:_MAX_DEPTH]:
            folder = path[: slash.end()]
            rest = path[slash.end() :]
            if not _INSTALLED.search(folder) and has_file(rest):
                files[folder].append(rest)
    return files


def _as_folder(path: str) -> str:
    return normalize_path(path).rstrip("/") + "/"
