"""A page that tells a reviewer how the repository is laid out, and what lies beside its files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.languages import file_suffix
from thespider.schemas.text import printable

MAX_FOLDERS = 40
MAX_LANDMARKS = 25
MAX_NEIGHBOURS = 60

_LANDMARK = re.compile(
    r"(?:^|/)(?:(?:main|app|server|urls|routes?|router|settings|config|middleware|auth\w*|permissions|schema|security)"
    r"\.\w+|package\.json|pyproject\.toml|go\.mod|Cargo\.toml|pom\.xml|Gemfile|composer\.json|Dockerfile)$",
    re.I,
)


class RepositoryMap:
    def __init__(self, snapshot: Snapshot) -> None:
        paths = [path for path, file in snapshot.files.items() if not file.generated]
        self._by_folder = defaultdict(list)
        for path in paths:
            self._by_folder[_folder(path)].append(path)
        landmarks = sorted(filter(_LANDMARK.search, paths), key=lambda path: (path.count("/"), path))
        self._overview = _section("Folders", _describe_folders(paths, snapshot.manifest.root))
        self._overview += _section("Entry points and settings", landmarks[:MAX_LANDMARKS])

    def render(self, paths: Sequence[str]) -> str:
        """Return the overview, and the other files in the folders of those paths."""
        reviewed = set(paths)
        neighbours = []
        for folder in dict.fromkeys(map(_folder, paths)):
            neighbours += [path for path in self._by_folder[folder] if path not in reviewed]
        return (self._overview + _section("Beside the files to review", neighbours[:MAX_NEIGHBOURS])).strip()


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _describe_folders(paths: list[str], root: str) -> list[str]:
    """Return a line for each of the largest folders, down to two levels below the root."""
    suffixes: dict[str, Counter[str]] = defaultdict(Counter)
    for path in paths:
        folder = _folder(path)
        levels = folder.removeprefix(root).split("/")
        if len(levels) >= 2:
            folder = root + "/".join(levels[:2])
        suffixes[folder][file_suffix(path)] += 1
    largest = sorted(suffixes, key=lambda folder: -suffixes[folder].total())[:MAX_FOLDERS]
    return [f"{folder or '.'}/  {_commonest_suffixes(suffixes[folder])}" for folder in sorted(largest)]


def _commonest_suffixes(suffixes: Counter[str]) -> str:
    return ", ".join(f"{count} {'.' + suffix if suffix else 'other'}" for suffix, count in suffixes.most_common(3))


def _section(title: str, entries: Iterable[str]) -> str:
    listed = "".join(f"  {printable(entry[:200])}\n" for entry in entries)
    return f"{title}:\n{listed}\n" if listed else ""
