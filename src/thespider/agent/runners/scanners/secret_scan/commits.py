"""Which credentials each commit adds. Only its new lines are searched, and only once on this machine."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial

import msgspec

from thespider.agent.blob_cache import BlobCache
from thespider.agent.git.history import Change, list_changes, measure_blobs
from thespider.agent.git.repository import Repository
from thespider.agent.runners.base import History
from thespider.agent.runners.scanners.secret_scan.search import Search, TextFile, search_version
from thespider.agent.snapshot.file_roles import tool_folder_reason
from thespider.agent.snapshot.skip_rules import MAX_FILE_BYTES, compile_file_filter, content_skip_reason, is_usable_name
from thespider.agent.source.encodings import as_utf_8
from thespider.agent.source.languages import file_suffix
from thespider.agent.source.paths import parent_folders
from thespider.client.errors import Failure

_BATCH_COMMITS = 2000  # after so many, the results are kept
_BATCH_BYTES = 16 << 20  # of new lines
_RECENT_VERSIONS = 4

_ReadLines = Callable[[str, str], list[bytes]]  # from a path and a blob


class Addition(msgspec.Struct, frozen=True, array_like=True):
    """A credential on a line that a commit added."""

    credential: str
    rule: str
    commit: str
    path: str
    blob: str


class CommitResult(msgspec.Struct, array_like=True):
    additions: list[Addition] = []
    is_whole: bool = True  # no file of it was left out


class CommitSearch:
    def __init__(self, repository: Repository, history: History, search: Search) -> None:
        self._repository = repository
        self._rules = history.rules
        self._is_pull_request = history.base is not None
        self._is_chosen = compile_file_filter(history.files)
        self._search = search
        self._is_partial = repository.is_partial()
        self._is_wanted = cache(self._is_wanted_path)
        # A shallow clone's oldest commit seems to add every file, and a partial clone lacks some.
        clone = (repository.is_shallow(), self._is_partial)
        scope = (self._rules.exclude, self._rules.root, self._rules.subfolder, history.files, self._is_pull_request)
        self._key_prefix = hashlib.sha256(msgspec.json.encode([search_version(), clone, scope])).hexdigest()[:16]

    def search(self, commits: Sequence[str]) -> list[CommitResult]:
        """Return a result for each of the commits, which come newest first."""
        stored = BlobCache("secrets-in-commits", CommitResult)
        keys = {commit: self._key_prefix + commit for commit in commits}
        results = stored.read(keys.values())
        missing = [commit for commit in reversed(commits) if keys[commit] not in results]
        for start in range(0, len(missing), _BATCH_COMMITS):
            found = self._search_batch(missing[start : start + _BATCH_COMMITS])
            keyed = {keys[commit]: result for commit, result in found.items()}
            if not (self._is_partial and self._is_pull_request):  # what it lacks may be fetched for the next run
                stored.write(keyed)
            results |= keyed
        return [results[key] for key in keys.values()]

    def _search_batch(self, commits: Sequence[str]) -> dict[str, CommitResult]:
        self._search.check_time()
        try:
            changes = list_changes(self._repository, commits, self._rules.subfolder)
        except Failure:
            if not self._is_partial:
                raise
            return {commit: CommitResult(is_whole=False) for commit in commits}  # it lacks their trees
        results = {commit: CommitResult() for commit in commits}
        blobs: set[str] = set()
        for change in changes:
            blobs.update((change.blob, *change.parent_blobs))
        sizes = measure_blobs(self._repository, blobs, is_partial=self._is_partial)
        readable = {blob for blob, size in sizes.items() if size <= MAX_FILE_BYTES}
        wanted = []
        for change in changes:
            if change.blob in readable and self._is_wanted(change.path):
                wanted.append(change)
            else:
                results[change.commit].is_whole = False
        for batch in self._read_new_lines(wanted, readable):
            for change, hits in zip(batch, self._search.search_afresh(list(batch.values())), strict=True):
                rules = {hit.credential: hit.rule for hit in hits}
                for credential, rule in rules.items():
                    addition = Addition(credential, rule, change.commit, change.path, change.blob)
                    results[change.commit].additions.append(addition)
        return results

    def _is_wanted_path(self, path: str) -> bool:
        if self._rules.excludes(path) or not (is_usable_name(path) and self._is_chosen(path)):
            return False
        own_folders = (folder for folder in parent_folders(path) if not self._rules.subfolder.startswith(folder))
        return self._is_pull_request or not any(map(tool_folder_reason, own_folders))

    def _read_new_lines(self, changes: list[Change], readable: set[str]) -> Iterator[dict[Change, TextFile]]:
        """Yield, in batches, the lines of each change that no parent's version of the file has."""
        batch = {}
        size = 0
        with self._repository.blobs() as read_blob:
            read_lines = lru_cache(_RECENT_VERSIONS)(partial(_read_lines, read_blob))
            for change in sorted(changes, key=lambda change: change.path):  # so each version is read once
                self._search.check_time()
                if content := _select_new_lines(change, readable, read_lines):
                    batch[change] = TextFile(change.path.removesuffix(".ipynb"), content)
                    size += len(content)
                if size > _BATCH_BYTES:
                    yield batch
                    batch = {}
                    size = 0
        yield batch


def _read_lines(read_blob: Callable[[str], bytes | None], path: str, blob: str) -> list[bytes]:
    content = read_blob(blob) or b""
    if content_skip_reason(path, content) == "binary":
        return []
    content = as_utf_8(path, content)
    if file_suffix(path) == "ipynb":
        content = TextFile(path, content).text.encode(errors="replace")
    return content.splitlines()


def _select_new_lines(change: Change, readable: set[str], read_lines: _ReadLines) -> bytes:
    old_lines: set[bytes] = set()
    for blob in change.parent_blobs:
        if blob in readable:
            old_lines.update(read_lines(change.path, blob))
    lines = read_lines(change.path, change.blob)
    new_lines = b"\n".join([line for line in lines if line not in old_lines])
    if not (new_lines and old_lines):
        return new_lines
    whole = b"\n".join(lines)
    return whole if b"PRIVATE KEY" in whole else new_lines  # a new key keeps the header of the old one
