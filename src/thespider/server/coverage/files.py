"""Who has reviewed each file of a branch, and how one more audit changes that. It does no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import msgspec
from typing_extensions import TypedDict

from thespider.schemas.coverage import FileCounts, FileGroup, ForeignKind
from thespider.schemas.secrets import SECRET_SCAN

LISTED_PATHS = 100  # of a group

_UNREAD = "unread"  # stands for the blob of source that no reviewer could open
_SKIPPED_BY_KIND = ("not program source", *get_args(ForeignKind))  # an edit does not make such a file need a review

Reviewer = tuple[str, str]  # a model and a pass
Kind = Literal["not_reviewed", "skipped", "secrets_only"]


class CoveredFile(msgspec.Struct, array_like=True, gc=False):
    """One version of a file. It is reviewed once everyone whom its last audit asked has reviewed that version."""

    blob: str | None = None
    reviewers: frozenset[Reviewer] = frozenset()
    failures: tuple[tuple[Reviewer, str], ...] = ()  # who was asked and has not reviewed it, and why
    skipped: str | None = None  # the reason

    @property
    def is_untouched(self) -> bool:
        return not (self.reviewers or self.failures or self.skipped)

    @property
    def has_full_review(self) -> bool:
        return any(model != SECRET_SCAN for model, _ in self.reviewers)

    def with_reviews_of(self, other: "CoveredFile") -> "CoveredFile":
        """Return this file, with the reviews that another audit made of the same version."""
        if self.skipped or self.blob != other.blob:
            return self
        failures = tuple(failure for failure in self.failures if not other.makes_up_for(*failure))
        return CoveredFile(self.blob, self.reviewers | other.reviewers, failures)

    def makes_up_for(self, reviewer: Reviewer, failure: str) -> bool:
        """Whether its reviews replace one that failed in another audit."""
        if failure == "no_reviewer":
            return self.has_full_review and not self.failures
        return reviewer in self.reviewers

    def find_gap(self) -> tuple[Kind, str] | None:
        """Return how and why it has had no full review, or None if it has had one."""
        if self.skipped:
            return "skipped", self.skipped
        if self.failures:
            _, failure = self.failures[-1]
            return "not_reviewed", failure
        if not self.reviewers:
            return "not_reviewed", "not_audited"
        return None if self.has_full_review else ("secrets_only", "secrets_only")


Files = dict[str, CoveredFile]


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    """What one campaign saw. `root` and `folder` are "" or end in a slash."""

    root: str  # of the project
    folder: str  # that it reviewed
    files: Files  # in that folder
    outside: dict[str, str] | None  # the blobs of the project's other files, if they are known

    @property
    def saw_every_folder(self) -> bool:
        return self.folder == self.root or self.outside is not None


class SliceFile(TypedDict):
    """What the server reads of an item of the column `slices.files`."""

    path: str
    blob: str


class AuditedSlice(msgspec.Struct):
    model_code: str
    pass_code: str
    files: list[SliceFile]
    failure: str | None
    unreviewed: list[str] | None  # the paths that the failure is about, if not all


def collect_files(slices: Iterable[AuditedSlice], skipped: Mapping[str, list[str]]) -> Files:
    """Return the files of an ended campaign, from its slices and its skipped paths by reason."""
    files: Files = {}
    for reason, paths in skipped.items():
        for path in paths:
            files[path] = CoveredFile(skipped=reason)
    blobs: dict[str, str] = {}
    asked = defaultdict[str, set[Reviewer]](set)
    failed = defaultdict[str, dict[Reviewer, str]](dict)
    for audited in slices:
        reviewer = (audited.model_code, audited.pass_code)
        for file in audited.files:
            blobs[file["path"]] = file["blob"]
            asked[file["path"]].add(reviewer)
        if audited.failure:
            failed_paths = audited.unreviewed or [file["path"] for file in audited.files]
            for path in failed_paths:
                failed[path][reviewer] = audited.failure
    for path, blob in blobs.items():
        failures = failed.get(path, {})
        files[path] = CoveredFile(blob, frozenset(asked[path].difference(failures)), tuple(failures.items()))
    return files


def apply_newest_audit(known: Files, audit: Audit) -> Files:
    """Return the branch's files after an audit of its newest code."""
    files = _get_files_outside(known, audit)
    for path, file in audit.files.items():
        files[path] = file.with_reviews_of(known[path]) if path in known else file
    return files


def _get_files_outside(known: Files, audit: Audit) -> Files:
    """Return what is known of the files that the audit did not review. One that has changed has lost its reviews."""
    files = {path: file for path, file in known.items() if not path.startswith(audit.folder)}
    if audit.outside is None:
        return files
    for path, file in list(files.items()):
        was_readable = file.blob not in (None, _UNREAD)
        if was_readable and path.startswith(audit.root) and path not in audit.outside:
            del files[path]
    for path, blob in audit.outside.items():
        before = files.get(path)
        if before is None or (before.blob != blob and before.skipped not in _SKIPPED_BY_KIND):
            files[path] = CoveredFile(blob)
    return files


def apply_older_audit(known: Files, audit: Audit) -> Files:
    """Return the branch's files after an audit of older or uncommitted code, which counts only for identical files."""
    files = dict(known)
    for path in known.keys() & audit.files.keys():
        file = known[path]
        audited = audit.files[path]
        if not file.is_untouched:
            files[path] = file.with_reviews_of(audited)
        elif audited.blob == file.blob or audited.skipped in _SKIPPED_BY_KIND:
            files[path] = audited
    return files


def summarize_files(files: Files) -> tuple[FileCounts, list[FileGroup]]:
    """Count the files, and group those without a full review by the reason."""
    paths_by_gap = defaultdict[tuple[Kind, str], list[str]](list)
    for path, file in files.items():
        gap = file.find_gap()
        if gap:
            paths_by_gap[gap].append(path)
    totals = defaultdict[Kind, int](int)
    groups: list[FileGroup] = []
    for (kind, reason), paths in sorted(paths_by_gap.items()):
        totals[kind] += len(paths)
        group: FileGroup = {"kind": kind, "reason": reason, "total": len(paths), "paths": sorted(paths)[:LISTED_PATHS]}
        missed_by = {model for path in paths for (model, _), failure in files[path].failures if failure == reason}
        if missed_by and reason != "no_reviewer":
            group["missed_by"] = sorted(missed_by)
        groups.append(group)
    counts: FileCounts = {
        "reviewed": len(files) - totals["not_reviewed"] - totals["skipped"],
        "not_reviewed": totals["not_reviewed"],
        "secrets_only": totals["secrets_only"],
        "skipped": totals["skipped"],
        "gaps": {group["reason"]: group["total"] for group in groups if group["kind"] == "not_reviewed"},
    }
    return counts, groups
