"""Telling what git did to a file on checkout from an edit, without running a filter."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cached_property

import msgspec

from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.skip_rules import LFS_POINTER
from thespider.agent.snapshot.snapshot import blob_hash
from thespider.agent.source.encodings import UTF_16_MARKS

_INDEX_ENTRY = re.compile(
    rb"\d+ (\w+) 0\t([^\0]+)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)[^\0]*?size: (\d+)"
)
_IGNORED_BYTES = b"\0\r" + bytes(range(128, 256))
_NANOSECONDS = 10**9  # in a second
_INODE_RANGE = 2**32  # the index keeps only the low bits


class _IndexEntry(msgspec.Struct, frozen=True):
    """What git's index remembers of a file. Times are seconds and nanoseconds."""

    blob: str
    changed: tuple[int, int]
    modified: tuple[int, int]
    inode: int
    size: int


def lfs_pointer(content: bytes) -> bytes:
    """Return what a commit holds in place of this content, if Git LFS keeps it."""
    return LFS_POINTER + f"{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n".encode()


def has_same_ascii(checked_out: bytes, committed: bytes) -> bool:
    """Whether the two read alike. They do not where an encoding turns harmless text into other code."""
    if checked_out.startswith(UTF_16_MARKS):
        return True
    return checked_out.translate(None, _IGNORED_BYTES) == committed.translate(None, _IGNORED_BYTES)


class GitConversions:
    """Git's conversions on checkout. `raw_path` is a file's name on disk, and `blob` its hash in the commit."""

    def __init__(self, repository: Repository, attributes: Callable[[bytes], dict[str, str]]) -> None:
        self._repository = repository
        self._attributes = attributes

    def undo(self, raw_path: bytes, content: bytes, blob: str) -> bytes | None:
        """Return the committed content, if only its line endings, its encoding or its `$Id$` were converted."""
        with_line_feeds = content.replace(b"\r\n", b"\n")
        if blob_hash(with_line_feeds, blob) == blob:
            return with_line_feeds
        attributes = self._attributes(raw_path)
        if encoding := attributes.get("working-tree-encoding"):
            codec = re.sub(r"(?i)[LB]E-BOM$", "", encoding)
            try:
                content = content.decode(codec).encode()
            except (LookupError, ValueError):
                return None
        if "ident" in attributes:
            content = content.replace(f"$Id: {blob} $".encode(), b"$Id$")
        for candidate in (content, content.replace(b"\r\n", b"\n")):
            if blob_hash(candidate, blob) == blob:
                return candidate
        return None

    def is_recoded(self, raw_path: bytes, blob: str) -> bool:
        """Whether git changed only its encoding, and it is as git checked it out.

        `undo` is not enough: git knows more encodings than Python, and maps some characters otherwise.
        """
        attributes = self._attributes(raw_path)
        return (
            "working-tree-encoding" in attributes and "filter" not in attributes and self._is_untouched(raw_path, blob)
        )

    def is_filtered(self, raw_path: bytes, blob: str) -> bool:
        """Whether git has a filter for it, and it is as git checked it out."""
        attributes = self._attributes(raw_path)
        if "working-tree-encoding" in attributes or attributes.keys().isdisjoint(("filter", "ident")):
            return False
        return self._is_untouched(raw_path, blob)

    def _is_untouched(self, raw_path: bytes, blob: str) -> bool:
        """Whether nothing touched it since git last found it to match that blob."""
        status = (self._repository.root / os.fsdecode(raw_path)).lstat()
        if status.st_ctime_ns % _NANOSECONDS == 0 and status.st_ctime >= self._index_written_at:
            return False  # this file system's times are too coarse to show an edit in the same second
        on_disk = _IndexEntry(
            blob=blob,
            changed=divmod(status.st_ctime_ns, _NANOSECONDS),
            modified=divmod(status.st_mtime_ns, _NANOSECONDS),
            inode=status.st_ino % _INODE_RANGE,
            size=status.st_size,
        )
        return self._index.get(raw_path) == on_disk

    @cached_property
    def _index(self) -> dict[bytes, _IndexEntry]:
        entries = {}
        listing = self._repository.run("ls-files", "-z", "--stage", "--debug")
        for blob, raw_path, ctime, ctime_ns, mtime, mtime_ns, inode, size in _INDEX_ENTRY.findall(listing):
            entries[raw_path] = _IndexEntry(
                blob=blob.decode(),
                changed=(int(ctime), int(ctime_ns)),
                modified=(int(mtime), int(mtime_ns)),
                inode=int(inode),
                size=int(size),
            )
        return entries

    @cached_property
    def _index_written_at(self) -> float:
        index = self._repository.ask("rev-parse", "--git-path", "index") or ""
        return (self._repository.root / index).stat().st_mtime
