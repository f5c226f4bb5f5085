"""Which files are the application, and which are its tests or its dependencies.

A folder's name only raises the question. What a package manager installed is a dependency. Any other folder named like
tests or dependencies is taken for them only at a project's top, or on evidence: a licence, a test, or a test that
imports it. So it is with a file's name. And whatever the application imports or starts is the application.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

import msgspec

from thespider.agent.source.import_resolution import ImportResolver
from thespider.agent.source.languages import is_source
from thespider.agent.source.paths import parent_folders, split_path

ReadFile = Callable[[str], bytes]

_PROJECT_FILES = frozenset(
    "package.json pyproject.toml setup.py go.mod Cargo.toml composer.json Gemfile mix.exs "  # noqa: SIM905
    "pom.xml build.gradle build.gradle.kts Podfile Cartfile pubspec.yaml".split()
)

# Names that only a tool gives.
_INSTALLED_FOLDERS = {"node_modules", "bower_components", "jspm_packages", "site-packages", ".venv", ".yarn"}
_GENERATED_FOLDERS = frozenset(
    "__pycache__ .mypy_cache .ruff_cache .pytest_cache .tox .nox .next .nuxt .gradle .hg .svn".split()  # noqa: SIM905
)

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
_COMPOUND_TEST_FOLDER = re.compile(r"\w+[_-]tests?|tests[_-]\w+")
_DOTNET_TEST_FOLDER = re.compile(r"Tests?|[\w.-]+\.(?:\w*Tests?|Specs)(?:\.\w+)?|(?:Unit|Integration|Functional)Tests")
_TEST_FOLDER = re.compile(
    "|".join(
        each.pattern for each in (_TOOL_TEST_FOLDER, _PLAIN_TEST_FOLDER, _COMPOUND_TEST_FOLDER, _DOTNET_TEST_FOLDER)
    )
)
_TEST_FILE = re.compile(r"(?:tests?|conftest|test_.*|.*[._](?:test|spec))\.\w+")
# Programs have the other names too, such as `speed_test.py` and `test_results.rb`.
_TOOL_TEST_FILE = re.compile(r"conftest\.py|tests\.(?:py|rs)|.*_test\.(?:go|dart|exs)|.*\.(?:test|spec)\.\w+")
_TEST_SIGN = re.compile(rb"(?i)\b(?:def|func|function|fn|void|sub) test|\bassert|\bexpect[( ]|\bTEST(?:_\w+)?\(")
_TEST_FRAMEWORK = re.compile(
    rb"(?m)^[ \t]*(?:(?:import|from) (?:pytest|unittest|django\.test)\b|class \w+.{0,40}TestCase\b|@Test\b"
    rb"""|#\[(?:\w+::)?test\]|(?:import )?"testing"|(?:describe|it|test)[ (]["'`]|RSpec\.|(?:jest|vi)\.mock\("""
    rb"""|import\b.{0,200}["'](?:vitest|@jest/|@testing-library/|@playwright/test))"""
)
_DOTNET_TEST_PROJECT = re.compile(
    rb'(?i)Include="(?:Microsoft\.NET\.Test\.Sdk|xunit|nunit|MSTest|TUnit)|<IsTestProject>true'
)
_DOTNET_TEST = re.compile(rb"(?m)^[ \t]*\[(?:Fact|Theory|Test|TestCase|TestFixture|TestMethod|TestClass)[\](,]")
# What turns the path of a test into that of the file beside it which it tests.
_TEST_AFFIX = re.compile(r"(?<=/)test_(?=[^/]*$)|[._](?:test|spec)(?=\.\w+$)")

