"""A commit's files in a private folder. Git does not check them out, so no filter or hook of the repository runs."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

import msgspec

from thespider.agent.git.repository import SUBMODULE, SYMLINK, Repository, TreeEntry, path_name
from thespider.agent.runners.file_states import FileState, walk_files
from thespider.agent.snapshot.file_list import list_folder
from thespider.agent.snapshot.skip_rules import SkipRules, is_usable_name
from thespider.client.errors import Failure, UsageFailure

PLAIN = b"100644"
EXECUTABLE = b"100755"


class Version(msgspec.Struct, frozen=True):
    """A file as a commit holds it."""

    mode: bytes
    content: bytes


class Edit(msgspec.Struct, frozen=True):
    before: Version | None
    after: Version | None


Change = dict[str, Edit]  # by path


class WorkTree:
    def __init__(self, repository: Repository, commit: str, folder: Path) -> None:
        self.folder = folder.resolve()
        self.submodules: list[str] = []
        self._repository = repository
        self._entries: dict[str, TreeEntry] = {}
        self._states: dict[str, FileState] = {}  # of the files that are as the commit has them
        self.folder.mkdir()
        self.move_to(commit)

    def __contains__(self, path: str) -> bool:
        return path in self._entries

    def move_to(self, commit: str) -> None:
        """Make that the commit which `reset` checks out."""
        entries = self._repository.entries(commit, name=os.fsdecode)
        for path in entries:
            name = path_name(os.fsencode(path))
            if not is_usable_name(name):
                raise UsageFailure(f"the commit {commit[:12]} has a file that cannot be checked out: {name}")
        self.submodules = [path for path, entry in entries.items() if entry.mode == SUBMODULE]
        entries = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
        self._states = {path: state for path, state in self._states.items() if entries.get(path) == self._entries[path]}
        self._entries = entries

    def reset(self, change: Mapping[str, Edit] | None = None) -> None:
        """Make the folder hold the commit with that change, and nothing that an earlier fix or test run left."""
        change = change or {}
        kept = {}
        for path, state in walk_files(self.folder, sweep=True):
            if self._states.get(path) == state and path not in change:
                kept[path] = state
            else:
                (self.folder / path).unlink()
        self._states = kept
        missing = [path for path in self._entries if path not in kept and path not in change]
        folders = {""}
        with self._repository.blobs() as read:
            for path in missing:
                entry = self._entries[path]
                content = read(entry.blob)
                if content is None:
                    raise Failure(f"this clone lacks the content of {path}; clone it without --filter")
                self._write(path, Version(entry.mode, content), folders)
                self._states[path] = FileState.from_stat(os.lstat(f"{self.folder}/{path}"))
        for path, edit in change.items():
            if edit.after:
                self._write(path, edit.after, folders)

    def change(self) -> Change:
        """Return the edits since the last reset. A new file that git would ignore, such as a cache, is none."""
        now = dict(walk_files(self.folder))
        touched = {path for path in now.keys() | self._entries.keys() if now.get(path) != self._states.get(path)}
        added = touched - self._entries.keys()
        if added:
            wanted = set(map(os.fsdecode, list_folder(self.folder, SkipRules()).files.values()))
            touched -= added - wanted
        change = {}
        with self._repository.blobs() as read:
            for path in sorted(touched):
                before = after = None
                if entry := self._entries.get(path):
                    before = Version(entry.mode, read(entry.blob) or b"")
                if state := now.get(path):
                    mode = EXECUTABLE if state.mode & stat.S_IXUSR else PLAIN
                    after = Version(mode, (self.folder / path).read_bytes())
                if before != after:
                    change[path] = Edit(before, after)
        return change

    def _write(self, path: str, version: Version, folders: set[str]) -> None:
        """Write a file, never through a link: a hand-made tree can put one where a later file's folder is.

        `folders` are those known to be real.
        """
        self._make_folder(path.rpartition("/")[0], folders)
        target = f"{self.folder}/{path}"
        Path(target).unlink(missing_ok=True)  # two names that differ only in case may be one file here
        if version.mode == SYMLINK:
            Path(target).symlink_to(os.fsdecode(version.content))
            return
        permissions = 0o755 if version.mode == EXECUTABLE else 0o644
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
            file.write(version.content)

    def _make_folder(self, path: str, folders: set[str]) -> None:
        if path not in folders:
            self._make_folder(path.rpartition("/")[0], folders)
            if (self.folder / path).is_symlink():
                raise UsageFailure(f"the commit has {path} both as a link and as a folder")
            (self.folder / path).mkdir(exist_ok=True)
            folders.add(path)
