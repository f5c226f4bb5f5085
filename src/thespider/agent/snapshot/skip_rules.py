"""Why a file is not reviewed."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import msgspec
from pathspec import GitIgnoreSpec

from thespider.agent.source.encodings import UTF_16_MARKS
from thespider.agent.source.languages import file_suffix, is_lock_file, is_source
from thespider.client.errors import UsageFailure

MAX_FILE_BYTES = 16 << 20
UNCHANGED = "unchanged"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:"

_MAX_PATH_BYTES = 3000
_MAX_NAME_BYTES = 255
_SURELY_SHORT_PATH = 60  # characters; even at four bytes each, no name in it is too long
_MAX_POINTER_BYTES = 200
_BINARY_CHECK_BYTES = 8000
# A source file may have this many NULs, or one in so many bytes: one in a comment must not hide it.
_MAX_NULS = 8
_BYTES_PER_NUL = 500
_HEADER_BYTES = 600
_MINIFIED_SUFFIXES = ("js", "mjs", "cjs", "css")
_MINIFIED_SIZE = 20_000
_MINIFIED_LINE_LENGTH = 2000

_GENERATED_NAME = re.compile(r"\.min\.(js|mjs|css)$|\.(js|mjs|cjs|css|ts)\.map$|_pb2(_grpc)?\.pyi?$|\.pb\.(go|cc|h)$")
# The comment must be about the file, and not about something that its code generates.
_GENERATED_MARK = re.compile(
    rb"^[ \t]*(?:#|//|/?\*+|--)[ \t]*(?:@generated\b|[^\w\n]{0,40}(?:(?:note|warning|this|file|code|source|module|class"
    rb"|is|was|has|been|an?|auto|automatically|machine)[^\w\n]{0,3}){0,8}generated.{0,120}do not (?:edit|modify))",
    re.I | re.M,
)


def compile_patterns(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise UsageFailure(
            f"the config's patterns {lines} are not gitignore syntax: {error}", "invalid_file"
        ) from error


@cache
def compile_file_filter(files: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a function that says whether a reviewer with those `files` takes a path. With none it takes all."""
    return compile_patterns(files).match_file if files else lambda path: True


class SkipRules(msgspec.Struct, frozen=True, dict=True):
    """The settings that decide which files are skipped. A folder is "" or ends in a slash."""

    exclude: Sequence[str] = ()
    root: str = ""  # the config's folder
    subfolder: str = ""  # the one to review
    changed: frozenset[str] = frozenset()  # by a pull request, so they do not count as vendored

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return compile_patterns(self.exclude)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._excluded.match_file(path.removeprefix(self.root))


def is_usable_name(path: str) -> bool:
    """Whether a folder can hold this path. A hand-made index or tree can hold others."""
    names = path.lower().split("/")
    if not {"", ".", "..", ".git"}.isdisjoint(names):
        return False
    if len(path) <= _SURELY_SHORT_PATH:
        return True
    return len(path.encode()) <= _MAX_PATH_BYTES and all(len(name.encode()) <= _MAX_NAME_BYTES for name in names)


def content_skip_reason(path: str, content: bytes) -> str | None:
    """Return why no model reviews a file with this content, if so. A generated file still goes to scanners."""
    if len(content) > MAX_FILE_BYTES:
        return "too large"
    if not content or content.isspace():
        return "empty"
    if content.startswith(LFS_POINTER) and len(content) < _MAX_POINTER_BYTES and not is_source(path):
        return "not checked out"
    start = content[:_BINARY_CHECK_BYTES]
    if b"\0" in start and not start.startswith(UTF_16_MARKS):
        has_few_nuls = start.count(b"\0") <= max(_MAX_NULS, len(start) // _BYTES_PER_NUL)
        return None if has_few_nuls and is_source(path) else "binary"
    return "generated" if _is_generated(path, content) else None


def _is_generated(path: str, content: bytes) -> bool:
    if is_lock_file(path) or _GENERATED_NAME.search(path):
        return True
    header = content[:_HEADER_BYTES]
    if b"generated" in header.lower() and _GENERATED_MARK.search(header):
        return True
    may_be_minified = len(content) > _MINIFIED_SIZE and file_suffix(path) in _MINIFIED_SUFFIXES
    return may_be_minified and content.count(b"\n") < len(content) // _MINIFIED_LINE_LENGTH
