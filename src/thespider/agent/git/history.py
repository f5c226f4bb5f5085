"""Listing commits, and the versions of files that they bring."""

from collections.abc import Collection, Sequence

import msgspec

from thespider.agent.git.repository import Repository, path_name

_FILE_MODE = b"100"  # starts that of a regular file
_SIZES = "--batch-check=%(objectname) %(objectsize)"


class Change(msgspec.Struct, frozen=True):
    """A version of a file that none of the commit's parents has."""

    commit: str
    path: str
    blob: str
    parent_blobs: tuple[str, ...]


def list_commits(repository: Repository, head: str | None, base: str | None) -> list[str]:
    """List the commits that lead to `head` and not to `base`, newest first."""
    if head is None:
        return []
    return repository.run("rev-list", f"{base}..{head}" if base else head, "--").decode().split()


def list_changes(repository: Repository, commits: Sequence[str], folder: str) -> list[Change]:
    """List the commits' changes below a folder, in the order of the commits. No file's content is read."""
    arguments = ("--stdin", "-r", "-z", "-c", "--root", "--raw", "--no-abbrev", "--no-renames", "--", folder or ".")
    output = repository.run("diff-tree", *arguments, stdin="".join(f"{commit}\n" for commit in commits).encode())
    records = iter(output.split(b"\0")[:-1])
    changes = []
    commit = ""
    for record in records:
        if not record.startswith(b":"):
            commit = record.decode()
            continue
        path = path_name(next(records))
        # A mode for each parent and for the commit, then as many hashes, then the status.
        *fields, _ = record.lstrip(b":").split()
        versions = len(fields) // 2
        *parent_blobs, blob = (field.decode() for field in fields[versions:])
        if fields[versions - 1].startswith(_FILE_MODE):
            changes.append(Change(commit, path, blob, tuple(old for old in parent_blobs if old.strip("0"))))
    return changes


def measure_blobs(repository: Repository, blobs: Collection[str], *, is_partial: bool) -> dict[str, int]:
    """Return the sizes of those of the blobs that the clone has."""
    if is_partial:  # git gives up on the first one that it would have to fetch
        output = repository.run("cat-file", _SIZES, "--batch-all-objects", "--unordered")
    else:
        output = repository.run("cat-file", _SIZES, stdin="".join(f"{blob}\n" for blob in blobs).encode())
    sizes = {}
    for line in output.decode().splitlines():
        blob, _, size = line.partition(" ")
        if blob in blobs and size.isdigit():
            sizes[blob] = int(size)
    return sizes
