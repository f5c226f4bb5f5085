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
        self._by_folder = defaultdict(list)
        kinds: dict[str, Counter[str]] = defaultdict(Counter)
        paths = [path for path, file in snapshot.files.items() if not file.generated]
        for path in paths:
            folder = path.rpartition("/")[0]
            self._by_folder[folder].append(path)
            below = folder.removeprefix(snapshot.manifest.root).split("/")[:2]
            kinds[folder if len(below) < 2 else snapshot.manifest.root + "/".join(below)][file_suffix(path)] += 1
        largest = sorted(sorted(kinds, key=lambda folder: -kinds[folder].total())[:MAX_FOLDERS])
        folders = (f"{folder or '.'}/  {_mix(kinds[folder])}" for folder in largest)
        landmarks = sorted(filter(_LANDMARK.search, paths), key=lambda path: (path.count("/"), path))
        self._overview = _section("Folders", folders) + _section("Entry points and settings", landmarks[:MAX_LANDMARKS])

    def around(self, paths: Sequence[str]) -> str:
        folders, own = dict.fromkeys(path.rpartition("/")[0] for path in paths), set(paths)
        neighbours = [path for folder in folders for path in self._by_folder[folder] if path not in own]
        return (self._overview + _section("Beside the files to review", neighbours[:MAX_NEIGHBOURS])).strip()


def _mix(suffixes: Counter[str]) -> str:
    return ", ".join(f"{count} {'.' + suffix if suffix else 'other'}" for suffix, count in suffixes.most_common(3))


def _section(title: str, entries: Iterable[str]) -> str:
    listed = "".join(f"  {printable(entry[:200])}\n" for entry in entries)
    return f"{title}:\n{listed}\n" if listed else ""
