"""Why a file is not reviewed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from pathspec import GitIgnoreSpec

from thespider.agent.source.encodings import UTF_16_MARKS
from thespider.agent.source.languages import file_suffix, is_lock_file, is_source
from thespider.client.errors import UsageFailure

MAX_FILE_BYTES = 16 << 20
UNCHANGED = "unchanged"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:"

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
    """Whether a reviewer with those `files` takes a path. With none it takes all."""
    return compile_patterns(files).match_file if files else lambda path: True


@dataclass(frozen=True)
class SkipRules:
    """`root` is the config's folder and `subfolder` the one to review: each is "" or ends in a slash."""

    exclude: Sequence[str] = ()
    root: str = ""
    subfolder: str = ""
    changed: frozenset[str] = frozenset()  # by a pull request, so they do not count as vendored

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return compile_patterns(self.exclude)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._excluded.match_file(path.removeprefix(self.root))


def is_usable_name(path: str) -> bool:
    """False for what a hand-made index or tree can hold, and a folder cannot."""
    names = path.lower().split("/")
    too_long = len(path) > 60 and (len(path.encode()) > 3000 or any(len(name.encode()) > 255 for name in names))
    return not too_long and {"", ".", "..", ".git"}.isdisjoint(names)


def content_skip_reason(path: str, content: bytes) -> str | None:
    """Why no model reviews it. A generated file still goes to scanners."""
    if len(content) > MAX_FILE_BYTES:
        return "too large"
    if not content or content.isspace():
        return "empty"
    if content.startswith(LFS_POINTER) and len(content) < 200 and not is_source(path):
        return "not checked out"
    start = content[:8000]
    if b"\0" in start and not start.startswith(UTF_16_MARKS):
        # One NUL in a comment hides no source.
        return "binary" if not is_source(path) or start.count(0) > max(8, len(start) // 500) else None
    if is_lock_file(path) or _GENERATED_NAME.search(path):
        return "generated"
    if b"generated" in start[:600].lower() and _GENERATED_MARK.search(start[:600]):
        return "generated"
    minified = len(content) > 20_000 and file_suffix(path) in ("js", "mjs", "cjs", "css")
    return "generated" if minified and content.count(b"\n") < len(content) // 2000 else None
