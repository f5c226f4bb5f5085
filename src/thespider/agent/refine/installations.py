"""Where Python and Node could find the project's code, other than in the work tree."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


class Installations:
    """The places where a test command finds installed packages.

    `folder` is where the command starts in the checkout, and `env` what it is given.
    """

    def __init__(self, checkout: Path, folder: Path, borrowed: Sequence[str], command: str, env: Mapping[str, str]):
        self._checkout = checkout
        installed = [checkout / name for name in borrowed if Path(name).name == "node_modules"]
        stores = [folder / ".pnpm/node_modules" for folder in installed]
        self._node_path = [*installed, *stores, *_split_search_path(env.get("NODE_PATH"))]
        self._python_path = _split_search_path(env.get("PYTHONPATH"))
        self._site_folders = []
        for prefix in dict.fromkeys([*(checkout / name for name in borrowed), *_python_prefixes(folder, command, env)]):
            for site in prefix.glob("lib/python*/*-packages"):
                self._site_folders.append(site)
                self._python_path += _editable_folders(site)

    def editable_folders(self) -> list[Path]:
        """Return the checkout's folders from which Python imports, relative to it."""
        folders = (folder.resolve() for folder in self._python_path)
        return [folder.relative_to(self._checkout) for folder in folders if folder.is_relative_to(self._checkout)]

    def other_copy(self, path: str) -> Path | None:
        """Find an installed copy of that file of the checkout, or its twin in another checkout."""
        file = self._checkout / path
        for candidate in (*self._python_candidates(file), *self._node_candidates(file)):
            if os.path.isfile(candidate) and candidate.resolve() != file:  # noqa: PTH113
                return candidate
        return None

    def _python_candidates(self, file: Path) -> Iterator[Path]:
        """Yield the paths at which Python could find the same module."""
        for top in self._folders_above(file):
            if not (top / "__init__.py").exists():
                yield from (root / file.relative_to(top) for root in (*self._site_folders, *self._python_path))

    def _node_candidates(self, file: Path) -> Iterator[Path]:
        """Yield the paths at which Node could find the file's package.

        A package may be installed as built, so its manifest stands for all of its files.
        """
        for top in self._folders_above(file):
            if name := _package_name(top / "package.json"):
                above = [folder / "node_modules" for folder in top.parents]
                for root in above + self._node_path:
                    if (root / name).resolve() != top:
                        yield root / name / "package.json"
                return

    def _folders_above(self, file: Path) -> list[Path]:
        return [folder for folder in file.parents if folder.is_relative_to(self._checkout)]


def _split_search_path(search_path: str | None) -> list[Path]:
    return [Path(entry) for entry in (search_path or "").split(os.pathsep) if entry.startswith("/")]


def _python_prefixes(folder: Path, command: str, env: Mapping[str, str]) -> list[Path]:
    """Return the Python installations that the command may use."""
    prefixes = [*_split_search_path(env.get("VIRTUAL_ENV")), *_split_search_path(env.get("CONDA_PREFIX"))]
    for programs in _split_search_path(env.get("PATH")):
        prefixes += programs.parent.glob("versions/*") if programs.name == "shims" else [programs.parent]
    with suppress(ValueError):
        for word in shlex.split(command):
            if "/bin/" in word:
                prefixes.append(folder / os.path.expanduser(word.rpartition("/bin/")[0]))  # noqa: PTH111
    return [*prefixes, Path.home() / ".local"]


def _editable_folders(site: Path) -> Iterator[Path]:
    """Yield what `.pth` files add to the path, and the folders that hold what setuptools' finders map."""
    for file in (*site.glob("*.pth"), *site.glob("__editable__*.py")):
        with suppress(OSError):
            text = os.fsdecode(file.read_bytes())
            if file.suffix == ".py":
                yield from (Path(mapped).parent for mapped in _QUOTED_PATH.findall(text))
            else:
                lines = (line.strip() for line in text.splitlines())
                yield from (site / line for line in lines if line and not line.startswith(("#", "import")))


def _package_name(manifest: Path) -> str | None:
    with suppress(OSError, ValueError, AttributeError):
        name = json.loads(manifest.read_bytes()).get("name")
        return name if isinstance(name, str) and re.fullmatch(r"(?:@[\w.-]+/)?\w[\w.-]{0,213}", name) else None
    return None
