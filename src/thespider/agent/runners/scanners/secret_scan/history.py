"""Reports of the credentials that the commits hold and the tree no longer does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial

from thespider.agent.git.history import list_commits
from thespider.agent.git.repository import Repository
from thespider.agent.runners.base import History
from thespider.agent.runners.scanners.base import SLICE_BYTES, Scan, ScanFailure, severity_in_tests
from thespider.agent.runners.scanners.secret_scan.commits import Addition, CommitSearch
from thespider.agent.runners.scanners.secret_scan.reports import make_reports
from thespider.agent.runners.scanners.secret_scan.search import Hit, Search, TextFile
from thespider.agent.snapshot.file_roles import is_named_like_dependency, is_named_like_test
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.encodings import as_utf_8
from thespider.client.errors import Failure
from thespider.schemas.reports import Report
from thespider.schemas.secrets import WHOLE_HISTORY

_BATCH_BYTES = 20 * SLICE_BYTES
_MAX_VERSIONS = 3  # that are tried for one credential, since a whole file may show that its line is harmless
_SHORT_COMMIT = 12
_RECOMMENDATION = (
    "Revoke or change it: taking it out of the code has not taken it out of the history. "
    "Then set this finding's status to fixed."
)

_Additions = dict[str, list[Addition]]  # by credential, the newest first


def scan_history(history: History, tree: Snapshot, search: Search) -> Scan:
    """Scan the commits that lead to the tree, or for a pull request those that its merge base lacks."""
    try:
        with history.open_repository() as repository:
            return _scan(repository, history, tree, search)
    except Failure as failure:
        raise ScanFailure("crashed", f"the history cannot be read: {failure.message}") from failure


def _scan(repository: Repository, history: History, tree: Snapshot, search: Search) -> Scan:
    base = history.base
    commits = list_commits(repository, tree.manifest.commit, base.manifest.commit if base else None)
    is_whole = not (base or repository.is_shallow() or history.rules.subfolder != history.rules.root)
    additions: _Additions = defaultdict(list)
    for result in CommitSearch(repository, history, search).search(commits):
        is_whole = is_whole and result.is_whole
        for addition in result.additions:
            if base or not _is_foreign(addition, tree):
                additions[addition.credential].append(addition)
            else:
                is_whole = False
    for snapshot in filter(None, (tree, base)):
        _drop_present(additions, snapshot, search)
    with repository.blobs() as read_blob:
        reports = list(_report_all(additions, partial(_read_version, read_blob, tree), search))
    return Scan(rules=[WHOLE_HISTORY] if is_whole else [], reports=reports)


def _is_foreign(addition: Addition, tree: Snapshot) -> bool:
    """Whether it is a dependency's own test key or password. A provider's token has leaked wherever it stood."""
    if addition.rule == "provider-token" or addition.path in tree.files:
        return False
    return is_named_like_dependency(addition.path)


def _drop_present(additions: _Additions, snapshot: Snapshot, search: Search) -> None:
    """Drop the credentials that the snapshot has. Most are still in the file that they were added to."""
    likely = {versions[0].path for versions in additions.values()} & snapshot.files.keys()
    for paths in (likely, snapshot.files.keys() - likely):
        for files in _read_in_batches(snapshot, paths if additions else ()):
            for hits in search.search_files(files):
                for hit in hits:
                    additions.pop(hit.credential, None)


def _read_in_batches(snapshot: Snapshot, paths: Collection[str]) -> Iterator[list[TextFile]]:
    batch = []
    size = 0
    for path in paths:
        batch.append(TextFile(path, snapshot.read(path), snapshot.is_test_code(path)))
        size += snapshot.files[path].size
        if size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch


def _read_version(read_blob: Callable[[str], bytes | None], tree: Snapshot, addition: Addition) -> TextFile:
    path = addition.path
    in_test = tree.is_test_code(path) if path in tree.files else is_named_like_test(path)
    return TextFile(path, as_utf_8(path, read_blob(addition.blob) or b""), in_test)


def _report_all(additions: _Additions, read: Callable[[Addition], TextFile], search: Search) -> Iterator[Report]:
    """Report each credential once, in the newest version that added it, which is the likeliest to have a finding."""
    pending = dict(additions)
    for attempt in range(_MAX_VERSIONS):
        by_version = defaultdict[tuple[str, str], list[Addition]](list)
        for versions in pending.values():
            if candidates := _rank_versions(versions)[attempt:]:
                by_version[candidates[0].path, candidates[0].blob].append(candidates[0])
        files = [read(added[0]) for added in by_version.values()]
        for added, file, hits in zip(by_version.values(), files, search.search_files(files), strict=True):
            search.check_time()
            for addition, report in _report_version(added, file, hits):
                _tell_of_history(report, addition, pending.pop(addition.credential)[-1])
                if report.tool_fingerprint == addition.credential:  # a throwaway has no hash, and nothing to rotate
                    yield report


def _rank_versions(versions: list[Addition]) -> list[Addition]:
    """Put the application's files before tests, where a copy would rate lower."""
    return sorted(versions, key=lambda addition: is_named_like_test(addition.path))


def _report_version(added: list[Addition], file: TextFile, hits: list[Hit]) -> Iterator[tuple[Addition, Report]]:
    first_hits = {hit.credential: hit for hit in reversed(hits)}
    confirmed = [addition for addition in added if addition.credential in first_hits]
    reports = make_reports(file, added[0].blob, hits, [first_hits[addition.credential] for addition in confirmed])
    for addition, report in zip(confirmed, reports, strict=True):
        report.severity = severity_in_tests(report.severity) if file.in_test else report.severity
        yield addition, report


def _tell_of_history(report: Report, cited: Addition, first: Addition) -> None:
    citation = report.files[0]
    citation.commit = cited.commit
    report.title += f", in commit {cited.commit[:7]}"
    evidence = f"Commit {cited.commit[:_SHORT_COMMIT]} has this value in {cited.path}: {citation.quote}"
    if first.commit != cited.commit:
        evidence += f"\n\nCommit {first.commit[:_SHORT_COMMIT]} first added it, to {first.path}."
    report.evidence = f"{evidence}\n\nThe code no longer has it, but anyone who can read the history can."
    report.recommendation = _RECOMMENDATION
