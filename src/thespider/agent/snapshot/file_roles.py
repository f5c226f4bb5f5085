"""Which files are the application, and which are its tests or its dependencies.

A folder's name only raises the question. What a package manager installed is a dependency. Any other folder named like
tests or dependencies is taken for them only at a project's top, or on evidence: a licence, a test, or a test that
imports it. So it is with a file's name. And whatever the application imports or starts is the application.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

from thespider.agent.source.import_resolution import Modules
from thespider.agent.source.languages import is_source
from thespider.agent.source.paths import parent_folders, split_path

Read = Callable[[str], bytes]

_PROJECT_FILES = {
    *("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "composer.json", "Gemfile", "mix.exs"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "Podfile", "Cartfile", "pubspec.yaml"),
}

# Names that only a tool gives, with the reason for skipping them.
_TOOL_FOLDERS = {
    **dict.fromkeys(("node_modules", "bower_components", "jspm_packages", "site-packages", ".venv"), "vendored"),
    ".yarn": "vendored",
    **dict.fromkeys(("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".tox", ".nox"), "generated"),
    **dict.fromkeys((".next", ".nuxt", ".gradle", ".hg", ".svn"), "generated"),
}
_VENDOR_FOLDER = re.compile(r"_?vendor|vendored|third[_-]?party|venv|Pods|Carthage")
_ENVIRONMENT_FOLDER = re.compile(r"[\w.-]*env[\d._-]*")
# These two are for a path inside the folder.
_INSTALLER_MARK = re.compile(
    r"modules\.txt|vendor\.txt|pyvenv\.cfg|Manifest\.lock|composer/installed\.json|[^/]+/\.cargo-checksum\.json"
    r"|(?:[^/]+\.dist-info|bundle/ruby|Checkouts)/.*"
)
_FOREIGN_MARK = re.compile(
    r"(?:.*/)?(?:LICEN[CS]E|COPYING|[Ll]icen[cs]e(?=\.md|\.txt|$))[^/]*"
    r"|(?!.*(?:static|assets|public)/).*\.min\.(?:js|css)"
)

_TOOL_TEST_FOLDER = re.compile(r"__(?:tests|mocks|fixtures)__|testdata")
_PLAIN_TEST_FOLDER = re.compile(r"tests?|specs?|e2e|fixtures?|test[_-]data")
_COMPOUND_TEST_FOLDER = re.compile(r"\w+[_-]tests?")
_TEST_FOLDER = re.compile(f"{_TOOL_TEST_FOLDER.pattern}|{_PLAIN_TEST_FOLDER.pattern}|{_COMPOUND_TEST_FOLDER.pattern}")
_TEST_FILE = re.compile(r"(?:tests?|conftest|test_.*|.*[._](?:test|spec))\.\w+")
# Programs have the other names too, such as `speed_test.py` and `test_results.rb`.
_TOOL_TEST_FILE = re.compile(r"conftest\.py|tests\.(?:py|rs)|.*_test\.(?:go|dart|exs)|.*\.(?:test|spec)\.\w+")
_TEST_SIGN = re.compile(rb"(?i)\b(?:def|func|function|fn|void|sub) test|\bassert|\bexpect[( ]|\bTEST(?:_\w+)?\(")
_TEST_FRAMEWORK = re.compile(
    rb"(?m)^[ \t]*(?:(?:import|from) (?:pytest|unittest|django\.test)\b|class \w+.{0,40}TestCase\b|@Test\b"
    rb"""|#\[(?:\w+::)?test\]|(?:import )?"testing"|(?:describe|it|test)[ (]["'`]|RSpec\.|(?:jest|vi)\.mock\("""
    rb"""|import\b.{0,200}["'](?:vitest|@jest/|@testing-library/|@playwright/test))"""
)

# Each name above that an import can lead to holds one of these, and most source holds none.
_TELLING_WORDS = ("test", "spec", "e2e", "fixture", "mock", "vendor", "third", "venv", "Pods", "Carthage")


def is_named_like_test(path: str) -> bool:
    """By its own name or a folder's. `Snapshot.is_test_code` says whether it is one."""
    *folders, name = path.split("/")
    is_named = _TEST_FILE.fullmatch(name) or any(map(_TEST_FOLDER.fullmatch, folders))
    return bool(is_named) and not _is_workflow(path)


def tool_reason(folder: str, inside: Iterable[str] = ()) -> str | None:
    """Why a folder that a tool filled is skipped. `inside` are the paths in it, from there."""
    name = _name_of(folder)
    if name in _TOOL_FOLDERS:
        return _TOOL_FOLDERS[name]
    may_be_installed = _VENDOR_FOLDER.fullmatch(name) or _ENVIRONMENT_FOLDER.fullmatch(name)
    return "vendored" if may_be_installed and any(map(_INSTALLER_MARK.fullmatch, inside)) else None


