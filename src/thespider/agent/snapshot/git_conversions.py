"""Telling what git did to a file on checkout from an edit, without running a filter."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cached_property

from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.skip_rules import LFS_POINTER
from thespider.agent.snapshot.snapshot import blob_hash
from thespider.agent.source.encodings import UTF_16_MARKS

_INDEX_ENTRY = re.compile(
    rb"\d+ (\w+) 0\t([^\0]+)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)[^\0]*?size: (\d+)"
)
_NOT_ASCII = bytes([0, *range(128, 256)])
_SECOND = 10**9


def lfs_pointer(content: bytes) -> bytes:
    """What a commit holds in place of this content, if Git LFS keeps it."""
    return LFS_POINTER + f"{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n".encode()


def reads_alike(checked_out: bytes, committed: bytes) -> bool:
    """False where an encoding turns harmless text into other code."""
    ours, theirs = (content.translate(None, _NOT_ASCII + b"\r") for content in (checked_out, committed))
    return checked_out.startswith(UTF_16_MARKS) or ours == theirs


class Conversions:
    """`raw` is a file's name on disk, and `blob` its hash in the commit."""

    def __init__(self, repository: Repository, attributes: Callable[[bytes], dict[str, str]]) -> None:
        self._repository = repository
        self._attributes = attributes

    def undone(self, raw: bytes, content: bytes, blob: str) -> bytes | None:
        """The committed content, if only its line endings, its encoding or its `$Id$` were converted."""
        if blob_hash(with_line_feeds := content.replace(b"\r\n", b"\n"), blob) == blob:
            return with_line_feeds
        attributes = self._attributes(raw)
        if encoding := attributes.get("working-tree-encoding"):
            try:
                content = content.decode(re.sub(r"(?i)[LB]E-BOM$", "", encoding)).encode()
            except (LookupError, ValueError):
                return None
        if "ident" in attributes:
            content = content.replace(f"$Id: {blob} $".encode(), b"$Id$")
        forms = content, content.replace(b"\r\n", b"\n")
        return next((form for form in forms if blob_hash(form, blob) == blob), None)

    def is_recoded(self, raw: bytes, blob: str) -> bool:
        """For what `undone` cannot undo: git knows more encodings than Python, and maps some characters otherwise."""
        attributes = self._attributes(raw)
        return "working-tree-encoding" in attributes and "filter" not in attributes and self._is_untouched(raw, blob)

    def is_filtered(self, raw: bytes, blob: str) -> bool:
        """Whether git has a filter for it, and it is as git checked it out."""
        attributes = self._attributes(raw)
        if "working-tree-encoding" in attributes or attributes.keys().isdisjoint(("filter", "ident")):
            return False
        return self._is_untouched(raw, blob)

    def _is_untouched(self, raw: bytes, blob: str) -> bool:
        """Whether nothing touched it since git last found it to match that blob."""
        status = (self._repository.root / os.fsdecode(raw)).lstat()
        if status.st_ctime_ns % _SECOND == 0 and status.st_ctime >= self._index_written:
            return False  # this file system's times are too coarse to show an edit in the same second
        times = *divmod(status.st_ctime_ns, _SECOND), *divmod(status.st_mtime_ns, _SECOND)
        return self._index.get(raw) == (blob, *times, status.st_ino % 2**32, status.st_size)

    @cached_property
    def _index(self) -> dict[bytes, tuple[str | int, ...]]:
        entries = _INDEX_ENTRY.findall(self._repository.run("ls-files", "-z", "--stage", "--debug"))
        return {raw: (blob.decode(), *map(int, numbers)) for blob, raw, *numbers in entries}

    @cached_property
    def _index_written(self) -> float:
        index = self._repository.ask("rev-parse", "--git-path", "index") or ""
        return (self._repository.root / index).stat().st_mtime
