"""Reading one file for a snapshot, from a commit or from a work tree."""

import errno
import os
import re
import stat
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from thespider.agent.git.repository import SUBMODULE, SYMLINK, Repository, TreeEntry
from thespider.agent.snapshot.file_list import Listing
from thespider.agent.snapshot.git_conversions import Conversions, lfs_pointer, reads_alike
from thespider.agent.snapshot.skip_rules import LFS_POINTER, MAX_FILE_BYTES, SkipRules
from thespider.agent.snapshot.snapshot import Snapshot, blob_hash
from thespider.agent.source.languages import is_source
from thespider.client.errors import Failure
from thespider.client.home import home


class Skip(Exception):
    """With the reason, and perhaps the folder that it holds for."""


class Link(Exception):
    """With the link's text."""


class Gone(Exception):
    """Tracked, but deleted."""


class Version(NamedTuple):
    content: bytes
    blob: str


class CommitReader:
    def __init__(
        self, repository: Repository, commit: str, root: str, read_blob: Callable[[str], bytes | None]
    ) -> None:
        self.commit = commit
        self.entries = repository.entries(commit, root)
        self._repository = repository
        self._read_blob = read_blob

    def read(self, path: str) -> Version:
        entry = self.entries[path]
        if entry.mode == SUBMODULE:
            raise Skip("submodule", f"{path}/")
        if (content := self.content(path)) is None:
            raise Failure(
                f"this clone lacks {path} at {self.commit[:12]}; "
                "clone it without --filter, or have `run --base REF --trust` fetch it"
            )
        if entry.mode == SYMLINK:
            raise Link(content)
        return Version(content, entry.blob)

    def content(self, path: str) -> bytes | None:
        """None if this clone lacks it."""
        blob = self.entries[path].blob
        return None if blob in self._missing else self._read_blob(blob)

    def is_too_large(self, path: str) -> bool:
        return int(self._repository.ask("cat-file", "-s", self.entries[path].blob) or 0) > MAX_FILE_BYTES

    @cached_property
    def _missing(self) -> set[str]:
        return self._repository.missing_objects(self.commit)  # asking for one of them would end git's process


class DiskReader:
    """Reads plain files below a folder and follows no symlink, not even one that replaced a tracked folder."""

    def __init__(self, top: Path, names: Mapping[str, bytes], commit: str | None) -> None:
        self._top = os.fsencode(top).rstrip(b"/") + b"/"
        self._names = names
        self._commit = commit
        self._home = os.fsencode(home().resolve()) + b"/"
        self._is_linked = cache(lambda folder: os.path.realpath(folder) != os.path.normpath(folder))

    def read(self, path: str) -> Version:
        try:
            content = self._content(self._top + self._names[path])
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
            raise Gone from error
        return Version(content, blob_hash(content, self._commit))

    def _content(self, path: bytes) -> bytes:
        if path.startswith(self._home) and not self._top.startswith(self._home):
            raise Skip("ignored")  # our logins and database
        if self._is_linked(path.rpartition(b"/")[0] or b"/"):
            raise Skip("symlink")
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise Link(os.readlink(path)) from error  # noqa: PTH115
            raise Skip("unreadable") from error
        try:
            facts = os.fstat(descriptor)
            if stat.S_ISDIR(facts.st_mode):
                raise IsADirectoryError
            if not stat.S_ISREG(facts.st_mode):
                raise Skip("not a file")
            if facts.st_size > MAX_FILE_BYTES:
                raise Skip("too large")
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall()
        finally:
            os.close(descriptor)


class CheckoutReader:
    """Reads a work tree that has a commit, and notes which tracked files are `edited`."""

    def __init__(
        self,
        repository: Repository,
        listing: Listing,
        head: CommitReader,
        conversions: Conversions,
        rules: SkipRules,
        base: Snapshot | None,
    ) -> None:
        self.edited: set[str] = set()
        self._listing = listing
        self._disk = DiskReader(repository.root, listing.files, head.commit)
        self._head = head
        self._conversions = conversions
        self._base = base
        base_commit = base.manifest.commit if base else None
        self._at_base = repository.entries(base_commit, rules.root) if base_commit else {}
        self._changes_attributes = any(f"/{path}".endswith("/.gitattributes") for path in rules.changed)

    def read(self, path: str) -> Version:
        entry = self._head.entries.get(path)
        if entry is None:
            return self._disk.read(path)
        if path in self._listing.not_checked_out:
            if not self._base and self._head.content(path) is None:
                raise Skip("not checked out")
            return self._head.read(path)
        try:
            version = self._disk.read(path)
        except Link as link:
            if entry != TreeEntry(SYMLINK, blob_hash(link.args[0], entry.blob)):
                self.edited.add(path)
            raise
        except Skip as skip:
            if skip.args[0] == "too large" and self._is_unchanged_large_pointer(path):
                return self._head.read(path)
            if skip.args[0] in ("too large", "not a file", "symlink") and not self._head.is_too_large(path):
                self.edited.add(path)
            raise
        if version.blob != entry.blob:
            return self._unconverted(path, version, entry)
        if entry.mode == SYMLINK:  # checked out as a plain file
            raise Link(version.content)
        return version

    def _unconverted(self, path: str, version: Version, entry: TreeEntry) -> Version:
        """What to review of a file that differs from the commit's."""
        raw, content = self._listing.files[path], version.content
        is_unchanged = self._at_base.get(path) == entry  # then it must read as the base's does, or it would seem new
        if blob_hash(pointer := lfs_pointer(content), entry.blob) == entry.blob:
            return Version(pointer, entry.blob) if is_unchanged else version
        committed = self._conversions.undone(raw, content, entry.blob)
        if committed is None and self._conversions.is_recoded(raw, entry.blob):
            committed = self._head.content(path)
        if committed is not None:
            may_hide_code = self._changes_attributes and is_source(path, content)
            if not may_hide_code or reads_alike(content, committed):
                return Version(committed, entry.blob)
        elif self._conversions.is_filtered(raw, entry.blob):
            # Source runs as it is checked out. Of data, what counts is what the repository gives away.
            return version if is_source(path, content) and not is_unchanged else self._head.read(path)
        self.edited.add(path)
        return version

    def _is_unchanged_large_pointer(self, path: str) -> bool:
        """Whether both commits have the same Git LFS pointer, and it stands for a file over the limit."""
        if not (self._base and path in self._base.files and self._at_base.get(path) == self._head.entries[path]):
            return False
        size = re.fullmatch(re.escape(LFS_POINTER) + rb"\w{64}\nsize (\d{1,20})\n", self._base.read(path))
        return bool(size and int(size[1]) > MAX_FILE_BYTES)
