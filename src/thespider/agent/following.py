"""Following the project's findings into the snapshots of a plan, as far as git's history bears the moves out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from thespider.agent import branches
from thespider.agent.cited import Read
from thespider.agent.scope import Scope
from thespider.agent.snapshot import Snapshot
from thespider.agent.whereabouts import Tracker
from thespider.wire.plans import Anchor, SnapshotPlan, Whereabouts


class Follower:
    """Two branches can each add the same line, under other names. So only code that a snapshot inherits has moved."""

    def __init__(self, scope: Scope, default_branch: str, anchors: Sequence[Anchor], read: Read) -> None:
        self._scope = scope
        self._repository = scope.repository
        self._default_branch = default_branch
        self._anchors = sorted(anchors, key=lambda anchor: (anchor.path, anchor.blob))
        self._read = read
        self._merge_base = cache(self._find_merge_base)

    def into_head(self, head: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str]) -> list[Whereabouts]:
        fork = self._tracker_at_fork(head, _reversed(renames))

        def inherits(anchor: Anchor) -> bool:
            if self._home(anchor) == head.branch or self._has_merged(head, anchor):
                return True
            return bool(fork and _is_there(fork.follow(anchor)))

        followed = self._follow(head, snapshot, renames, inherits)
        if fork:
            for anchor, found in followed:
                found.in_merge_base = _is_there(fork.follow(anchor, across_files=False))
        return [found for _, found in followed]

    def into_base(
        self, base: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str], head_branch: str | None
    ) -> list[Whereabouts]:
        def inherits(anchor: Anchor) -> bool:
            is_related = self._home(anchor) in (self._default_branch, base.branch, head_branch)
            return is_related or bool(self._has_merged(base, anchor))

        return [found for _, found in self._follow(base, snapshot, _reversed(renames), inherits)]

    def through_base(self, base: SnapshotPlan, head: SnapshotPlan, renames: Mapping[str, str]) -> None:
        """Follow from the merge base what the head lost sight of, since both branches may have moved it."""
        lost = {found.finding_id: found for found in head.whereabouts if found.state != "unchanged"}
        by_id = {anchor.finding_id: anchor for anchor in self._anchors}
        anchors = [
            _as_found(by_id[found.finding_id], found) for found in base.whereabouts if found.state == "unchanged"
        ]
        tracker = Tracker(anchors, head.blobs, self._read, renames, self._tips)
        for anchor in anchors:
            if anchor.finding_id in lost and (found := tracker.follow(anchor)) and found.state == "unchanged":
                symbol = found.new_symbol or anchor.symbol
                here = lost[anchor.finding_id]
                here.state, here.path, here.line, here.blob = found.state, found.path, found.line, found.blob
                here.new_symbol = None if symbol == by_id[anchor.finding_id].symbol else symbol

    def _follow(
        self, plan: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str], inherits: Callable[[Anchor], bool]
    ) -> list[tuple[Anchor, Whereabouts]]:
        tracker = Tracker(self._anchors, plan.blobs, self._read, renames, self._tips)
        followed = []
        for anchor in self._anchors:
            if snapshot.withholds(anchor.path):  # a file that is only skipped is not gone
                continue
            if not (found := tracker.follow(anchor)):
                continue
            if found.state == "unchanged" and self._home(anchor) != plan.branch:
                unmoved = tracker.in_place(anchor)
                if found != unmoved and not inherits(anchor):
                    found = unmoved
                elif plan.branch == self._default_branch:
                    found.merged = self._has_merged(plan, anchor)
            followed.append((anchor, found))
        return followed

    def _home(self, anchor: Anchor) -> str:
        return anchor.branch or self._default_branch

    def _has_merged(self, plan: SnapshotPlan, anchor: Anchor) -> bool | None:
        """Whether the snapshot has the side branch's commit that a finding was seen in. None if it may be squashed."""
        if not (plan.commit and anchor.commit and (fork := self._merge_base(plan.commit, anchor.commit))):
            return None
        if fork == anchor.commit:
            return True
        if fork == plan.commit and not plan.dirty:
            return False
        blob = plan.blobs.get(anchor.path)
        if blob in (None, anchor.blob):
            return None
        is_untouched = self._read(anchor.path, f"{fork}:{anchor.path}") == self._read(anchor.path, blob)
        return False if is_untouched else None

    def _find_merge_base(self, one: str, other: str) -> str | None:
        if not (self._repository and other.isalnum()):  # it is a server's text
            return None
        return self._repository.ask("merge-base", one, other)

    @cached_property
    def _tips(self) -> list[str]:
        return branches.recent_tips(self._repository)

    def _tracker_at_fork(self, head: SnapshotPlan, renames: Mapping[str, str]) -> Tracker | None:
        """Into the commit where a side branch left the default branch."""
        if not (self._repository and head.commit) or head.branch == self._default_branch:
            return None
        if not (commit := branches.fork_point(self._repository, head.commit, self._default_branch)):
            return None
        entries = self._repository.entries(commit, self._scope.rules.root)
        return Tracker(self._anchors, {path: entry.blob for path, entry in entries.items()}, self._read, renames)


def _as_found(anchor: Anchor, found: Whereabouts) -> Anchor:
    symbol = found.new_symbol or anchor.symbol
    return replace(anchor, path=found.path or anchor.path, line=found.line, blob=found.blob, symbol=symbol)


def _reversed(renames: Mapping[str, str]) -> dict[str, str]:
    return {new: old for old, new in renames.items()}


def _is_there(found: Whereabouts | None) -> bool | None:
    return found.state == "unchanged" if found else None