_SERVED_FOLDER = re.compile(
    r"(?:^|/)(?:static\w*|public|assets|www|wwwroot|web|webapp|htdocs|media|themes?|Scripts|js|javascripts?|libs?|plugins)/"
)
_LIBRARY_NAME = re.compile(
    r"(?i)(?:jquery|bootstrap|angular|react|vue|ember|backbone|knockout|mootools|prototype|lodash|underscore|moment|d3"
    r"|chart|highcharts|echarts|raphael|three|leaflet|popper|modernizr|materialize|foundation|semantic|swagger-ui|redoc"
    r"|handlebars|mustache|codemirror|ace|tinymce|ckeditor|prism|highlight|marked|showdown|select2|datatables|htmx"
    r"|axios|socket\.io|require|pdf)"
    r"(?:[.-](?:ui|dom|slim|bundle|standalone|preset|es|esm|umd|all|global|development|worker|v?\d+))*\.js"
)
# A library's own folder. Names that an application might give to a folder of its own code are not here.
_LIBRARY_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:wwwroot/lib|(?:static\w*|public|assets|www|wwwroot|webapp|htdocs)/(?:[^/]+/){0,4}"
    r"(?:vendors?|tiny_?mce|f?ckeditor\d?|codemirror|mathjax|ace-builds|monaco-editor|pdf\.?js|font-?awesome|jquery[.-]?ui))/"
)
_RELEASE_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:static\w*|public|assets|wwwroot)/(?:[^/]+/){0,4}[a-z][\w.-]{0,40}[-@]v?\d+\.\d+\.\d+(?:-\w+)?/"
)
_BROWSER_SUFFIXES = (
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".html",
    ".htm",
    ".css",
    ".svg",
    ".json",
    ".map",
    ".ftl",
    ".properties",
)
_MINIFIED_LINE_LENGTH = 200
_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+(?:/\*.*?(?:\*/|\Z)|//[^\n]*+))+", re.DOTALL)
_LICENCE = re.compile(rb"(?i)licen[cs]e|copyright|\(c\)|\xc2\xa9|\bMIT\b")
# A licence's own version, as in "Apache License, Version 2.0", has only two parts.
_RELEASE = re.compile(rb"(?<![\w./])v?\d{1,3}\.\d{1,3}\.\d{1,3}(?!\.?\d)")
# What a bundler, or a library's wrapper for every module system, puts at the top. `webpackChunkName` is what an
# application's own code writes in a lazy import.
_PACKAGING = re.compile(rb"\bdefine\.amd\b|webpackBootstrap|webpackJsonp|webpackChunk(?!Name)")
_SERVER_CODE = re.compile(
    rb"""(?:require\(|from )["'](?:node:|express|koa|fastify|@hapi/|@nestjs/|child_process|https?["'])"""
    rb"|\breq\.(?:body|query)"
)
_BANNER_BYTES = 2000
_MIN_LIBRARY_BYTES = 4000
_LARGE_LIBRARY_BYTES = 30_000

# Each name above that an import can lead to holds one of these, and most source holds none.
_ROLE_WORDS = ("test", "spec", "e2e", "fixture", "mock", "vendor", "third", "venv", "Pods", "Carthage")


def is_named_like_test(path: str) -> bool:
    """Whether its name or a folder's is like a test's. `Snapshot.is_test_code` says whether it is one."""
    *folders, name = path.split("/")
    is_named = _TEST_FILE.fullmatch(name) or any(map(_TEST_FOLDER.fullmatch, folders))
    return bool(is_named) and not _is_workflow(path)


def is_named_like_dependency(path: str) -> bool:
    """Whether a folder around it is named like one of dependencies. Only a whole tree can tell whether it is one."""
    return any(map(_VENDOR_FOLDER.fullmatch, path.split("/")[:-1]))


def is_library(path: str, content: bytes) -> bool:
    """Whether it is someone else's code for browsers, copied into the project."""
    return any(test(path, content) for test in (_is_released_library, _is_part_of_library, is_in_library_release))


def _is_released_library(path: str, content: bytes) -> bool:
    """Whether it is a released library or a bundle for browsers. A name or a licence alone does not make it one."""
    if not path.endswith(".js") or len(content) < _MIN_LIBRARY_BYTES or not _SERVED_FOLDER.search(path):
        return False
    start = content[:_BANNER_BYTES]
    banner = match[0] if (match := _BANNER.match(start)) else b""
    has_licence, has_release = bool(_LICENCE.search(banner)), bool(_RELEASE.search(banner))
    if _LIBRARY_NAME.fullmatch(split_path(path)[1]):
        is_released = has_licence or has_release or len(content) > _LARGE_LIBRARY_BYTES
    else:
        is_released = has_licence and has_release
    return bool(is_released or _PACKAGING.search(start)) and not _SERVER_CODE.search(content)


def _is_part_of_library(path: str, content: bytes) -> bool:
    """Whether it is a script for browsers that lies in a library's folder, or that nobody wrote as it stands."""
    if not path.endswith(".js"):
        return False
    is_minified = len(content) > max(_MIN_LIBRARY_BYTES, _MINIFIED_LINE_LENGTH * content.count(b"\n"))
    is_foreign = _LIBRARY_FOLDER.search(path) or (is_minified and _SERVED_FOLDER.search(path))
    return bool(is_foreign) and not _SERVER_CODE.search(content)


def is_in_library_release(path: str, content: bytes) -> bool:
    """Whether it is a file for browsers in a served folder that is named for a release, like `public/grid-1.2.3/`."""
    return path.endswith(_BROWSER_SUFFIXES) and bool(_RELEASE_FOLDER.search(path)) and not _SERVER_CODE.search(content)


def tool_folder_reason(folder: str, inside: Iterable[str] = ()) -> str | None:
    """Return why the folder is skipped, if a tool filled it. `inside` are the paths in it, from there."""
    name = _folder_name(folder)
    if name in _INSTALLED_FOLDERS:
        return "vendored"
    if name in _GENERATED_FOLDERS:
        return "generated"
    may_be_installed = _VENDOR_FOLDER.fullmatch(name) or _ENVIRONMENT_FOLDER.fullmatch(name)
    return "vendored" if may_be_installed and any(map(_INSTALLER_MARK.fullmatch, inside)) else None


class ForeignFolder(msgspec.Struct, frozen=True):
    """A folder of dependencies, or of a tool's output."""

    path: str
    skip_reason: str


class FileRoles:
    """The roles of the files below `root`. The folders that lead to `subfolder` were asked for, so are not skipped."""

    def __init__(self, paths: Collection[str], root: str, subfolder: str) -> None:
        self._paths = paths
        self._root = root
        self._project_folders = {root}
        # A role folder is one whose name suggests tests or dependencies.
        self._role_folders = cache(self._find_role_folders)
        self._paths_below: dict[str, list[str]] = defaultdict(list)  # by role folder
        for path in paths:
            folder, name = split_path(path)
            if name in _PROJECT_FILES:
                self._project_folders.add(folder)
            for role_folder in self._role_folders(folder):
                self._paths_below[role_folder].append(path)
        self.foreign: dict[str, ForeignFolder] = {}  # a file -> the outermost such folder that holds it
        self._installed: set[str] = set()  # those of them that a tool put there
        for folder in sorted(self._paths_below):
            self._mark_foreign(folder, subfolder)

    def find_tests(self, read: ReadFile) -> set[str]:
        """Return the files that are test code, unless the application uses them."""
        tests = {path for path in self._paths if self._is_test_file(path, read)}
        undecided_folders = []
        for folder, paths in self._paths_below.items():
            if self._holds_tests(folder, read):
                tests.update(paths)
            elif _PLAIN_TEST_FOLDER.fullmatch(_folder_name(folder)):
                undecided_folders.append(folder)
        tests |= self._find_test_helpers(undecided_folders, tests, read)
        return {path for path in tests if not _is_workflow(path)}

    def find_unused(self, tests: set[str], read: ReadFile, links: Mapping[str, str]) -> set[str]:
        """Return those of the tests and of the `foreign` files that the application neither imports nor links to."""
        unused = tests | self.foreign.keys()
        importable = unused - self._installed
        if not importable:
            return unused
        resolver = self._make_resolver(importable)
        application = [path for path in self._paths if path not in unused]
        pending = []
        for path in application:
            pending += resolver.resolve_imports_from_outside(path, read(path))
        for path in application:
            if path in links:
                pending += resolver.resolve_link(path, links[path])
        used_folders = set()
        while pending:
            path = pending.pop()
            if path not in unused:
                continue
            unused.remove(path)
            pending += resolver.resolve_imports(path, read(path))
            folder = self._find_package_folder(path)
            if folder and folder not in used_folders:
                used_folders.add(folder)
                siblings = resolver.list_below(folder)
                pending += [sibling for sibling in siblings if not is_named_like_test(sibling.removeprefix(folder))]
        return unused

    def _mark_foreign(self, folder: str, subfolder: str) -> None:
        paths = self._paths_below[folder]
        tool_reason = tool_folder_reason(folder, [path.removeprefix(folder) for path in paths])
        if not (tool_reason or self._holds_dependencies(folder)):
            return
        if subfolder.startswith(folder):
            paths = [path for path in paths if not path.startswith(subfolder)]
        if tool_reason:
            self._installed.update(paths)
        foreign_folder = ForeignFolder(folder, tool_reason or "vendored")
        for path in paths:
            self.foreign.setdefault(path, foreign_folder)

    def _find_role_folders(self, folder: str) -> list[str]:
        """Return the role folders that lead to this folder, outermost first."""
        below_root = (parent for parent in parent_folders(folder) if len(parent) > len(self._root))
        return [parent for parent in below_root if _suggests_role(_folder_name(parent))]

    def _innermost_role_folder(self, path: str) -> str | None:
        folder, _ = split_path(path)
        role_folders = self._role_folders(folder)
        return role_folders[-1] if role_folders else None

    def _is_at_project_top(self, folder: str) -> bool:
        parent, _ = split_path(folder.removesuffix("/"))
        return parent in self._project_folders

    def _list_own_files(self, folder: str) -> list[str]:
        """Return a role folder's files, less those of role folders further in."""
        return [path for path in self._paths_below[folder] if self._innermost_role_folder(path) == folder]

    def _holds_dependencies(self, folder: str) -> bool:
        if not _VENDOR_FOLDER.fullmatch(_folder_name(folder)):
            return False
        inside = (path.removeprefix(folder) for path in self._list_own_files(folder))
        return self._is_at_project_top(folder) or any(map(_FOREIGN_MARK.fullmatch, inside))

    def _find_package_folder(self, path: str) -> str | None:
        """Return the folder that an imported file brings along: frameworks and compilers load more than is imported."""
        if path not in self.foreign:
            folder = self._innermost_role_folder(path)
            return folder if folder and _COMPOUND_TEST_FOLDER.fullmatch(_folder_name(folder)) else None
        folder = self.foreign[path].path
        name, slash, _ = path.removeprefix(folder).partition("/")
        if slash:
            return f"{folder}{name}/"
        return None if name == "__init__.py" else folder

    def _find_test_helpers(self, folders: list[str], tests: set[str], read: ReadFile) -> set[str]:
        """Return the files of those of the folders from which a test imports something."""
        candidates: set[str] = set()
        for folder in folders:
            candidates.update(self._paths_below[folder])
        candidates -= tests
        if not candidates:
            return set()
        resolver = self._make_resolver(candidates)
        imported: set[str] = set()
        for path in tests - self.foreign.keys():
            imported.update(resolver.resolve_imports_from_outside(path, read(path)))
        helpers: set[str] = set()
        for folder in folders:
            if not imported.isdisjoint(self._paths_below[folder]):
                helpers.update(self._paths_below[folder])
        return helpers

    def _is_test_file(self, path: str, read: ReadFile) -> bool:
        _, name = split_path(path)
        if not _TEST_FILE.fullmatch(name):
            return False
        if _TOOL_TEST_FILE.fullmatch(name) or not is_source(path) or path in self.foreign:
            return True
        content = read(path)
        return bool(_TEST_SIGN.search(content) or _TEST_FRAMEWORK.search(content))

    def _holds_tests(self, folder: str, read: ReadFile) -> bool:
        name = _folder_name(folder)
        if not _TEST_FOLDER.fullmatch(name):
            return False
        if _TOOL_TEST_FOLDER.fullmatch(name):
            return True
        if _DOTNET_TEST_FOLDER.fullmatch(name):
            return any(_is_dotnet_test(path, read) for path in self._paths_below[folder] if path not in self.foreign)
        # An application's own folder often has a `tests.py`.
        sources = [path for path in self._list_own_files(folder) if is_source(path) and path != f"{folder}tests.py"]
        test_files = [path for path in sources if _TEST_FILE.fullmatch(split_path(path)[1])]
        if _PLAIN_TEST_FOLDER.fullmatch(name) and (self._is_at_project_top(folder) or test_files or not sources):
            return True
        if _COMPOUND_TEST_FOLDER.fullmatch(name) and _has_tested_source(sources, test_files):
            return False
        if any(b"def test_" in read(path) for path in test_files if path not in self.foreign):
            return True
        return any(_TEST_FRAMEWORK.search(read(path)) for path in sources if path not in self.foreign)

    def _make_resolver(self, paths: Collection[str]) -> ImportResolver:
        return ImportResolver(paths, _ROLE_WORDS, in_package=f"{self._root}__init__.py" in self._paths)


def _is_dotnet_test(path: str, read: ReadFile) -> bool:
    if path.endswith((".csproj", ".fsproj", ".vbproj")):
        return bool(_DOTNET_TEST_PROJECT.search(read(path)))
    return path.endswith(".cs") and bool(_DOTNET_TEST.search(read(path)))


def _has_tested_source(sources: Iterable[str], test_files: Collection[str]) -> bool:
    """Whether a test lies beside what it tests, as `test_views.py` beside `views.py`."""
    subjects = {_TEST_AFFIX.sub("", path) for path in test_files}
    return not subjects.difference(test_files).isdisjoint(sources)


def _suggests_role(name: str) -> bool:
    if name in _INSTALLED_FOLDERS or name in _GENERATED_FOLDERS:
        return True
    return any(pattern.fullmatch(name) for pattern in (_VENDOR_FOLDER, _ENVIRONMENT_FOLDER, _TEST_FOLDER))


def _folder_name(folder: str) -> str:
    _, name = split_path(folder.removesuffix("/"))
    return name


def _is_workflow(path: str) -> bool:
    return "/.github/workflows/" in f"/{path}"
