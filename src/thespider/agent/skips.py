"""Why a file is not reviewed."""

import codecs
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from pathspec import GitIgnoreSpec

from thespider.agent.languages import suffix_of, syntax_of
from thespider.client.errors import UsageFailure

MAX_FILE_BYTES = 16 << 20
UNCHANGED = "unchanged"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:"
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_VENDORED = {
    *("node_modules", "bower_components", "jspm_packages", "vendor", "_vendor", "vendored", "third_party"),
    *("third-party", "thirdparty", "site-packages", ".venv", "venv", ".yarn", "Pods", "Carthage"),
}
_CACHES = {
    *("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".tox", ".nox", ".next", ".nuxt"),
    *(".gradle", ".hg", ".svn"),
}
_GENERATED_NAME = re.compile(
    r"\.min\.(js|mjs|css)$|\.(js|mjs|cjs|css|ts)\.map$|_pb2(_grpc)?\.pyi?$|\.pb\.(go|cc|h)$"
    r"|^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$"
    r"|^(yarn|uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer|flake|mix|pubspec|bun|deno|pixi)\.lock$"
)
_GENERATED_MARK = re.compile(
    rb"^[ \t]*(#|//|/?\*+|--)[ \t]*(@generated\b|.{0,60}generated.{0,120}(do not (edit|modify)))", re.I | re.M
)


def patterns(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise UsageFailure(
            f"the config's patterns {lines} are not gitignore syntax: {error}", "invalid_file"
        ) from error


@cache
def chooser(files: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a reviewer with those `files` takes a path. With none it takes all."""
    return patterns(files).match_file if files else lambda path: True


@dataclass(frozen=True)
class SkipRules:
    """`root` is the config's folder and `subfolder` the one to review: each is "" or ends in a slash."""

    exclude: Sequence[str] = ()
    root: str = ""
    subfolder: str = ""
    changed_source: frozenset[str] = frozenset()  # by a pull request, so it does not count as vendored or generated

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return patterns(self.exclude)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._excluded.match_file(path.removeprefix(self.root))

    def foreign_folder(self, path: str) -> tuple[str, str] | None:
        """The reason and the outermost vendored or cache folder that has this path. Naming such a folder audits it."""
        named = self.subfolder if path.startswith(self.subfolder) else self.root
        *folders, _ = path.removeprefix(named).split("/")
        for depth, name in enumerate(folders):
            if name in _VENDORED or name in _CACHES:
                return "vendored" if name in _VENDORED else "generated", f"{named}{'/'.join(folders[: depth + 1])}/"
        return None


def is_usable_name(path: str) -> bool:
    """False for what a hand-made index or tree can hold, and a folder cannot."""
    names = path.lower().split("/")
    too_long = len(path) > 60 and (len(path.encode()) > 3000 or any(len(name.encode()) > 255 for name in names))
    return not too_long and {"", ".", "..", ".git"}.isdisjoint(names)


def content_reason(path: str, content: bytes) -> str | None:
    if not content or content.isspace():
        return "empty"
    if content.startswith(LFS_POINTER) and len(content) < 200 and not syntax_of(path):
        return "not checked out"
    start = content[:8000]
    if b"\0" in start and not start.startswith(UTF_16_MARKS):
        # One NUL in a comment hides no source.
        return "binary" if not syntax_of(path) or start.count(0) > max(8, len(start) // 500) else None
    if _GENERATED_NAME.search(path.rpartition("/")[2]):
        return "generated"
    if b"generated" in start[:600].lower() and _GENERATED_MARK.search(start[:600]):
        return "generated"
    minified = len(content) > 20_000 and suffix_of(path) in ("js", "mjs", "cjs", "css")
    return "generated" if minified and content.count(b"\n") < len(content) // 2000 else None
