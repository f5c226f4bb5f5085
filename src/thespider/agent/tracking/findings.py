"""Following the project's findings into the snapshots of a plan, as far as git's history bears the moves out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from thespider.agent.git import branches
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.cited_cache import Read
from thespider.agent.tracking.locations import AnchorTracker, code_in
from thespider.client.errors import Failure
from thespider.schemas.plans import Anchor, SnapshotPlan, TrackedLocation

RECENT_COMMITS = 200


class FindingTracker:
    """Two branches can each add the same line, under other names. So only code that a snapshot inherits has moved."""

    def __init__(self, scope: Scope, default_branch: str, anchors: Sequence[Anchor], read: Read) -> None:
        self._scope = scope
        self._repository = scope.repository
        self._default_branch = default_branch
        self._anchors = sorted(anchors, key=lambda anchor: (anchor.path, anchor.blob))
        self._read = read
        self._merge_base = cache(self._find_merge_base)
        self._renames = cache(self._find_renames)
        self._tracker_between = cache(self._make_tracker_between)
        self._history = cache(self._recent_commits)

    def into_head(self, head: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str]) -> list[TrackedLocation]:
        fork = self._tracker_at_fork(head, _reversed(renames))

        def inherits(anchor: Anchor) -> bool:
            if self._home(anchor) == head.branch or self._has_merged(head, anchor):
                return True
            if fork and not anchor.branch:
                return bool(_is_there(fork.follow(anchor)))
            return bool(fork and _has_very_code(fork, anchor)) or self._shares(head, anchor)

        followed = self._follow(head, snapshot, renames, inherits)
        if fork:
            for anchor, found in followed:
                found.in_merge_base = _is_there(fork.follow(anchor, across_files=False))
        return [found for _, found in followed]

    def into_base(
        self, base: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str], head_branch: str | None
    ) -> list[TrackedLocation]:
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
        tracker = AnchorTracker(anchors, head.blobs, self._read, renames, self._tips)
        for anchor in anchors:
            if anchor.finding_id in lost and (found := tracker.follow(anchor)) and found.state == "unchanged":
                now, was, here = _as_found(anchor, found), by_id[anchor.finding_id], lost[anchor.finding_id]
                here.state, here.path, here.line, here.blob = found.state, found.path, found.line, found.blob
                here.new_symbol = None if now.symbol == was.symbol else now.symbol
                here.new_anchor = None if now.anchor == was.anchor else now.anchor

    def _follow(
        self, plan: SnapshotPlan, snapshot: Snapshot, renames: Mapping[str, str], inherits: Callable[[Anchor], bool]
    ) -> list[tuple[Anchor, TrackedLocation]]:
        tracker = AnchorTracker(self._anchors, plan.blobs, self._read, renames, self._tips)
        followed = []
        for anchor in self._anchors:
            if snapshot.withheld_reason(anchor.path):  # a file that is only skipped is not gone
                continue
            if not (found := tracker.follow(anchor)):
                continue
            if found.state == "unchanged" and self._home(anchor) != plan.branch:
                unmoved = tracker.in_place(anchor)
                if found != unmoved and not (inherits(anchor) or self._is_renamed_file(plan, anchor, found)):
                    found = unmoved
                elif plan.branch == self._default_branch:
                    found.merged = self._has_merged(plan, anchor)
            # The same text is another problem if it was written anew, and something else feeds it.
            is_fed_otherwise = found.state == "unchanged" and not tracker.has_same_inputs(anchor, found)
            if is_fed_otherwise and (not inherits(anchor) or self._went_and_came(plan, anchor, found)):
                found = replace(found, state="changed", new_symbol=None, new_anchor=None, merged=None)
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

    def _shares(self, plan: SnapshotPlan, anchor: Anchor) -> bool:
        """Whether the code dates from before the snapshot and the finding's side branch parted, as in a stack."""
        if not (plan.commit and anchor.commit and (fork := self._merge_base(plan.commit, anchor.commit))):
            return False
        with suppress(Failure):  # a partial clone may lack that commit's trees
            return _has_very_code(self._tracker_between(fork, anchor.commit), anchor)
        return False

    def _is_renamed_file(self, plan: SnapshotPlan, anchor: Anchor, found: TrackedLocation) -> bool:
        """Whether only its file has another name since the two parted, as after a rebase or a squash."""
        if not (plan.commit and anchor.commit and (fork := self._merge_base(plan.commit, anchor.commit))):
            return False
        return not found.new_symbol and self._renames(fork, plan.commit).get(anchor.path) == found.path

    def _went_and_came(self, plan: SnapshotPlan, anchor: Anchor, found: TrackedLocation) -> bool:
        """Whether a commit after the finding's version of the file lacked the code that is now in its old place."""
        if not plan.commit or found.path != anchor.path or found.new_symbol or found.new_anchor:
            return False
        judged, later = self._read(anchor.path, anchor.blob or ""), set[bytes]()
        for commit in self._history(plan.commit):
            if (version := self._read(anchor.path, f"{commit}:{anchor.path}") or b"") == judged:
                return any((anchor.anchor, anchor.symbol) not in code_in(anchor.path, each) for each in later)
            later.add(version)
        return False

    def _recent_commits(self, tip: str) -> list[str]:
        assert self._repository
        return (self._repository.ask("rev-list", "--first-parent", f"-{RECENT_COMMITS}", tip, "--") or "").split()

    def _find_renames(self, old: str, new: str) -> dict[str, str]:
        assert self._repository
        with suppress(Failure):  # a partial clone may lack another branch's files
            return self._repository.renames(old, new)
        return {}

    def _make_tracker_between(self, fork: str, later: str) -> AnchorTracker:
        return self._tracker_at(fork, _reversed(self._renames(fork, later)))

    def _find_merge_base(self, one: str, other: str) -> str | None:
        if not (self._repository and other.isalnum()):  # it is a server's text
            return None
        return self._repository.ask("merge-base", one, other)

    @cached_property
    def _tips(self) -> list[str]:
        return branches.recent_tips(self._repository)

    def _tracker_at_fork(self, head: SnapshotPlan, renames: Mapping[str, str]) -> AnchorTracker | None:
        """Into the commit where a side branch left the default branch."""
        if not (self._repository and head.commit) or head.branch == self._default_branch:
            return None
        if not (commit := branches.fork_point(self._repository, head.commit, self._default_branch)):
            return None
        return self._tracker_at(commit, renames)

    def _tracker_at(self, commit: str, renames: Mapping[str, str]) -> AnchorTracker:
        assert self._repository
        entries = self._repository.entries(commit, self._scope.rules.root)
        return AnchorTracker(self._anchors, {path: entry.blob for path, entry in entries.items()}, self._read, renames)


def _as_found(anchor: Anchor, found: TrackedLocation) -> Anchor:
    anchor = replace(anchor, symbol=found.new_symbol or anchor.symbol, anchor=found.new_anchor or anchor.anchor)
    return replace(anchor, path=found.path or anchor.path, line=found.line, blob=found.blob)


def _has_very_code(tracker: AnchorTracker, anchor: Anchor) -> bool:
    found = tracker.follow(anchor)
    return bool(found and found.state == "unchanged" and tracker.has_same_inputs(anchor, found))


def _reversed(renames: Mapping[str, str]) -> dict[str, str]:
    return {new: old for old, new in renames.items()}


def _is_there(found: TrackedLocation | None) -> bool | None:
    return found.state == "unchanged" if found else None
