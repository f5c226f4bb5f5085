"""Finds the file or folder that an import names."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from thespider.agent.code_map.grammars import family_of

_GO_MODULE = re.compile(rb'^module[ \t]+"?([^\s"]+)', re.MULTILINE)
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_ALIAS = re.compile(r"^(?:[@~#$]/|[@~#$])")
_MAX_SUFFIX_PARTS = 8
_MAX_CANDIDATES = 100


def read_go_module(content: bytes) -> str | None:
    found = _GO_MODULE.search(content)
    return found[1].decode(errors="replace") if found else None


def _ancestors(path: str) -> Iterator[str]:
    while path:
        path = path.rpartition("/")[0]
        yield path


class Modules:
    """A module is known by its stem: its path without a suffix, `/__init__` or `/index`."""

    def __init__(self, paths: Collection[str], go_modules: Mapping[str, str]) -> None:
        self._paths = paths
        self._go_modules = go_modules  # the folder of each module path

    @cached_property
    def python_files(self) -> dict[str, str | None]:
        """By stem. A package without `__init__.py` has no file."""
        files: dict[str, str | None] = {}
        for path in sorted(self._of_family("python"), reverse=True):  # so `.py` replaces `.pyi`
            stem = path.rpartition(".")[0]
            files["" if stem == "__init__" else stem.removesuffix("/__init__")] = path
            for folder in _ancestors(path):
                files.setdefault(folder, None)
        return files

    @cached_property
    def _python_roots(self) -> dict[str, list[str]]:
        """By the name of a top-level package, the folders that hold one."""
        roots = defaultdict(list)
        for stem, file in self.python_files.items():
            root, _, name = stem.rpartition("/")
            is_package = file is not None and file.startswith(f"{stem}/")
            if not self.python_files.get(root) and (is_package or root.rpartition("/")[2] in ("src", "lib")):
                roots[name].append(root)
        return roots

    def find_python(self, importer: str, module: str) -> str | None:
        """Return the stem of a Python module."""
        parts = module.lstrip(".").split(".")
        if level := len(module) - len(module.lstrip(".")):
            roots = list(_ancestors(importer))[level - 1 : level]
        elif parts[0] in sys.stdlib_module_names:
            roots = [root for root in _ancestors(importer) if not self.python_files.get(root)][:1]
        else:
            # A package's folder is on the path only when one of its files is run as a script.
            roots = sorted(_ancestors(importer), key=lambda root: bool(self.python_files.get(root)))
            elsewhere = self._python_roots.get(parts[0], [])
            roots += elsewhere if len(elsewhere) == 1 else []
        for root in roots:
            stem = "/".join(filter(None, [root, *parts]))
            if stem in self.python_files and (level or self.python_files[stem] != importer):
                return stem
        return None

    @cached_property
    def _scripts(self) -> dict[str, str]:
        files = {}
        for path in sorted(self._of_family("javascript")):  # so `.ts` replaces the `.js` that is built from it
            files[_SCRIPT_SUFFIX.sub("", path)] = path
        for stem, path in list(files.items()):
            folder, _, name = stem.rpartition("/")
            if name == "index":
                files.setdefault(folder or ".", path)
        return files

    @cached_property
    def _scripts_by_suffix(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for stem, path in self._scripts.items():
            parts = stem.split("/")[-_MAX_SUFFIX_PARTS:]
            for index in range(len(parts)):
                files["/".join(parts[index:])].append(path)
        return files

    def find_script(self, importer: str, module: str) -> str | None:
        """Return the file of a JavaScript or TypeScript module."""
        if module.startswith("."):
            stem = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
            return stem if stem in self._paths and family_of(stem) == "javascript" else self._script_at(stem)
        name = _SCRIPT_SUFFIX.sub("", _ALIAS.sub("", module))
        if "/" not in module and name == module:
            return None
        for root in _ancestors(importer):
            for folder in (posixpath.join(root, "src"), root):
                if found := self._script_at(posixpath.join(folder, name)):
                    return found
        files = self._scripts_by_suffix.get(name, [])
        if not files and module.startswith("@") and not module.startswith("@/"):  # perhaps a workspace's package
            package, _, inside = name.partition("/")[2].partition("/")
            candidates = self._scripts_by_suffix.get(inside or f"{package}/src", [])
            files = [path for path in candidates[:_MAX_CANDIDATES] if package in path.split("/")]
        return files[0] if len(files) == 1 else None

    def _script_at(self, stem: str) -> str | None:
        return self._scripts.get(stem) or self._scripts.get(_SCRIPT_SUFFIX.sub("", stem))

    @cached_property
    def _go_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._of_family("go")}

    def find_go(self, module: str) -> str | None:
        """Return the folder of a Go package."""
        for prefix in (module, *_ancestors(module)):
            if prefix in self._go_modules:
                folder = (self._go_modules[prefix] + module.removeprefix(prefix)).strip("/")
                return folder if folder in self._go_folders else None
        if self._go_modules:
            return None
        parts = module.split("/")
        suffixes = ["/".join(parts[index:]) for index in range(1, len(parts))]
        return next((suffix for suffix in suffixes if suffix in self._go_folders), None)

    def _of_family(self, family: str) -> list[str]:
        return [path for path in self._paths if family_of(path) == family]
