"""Making a snapshot of a work tree or of a commit."""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from thespider.agent.encodings import as_utf_8
from thespider.agent.git import SUBMODULE, SYMLINK, Entry, Repository, path_name
from thespider.agent.languages import syntax_of
from thespider.agent.layout import is_named_like_test
from thespider.agent.listing import list_folder, list_repository
from thespider.agent.skips import LFS_POINTER, MAX_FILE_BYTES, SkipRules, content_reason, is_usable_name
from thespider.agent.snapshot import Manifest, Snapshot, blob_hash
from thespider.client.errors import Failure
from thespider.client.home import home


class _Skip(Exception):
    """With the reason."""


class _Link(Exception):
    """With the link's text."""


class _Freezer:
    """Applies the skip rules. With a base, a change cannot hide a file by marking it generated or vendored."""

    def __init__(self, into: Path, commit: str | None, rules: SkipRules, base: Snapshot | None) -> None:
        self.snapshot = Snapshot(into, Manifest(commit=commit, root=rules.root))
        self._rules = rules
        self._base = base
        self.at_base: dict[str, Entry] = {}

    def take(self, path: str, read: Callable[[], bytes], known: Entry | None) -> None:
        """`known` is the file at the commit."""
        manifest = self.snapshot.manifest
        try:
            self._check_path(path)
            content = read()
            if known and known.mode == SYMLINK and blob_hash(content, manifest.commit) == known.blob:
                raise _Link(content)  # in a commit, or checked out as a plain file
        except _Link as link:
            manifest.skipped[path], manifest.links[path] = "symlink", path_name(link.args[0])
            return
        except _Skip as skip:
            reason, *folder = skip.args
            if reason == "too large" and (large := self._unchanged_large_pointer(path, known)):
                self.take(path, lambda: large, known)
            else:
                manifest.skipped[folder[0] if folder else path] = reason
            return
        if (reason := self._content_reason(path, content)) in ("binary", "too large"):
            manifest.skipped[path] = reason  # never an edit: with Git LFS, a commit holds only a pointer
            return
        blob = blob_hash(content, manifest.commit)
        if known and blob != known.blob and b"\r\n" in content:  # git's line-ending conversion is no edit
            committed = content.replace(b"\r\n", b"\n")
            if blob_hash(committed, manifest.commit) == known.blob:
                content, blob = committed, known.blob
        if known is None:
            manifest.dirty |= not reason
        elif blob != known.blob:
            if blob_hash(pointer := _lfs_pointer(content), manifest.commit) != known.blob:
                manifest.dirty = True
            elif self.at_base.get(path) == known:  # the base has only the pointer, so the content would seem new
                self.take(path, lambda: pointer, known)
                return
        if reason:
            manifest.skipped[path] = reason
        else:
            ships = not (is_named_like_test(path) or self._rules.foreign_folder(path) or content_reason(path, content))
            content = as_utf_8(path, content)
            self.snapshot.add(path, content, blob, source=bool(syntax_of(path, content[:2])), ships=ships)

    def _unchanged_large_pointer(self, path: str, known: Entry | None) -> bytes | None:
        """The base's Git LFS pointer, if the commit has it too and it stands for a file over the limit."""
        if not (self._base and path in self._base.files and known and self.at_base.get(path) == known):
            return None
        pointer = self._base.read(path)
        size = re.fullmatch(re.escape(LFS_POINTER) + rb"\w{64}\nsize (\d{1,20})\n", pointer)
        return pointer if size and int(size[1]) > MAX_FILE_BYTES else None

    def _check_path(self, path: str) -> None:
        if not is_usable_name(path):
            raise _Skip("unusable name")
        if self._rules.excludes(path):
            raise _Skip("excluded")
        if path in self._rules.changed_source:
            return
        if (foreign := self._rules.foreign_folder(path)) and (not self._base or self._base.skip_reason(path)):
            raise _Skip(*foreign)

    def _content_reason(self, path: str, content: bytes) -> str | None:
        reason = content_reason(path, content) if len(content) <= MAX_FILE_BYTES else "too large"
        if reason == "generated" and path in self._rules.changed_source:
            return None
        if self._base and reason in ("generated", "binary") and self._base.skip_reason(path) != reason:
            return None if syntax_of(path, content[:2]) or path in self._base.files else reason
        return reason


def _lfs_pointer(content: bytes) -> bytes:
    """What a commit holds in place of this content, if Git LFS keeps it."""
    return LFS_POINTER + f"{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n".encode()


def freeze_commit(
    repository: Repository, commit: str, rules: SkipRules, into: Path, *, base: Snapshot | None = None
) -> Snapshot:
    freezer = _Freezer(into, commit, rules, base)
    with repository.blobs() as read_blob:

        def read(path: str, entry: Entry) -> bytes:
            if entry.mode == SUBMODULE:
                raise _Skip("submodule", f"{path}/")
            if (content := read_blob(entry.blob)) is None:
                raise Failure(f"this clone lacks {path} at {commit[:12]}; clone it without --filter")
            return content

        for path, entry in repository.entries(commit, rules.root).items():
            freezer.take(path, partial(read, path, entry), entry)
    return freezer.snapshot


def freeze_work_tree(
    top: Path, repository: Repository | None, rules: SkipRules, into: Path, *, base: Snapshot | None = None
) -> Snapshot:
    """`top` is the repository's root, or with no repository the folder itself."""
    commit = repository.commit("HEAD") if repository else None
    committed = repository.entries(commit, rules.root) if repository and commit else {}
    listing = list_repository(repository, rules.root) if repository else list_folder(top, rules)
    freezer = _Freezer(into, commit, rules, base)
    if repository and base and base.manifest.commit:
        freezer.at_base = repository.entries(base.manifest.commit, rules.root)
    snapshot, reader = freezer.snapshot, _Reader(top)
    snapshot.manifest.skipped |= listing.skipped
    for path, raw in sorted(listing.files.items()):
        try:
            freezer.take(path, partial(reader.read, raw), committed.get(path))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            continue  # tracked, but deleted
    absent = committed.keys() - snapshot.files.keys() - snapshot.manifest.skipped.keys()
    snapshot.manifest.dirty |= not commit or any(not snapshot.skip_reason(f"{path}/") for path in absent)
    return snapshot


class _Reader:
    """Reads plain files below a folder and follows no symlink, not even one that replaced a tracked folder."""

    def __init__(self, top: Path) -> None:
        self._top = os.fsencode(top).rstrip(b"/") + b"/"
        self._home = os.fsencode(home().resolve()) + b"/"
        self._is_linked = cache(lambda folder: os.path.realpath(folder) != os.path.normpath(folder))

    def read(self, raw: bytes) -> bytes:
        path = self._top + raw
        if path.startswith(self._home) and not self._top.startswith(self._home):
            raise _Skip("ignored")  # our logins and database
        if self._is_linked(path.rpartition(b"/")[0] or b"/"):
            raise _Skip("symlink")
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise _Link(os.readlink(path)) from error  # noqa: PTH115
            raise _Skip("unreadable") from error
        try:
            facts = os.fstat(descriptor)
            if stat.S_ISDIR(facts.st_mode):
                raise IsADirectoryError
            if not stat.S_ISREG(facts.st_mode):
                raise _Skip("not a file")
            if facts.st_size > MAX_FILE_BYTES:
                raise _Skip("too large")
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall()
        finally:
            os.close(descriptor)