class FileRoles:
    """The roles of the files below `root`. The folders that lead to `subfolder` were asked for, so are not skipped."""

    def __init__(self, paths: Collection[str], root: str, subfolder: str) -> None:
        self._paths = paths
        self._root = root
        self._tops = {root}
        self._below: dict[str, list[str]] = defaultdict(list)  # of each folder with a telling name
        self._telling_folders = cache(self._find_telling_folders)
        for path in paths:
            folder, name = split_path(path)
            if name in _PROJECT_FILES:
                self._tops.add(folder)
            for telling in self._telling_folders(folder):
                self._below[telling].append(path)
        self.foreign: dict[str, tuple[str, str]] = {}  # path -> the reason to skip it, and the folder that gives it
        self._installed: set[str] = set()
        for folder in sorted(self._below):
            inside = self._below[folder]
            reason = tool_reason(folder, [path.removeprefix(folder) for path in inside])
            if subfolder.startswith(folder):
                inside = [path for path in inside if not path.startswith(subfolder)]
            if reason:
                self._installed.update(inside)
            if reason or self._holds_dependencies(folder):
                for path in inside:
                    self.foreign.setdefault(path, (reason or "vendored", folder))

    def unused(self, tests: set[str], read: Read, links: Mapping[str, str]) -> set[str]:
        """Those of the tests and of the `foreign` files that the application neither imports nor links to."""
        left = tests | self.foreign.keys()
        if not (importable := left - self._installed):
            return left
        modules = self._modules(importable)
        own = [path for path in self._paths if path not in left]
        waiting = [found for path in own for found in modules.named_by(path, read(path))]
        waiting += [found for path in own if path in links for found in modules.linked_by(path, links[path])]
        brought = set()
        while waiting:
            path = waiting.pop()
            if path not in left:
                continue
            left.remove(path)
            waiting += modules.imported_by(path, read(path))
            if (folder := self._comes_with(path)) and folder not in brought:
                brought.add(folder)
                beside = modules.below(folder)
                waiting += [other for other in beside if not is_named_like_test(other.removeprefix(folder))]
        return left

    def _find_telling_folders(self, folder: str) -> list[str]:
        """Those that lead to this one, outermost first."""
        below_root = (outer for outer in parent_folders(folder) if len(outer) > len(self._root))
        return [outer for outer in below_root if _is_telling(_name_of(outer))]

    def _is_at_top(self, folder: str) -> bool:
        return split_path(folder[:-1])[0] in self._tops

    def _own_files(self, folder: str) -> list[str]:
        """Those that no folder further in has a claim to."""
        return [path for path in self._below[folder] if self._telling_folders(split_path(path)[0])[-1] == folder]

    def _holds_dependencies(self, folder: str) -> bool:
        if not _VENDOR_FOLDER.fullmatch(_name_of(folder)):
            return False
        inside = (path.removeprefix(folder) for path in self._own_files(folder))
        return self._is_at_top(folder) or any(map(_FOREIGN_MARK.fullmatch, inside))

    def _comes_with(self, path: str) -> str | None:
        """The folder that an imported file brings along, since frameworks and compilers load more than is imported."""
        if path not in self.foreign:
            nearest = self._telling_folders(split_path(path)[0])[-1:]
            return next((folder for folder in nearest if _COMPOUND_TEST_FOLDER.fullmatch(_name_of(folder))), None)
        folder = self.foreign[path][1]
        name, slash, _ = path.removeprefix(folder).partition("/")
        if slash:
            return f"{folder}{name}/"
        return None if name == "__init__.py" else folder

    def tests(self, read: Read) -> set[str]:
        """The files that are test code, unless the application uses them."""
        tests = {path for path in self._paths if self._is_test_file(path, read)}
        undecided = []
        for folder, paths in self._below.items():
            if self._holds_tests(folder, read):
                tests.update(paths)
            elif _PLAIN_TEST_FOLDER.fullmatch(_name_of(folder)):
                undecided.append(folder)
        if helpers := {path for folder in undecided for path in self._below[folder]} - tests:
            modules = self._modules(helpers)
            used = {found for path in tests - self.foreign.keys() for found in modules.named_by(path, read(path))}
            for folder in undecided:
                if not used.isdisjoint(self._below[folder]):
                    tests.update(self._below[folder])
        return {path for path in tests if not _is_workflow(path)}

    def _is_test_file(self, path: str, read: Read) -> bool:
        name = split_path(path)[1]
        if not _TEST_FILE.fullmatch(name):
            return False
        if _TOOL_TEST_FILE.fullmatch(name) or not is_source(path) or path in self.foreign:
            return True
        content = read(path)
        return bool(_TEST_SIGN.search(content) or _TEST_FRAMEWORK.search(content))

    def _holds_tests(self, folder: str, read: Read) -> bool:
        name = _name_of(folder)
        if not _TEST_FOLDER.fullmatch(name):
            return False
        if _TOOL_TEST_FOLDER.fullmatch(name):
            return True
        # An application's own folder often has a `tests.py`.
        sources = [path for path in self._own_files(folder) if is_source(path) and path != f"{folder}tests.py"]
        test_files = [path for path in sources if _TEST_FILE.fullmatch(split_path(path)[1])]
        if _PLAIN_TEST_FOLDER.fullmatch(name) and (self._is_at_top(folder) or test_files or not sources):
            return True
        if _COMPOUND_TEST_FOLDER.fullmatch(name) and _holds_what_it_tests(sources, test_files):
            return False
        if any(b"def test_" in read(path) for path in test_files if path not in self.foreign):
            return True
        return any(_TEST_FRAMEWORK.search(read(path)) for path in sources if path not in self.foreign)

    def _modules(self, paths: Collection[str]) -> Modules:
        return Modules(paths, _TELLING_WORDS, in_package=f"{self._root}__init__.py" in self._paths)


def _holds_what_it_tests(sources: Iterable[str], test_files: Iterable[str]) -> bool:
    """As `views.py` beside `test_views.py` shows."""
    subjects = {re.sub(r"(?<=/)test_(?=[^/]*$)|[._](?:test|spec)(?=\.\w+$)", "", path) for path in test_files}
    return not subjects.difference(test_files).isdisjoint(sources)


def _is_telling(name: str) -> bool:
    kinds = _VENDOR_FOLDER, _ENVIRONMENT_FOLDER, _TEST_FOLDER
    return name in _TOOL_FOLDERS or any(kind.fullmatch(name) for kind in kinds)


def _name_of(folder: str) -> str:
    return split_path(folder[:-1])[1]


def _is_workflow(path: str) -> bool:
    return "/.github/workflows/" in f"/{path}"
