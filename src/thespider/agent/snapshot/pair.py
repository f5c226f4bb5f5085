"""The snapshots that one campaign reviews."""

from pathlib import Path

import msgspec

from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.snapshot import Snapshot


class SnapshotPair(msgspec.Struct, frozen=True):
    """What a campaign reviews: a snapshot, and for a pull request also that of the merge base."""

    head: Snapshot
    base: Snapshot | None = None

    @classmethod
    def freeze(
        cls, scope: Scope, folder: Path, commit: str | None = None, merge_base: str | None = None
    ) -> "SnapshotPair":
        """Take the snapshots. Without a commit, the head is the work tree."""
        if not merge_base:
            return cls(scope.freeze(commit, folder / "head", base=None))
        scope = scope.for_pull_request(merge_base, commit)
        base = scope.freeze(merge_base, folder / "base")
        return cls(scope.freeze(commit, folder / "head", base=base), base)
