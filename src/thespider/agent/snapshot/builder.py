"""Making a snapshot of a work tree or of a commit."""

from collections.abc import Callable, Collection
from pathlib import Path

from thespider.agent.git.repository import Repository, path_name
from thespider.agent.snapshot.file_list import list_folder, list_repository
from thespider.agent.snapshot.file_readers import CheckoutReader, CommitReader, DiskReader, Gone, Link, Skip, Version
from thespider.agent.snapshot.file_roles import FileRoles
from thespider.agent.snapshot.git_conversions import Conversions
from thespider.agent.snapshot.skip_rules import LFS_POINTER, SkipRules, content_skip_reason, is_usable_name
from thespider.agent.snapshot.snapshot import Manifest, Snapshot
from thespider.agent.source.encodings import as_utf_8
from thespider.agent.source.languages import is_source
from thespider.agent.source.paths import parent_folders


class _Freezer:
    """Applies the skip rules. With a base, a change cannot hide a file by marking it generated or vendored."""

    def __init__(
        self, snapshot: Snapshot, read: Callable[[str], Version], rules: SkipRules, base: Snapshot | None
    ) -> None:
        self._snapshot = snapshot
        self._read = read
        self._rules = rules
        self._base = base
        self._tried: set[str] = set()

    def fill(self, paths: Collection[str]) -> None:
        usable = [path for path in paths if is_usable_name(path)]
        manifest = self._snapshot.manifest
        manifest.skipped |= dict.fromkeys(sorted(set(paths).difference(usable)), "unusable name")
        layout = FileRoles(usable, self._rules.root, self._rules.subfolder)
        for path in usable:
            if path not in layout.foreign:
                self._take(path)
        tests = layout.tests(self._content)
        not_shipped = layout.unused(tests, self._content, manifest.links)
        self._skip_foreign(layout, not_shipped)
        for path in not_shipped & manifest.files.keys():
            manifest.files[path] = manifest.files[path]._replace(ships=False, test=path in tests)

    def _content(self, path: str) -> bytes:
        """Nothing for a file that is skipped."""
        if path not in self._tried:
            self._take(path)
        return self._snapshot.read(path) if path in self._snapshot.files else b""

    def _skip_foreign(self, layout: FileRoles, not_shipped: set[str]) -> None:
        """Each is recorded by the outermost folder in which nothing ships."""
        in_use = {folder for path in layout.foreign.keys() - not_shipped for folder in parent_folders(path)}
        for path, (reason, outermost) in layout.foreign.items():
            if path in self._tried:
                continue
            if self._rules.excludes(path) or self._is_kept_by_change(path):
                self._take(path)
            elif outermost in in_use:
                unused = (folder for folder in parent_folders(path) if folder not in in_use)
                self._snapshot.manifest.skipped[next(unused, path)] = reason
            else:
                self._snapshot.manifest.skipped[outermost] = reason

    def _is_kept_by_change(self, path: str) -> bool:
        """A change's files are reviewed wherever they lie, and so is what the base did not skip."""
        return path in self._rules.changed or bool(self._base and not self._base.skip_reason(path))

    def _take(self, path: str) -> None:
        self._tried.add(path)
        manifest = self._snapshot.manifest
        try:
            if self._rules.excludes(path):
                raise Skip("excluded")
            self._add(path, self._read(path))
        except Link as link:
            manifest.skipped[path], manifest.links[path] = "symlink", path_name(link.args[0])
        except Skip as skip:
            reason, *folder = skip.args
            manifest.skipped[folder[0] if folder else path] = reason
        except Gone:
            pass

    def _add(self, path: str, version: Version) -> None:
        found = content_skip_reason(path, version.content)
        reason = None if found is None or self._would_hide(path, version.content, found) else found
        if reason not in (None, "generated"):
            raise Skip(reason)
        content, generated = as_utf_8(path, version.content), reason == "generated"
        source = not generated and is_source(path, content)
        ships = found != "generated" or (source and self._is_newly_generated(path))
        self._snapshot.add(path, content, version.blob, source=source, ships=ships, generated=generated)

    def _is_newly_generated(self, path: str) -> bool:
        """Then only the change says so, which could bring code into the application under that mark."""
        if self._base is None:
            return False
        return path not in self._base.files or content_skip_reason(path, self._base.read(path)) != "generated"

    def _would_hide(self, path: str, content: bytes, reason: str) -> bool:
        """Whether skipping it for that reason would let a change hide it."""
        before = self._base.files.get(path) if self._base else None
        was_reviewed = before is not None and not before.generated
        if reason == "generated":
            return was_reviewed or (path in self._rules.changed and is_source(path, content))
        if reason == "binary" and self._base:
            return before is not None or (is_source(path, content) and self._base.skip_reason(path) != reason)
        return False


def snapshot_commit(
    repository: Repository, commit: str, rules: SkipRules, into: Path, *, base: Snapshot | None = None
) -> Snapshot:
    snapshot = Snapshot(into, Manifest(commit=commit, root=rules.root))
    with repository.blobs() as read_blob:
        reader = CommitReader(repository, commit, rules.root, read_blob)
        _Freezer(snapshot, reader.read, rules, base).fill(reader.entries)
    return snapshot


def snapshot_work_tree(
    top: Path, repository: Repository | None, rules: SkipRules, into: Path, *, base: Snapshot | None = None
) -> Snapshot:
    """`top` is the repository's root, or with no repository the folder itself."""
    commit = repository.commit("HEAD") if repository else None
    listing = list_repository(repository, rules.root) if repository else list_folder(top, rules)
    snapshot = Snapshot(into, Manifest(commit=commit, dirty=True, root=rules.root, skipped=listing.skipped))
    paths = sorted(listing.files)
    if not (repository and commit):
        _Freezer(snapshot, DiskReader(top, listing.files, None).read, rules, base).fill(paths)
        return snapshot
    with repository.blobs() as read_blob, repository.attributes() as attributes:
        head = CommitReader(repository, commit, rules.root, read_blob)
        reader = CheckoutReader(repository, listing, head, Conversions(repository, attributes), rules, base)
        _Freezer(snapshot, reader.read, rules, base).fill(paths)
        snapshot.manifest.dirty = _is_dirty(snapshot, head, reader.edited)
    return snapshot


def _is_dirty(snapshot: Snapshot, head: CommitReader, edited: set[str]) -> bool:
    """Whether a review of the commit would be given other files. An untracked lock file, say, is no edit."""
    untracked = snapshot.files.keys() - head.entries.keys()
    absent = head.entries.keys() - snapshot.files.keys() - snapshot.manifest.skipped.keys()
    return (
        any(not snapshot.files[path].generated for path in untracked)
        or any(not snapshot.skip_reason(f"{path}/") for path in absent)
        or any(path in snapshot.files or _is_reviewable(path, head.content(path)) for path in edited)
    )


def _is_reviewable(path: str, content: bytes | None) -> bool:
    if content is None or content.startswith(LFS_POINTER):
        return False
    return content_skip_reason(path, content) in (None, "generated")
