"""Making a campaign's plan: its slices, and the facts of git and of moved code that the server cannot see."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from thespider.agent.audit.slicing import Slicer
from thespider.agent.git import branches
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.snapshot.symlinks import changed_links
from thespider.agent.tracking.cited_cache import CitedFileCache
from thespider.agent.tracking.findings import FindingTracker
from thespider.client.api import Api
from thespider.schemas.campaigns import Preview, Project
from thespider.schemas.plans import CampaignPlan, SlicePlan, SnapshotPlan


class Planner:
    """Its `plan` has the slices at once. The methods add what depends on the project."""

    def __init__(self, scope: Scope, code: SnapshotPair, panel: Reviewers, depth: Literal["quick", "deep"]) -> None:
        self._scope = scope
        self._code = code
        self._whole_buckets: list[SlicePlan] = []
        self.plan = CampaignPlan(
            profile=panel.profile,
            depth=depth,
            head=self._describe(code.head),
            root=scope.rules.root,
            subfolder=scope.rules.subfolder.rstrip("/") or None,
            exclude=list(scope.rules.exclude),
            notes=panel.notes,
            redact=panel.redact,
        )
        head, subfolder, changed = self.plan.head, scope.rules.subfolder, None
        if code.base:
            base = self.plan.base = self._describe(code.base)
            self.plan.renames = self._renames(base, head)
            changed = {path for path, blob in head.blobs.items() if base.blobs.get(path) != blob}
            changed |= {path for path, _ in code.head.manifest.skipped.items() - code.base.manifest.skipped.items()}
            changed |= code.head.newly_shipped(code.base)
            head.newly_shipped = _newly_shipped(code.base, code.head, self.plan.renames)
            changed |= changed_links(code.base, code.head, changed)
            renamed = {old for old, new in self.plan.renames.items() if new in changed}
            slicer = Slicer(code.base, panel, subfolder, changed | renamed)
            pairs = slicer.slices()
            base.slices, self._whole_buckets = [part for part, _ in pairs], [whole for _, whole in pairs]
        slicer = Slicer(code.head, panel, subfolder, changed)
        head.coverage, failing = slicer.coverage()
        head.slices = [*(part for part, _ in slicer.slices()), *failing]

    def _describe(self, snapshot: Snapshot) -> SnapshotPlan:
        repository, commit = self._scope.repository, snapshot.manifest.commit
        return SnapshotPlan(
            commit=commit,
            committed_at=repository.committed_at(commit) if repository and commit else None,
            dirty=snapshot.manifest.dirty,
            blobs=snapshot.blobs(),
            slices=[],
        )

    def _renames(self, base: SnapshotPlan, head: SnapshotPlan) -> dict[str, str]:
        assert self._scope.repository and base.commit and head.commit
        added = {blob: path for path, blob in head.blobs.items() if path not in base.blobs}
        renames = {path: added[blob] for path, blob in base.blobs.items() if path not in head.blobs and blob in added}
        renames |= self._scope.repository.renames(base.commit, head.commit)
        return {old: new for old, new in renames.items() if old in base.blobs and new in head.blobs}

    def name_branches(self, default: str, base: str | None, *, shared_server: bool) -> None:
        plan, repository = self.plan, self._scope.repository
        plan.head.branch = branches.current_branch(repository, plan.head.commit, default) if repository else default
        plan.branches = branches.all_branches(repository, shared_server=shared_server) if repository else None
        if repository:
            plan.head.rewound = branches.rewound_commits(repository, plan.head.branch)
        if repository and plan.base and plan.base.commit:
            on_default = branches.fork_point(repository, plan.base.commit, default) == plan.base.commit
            plan.base.branch = default if on_default else base or plan.head.branch

    def preview(self, api: Api, project: Project) -> Preview:
        """Where an earlier campaign reviewed a whole bucket at the merge base, the plan takes that for nothing."""
        plan = self.plan
        if plan.base and plan.base.slices != self._whole_buckets:
            wider = replace(
                plan, head=replace(plan.head, slices=[]), base=replace(plan.base, slices=self._whole_buckets)
            )
            for position in api.campaigns.preview(project["id"], wider)["reused"]:
                plan.base.slices[position] = self._whole_buckets[position]
        return api.campaigns.preview(project["id"], plan)

    def follow_findings(self, api: Api, project: Project) -> None:
        """Add what became of the code that the project's findings cite. Call it after `name_branches`."""
        anchors = api.findings.anchors(project["id"], origins=True)
        cited, plan = CitedFileCache(project["uid"]), self.plan
        cited.prune({anchor.blob for anchor in anchors})
        anchors = [anchor for anchor in anchors if anchor.blob and anchor.path.startswith(self._scope.rules.root)]
        if not anchors:
            return
        head, base = self._code.head, self._code.base
        with cited.versions(self._scope.repository, *filter(None, (base, head))) as read:
            follower = FindingTracker(self._scope, project["default_branch"], anchors, read)
            plan.head.whereabouts = follower.into_head(plan.head, head, plan.renames)
            if plan.base and base:
                plan.base.whereabouts = follower.into_base(plan.base, base, plan.renames, plan.head.branch)
                follower.through_base(plan.base, plan.head, plan.renames)
        for found in plan.head.whereabouts:
            if found.path:
                cited.keep(head, found.path)


def _newly_shipped(base: Snapshot, head: Snapshot, renames: Mapping[str, str]) -> list[str]:
    """The files that a change brings into the application from its tests or dependencies, by a move or an import."""
    moved = {new for old, new in renames.items() if head.files[new].ships and not base.files[old].ships}
    return sorted(moved | head.newly_shipped(base))
