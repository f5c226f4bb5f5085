"""Who has reviewed each file of a branch, and how one more audit changes that. It does no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from thespider.schemas.coverage import FileCounts, FileGroup

LISTED_PATHS = 100  # of a group

_SECRET_SCAN = "secrets"
_UNREAD = "unread"  # stands for the blob of source that no reviewer could open
_NOT_SOURCE = "not program source"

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
        return any(model != _SECRET_SCAN for model, _ in self.reviewers)

    def helped_by(self, other: "CoveredFile") -> "CoveredFile":
        """This file, with the reviews that another audit made of the same version."""
        if self.skipped or self.blob != other.blob:
            return self
        failures = tuple(failure for failure in self.failures if not other.makes_up_for(*failure))
        return CoveredFile(self.blob, self.reviewers | other.reviewers, failures)

    def makes_up_for(self, reviewer: Reviewer, failure: str) -> bool:
        if failure == "no_reviewer":
            return self.has_full_review and not self.failures
        return reviewer in self.reviewers

    def left_out(self) -> tuple[Kind, str] | None:
        """How and why it has had no full review."""
        if self.skipped:
            return "skipped", self.skipped
        if self.failures:
            return "not_reviewed", self.failures[-1][1]
        if not self.reviewers:
            return "not_reviewed", "not_audited"
        return None if self.has_full_review else ("secrets_only", "secrets_only")


Files = dict[str, CoveredFile]


@dataclass(frozen=True, kw_only=True)
class Audit:
    """What one campaign saw. `root` and `folder` are "" or end in a slash."""

    root: str  # of the project
    folder: str  # that it reviewed
    files: Files  # in that folder
    outside: dict[str, str] | None  # the blobs of the project's other files, if they are known

    @property
    def saw_every_folder(self) -> bool:
        return self.folder == self.root or self.outside is not None


def files_of(slices: Iterable[Mapping[str, Any]], skipped: Mapping[str, list[str]]) -> Files:
    """The files of an ended campaign."""
    files = {path: CoveredFile(skipped=reason) for reason, paths in skipped.items() for path in paths}
    blobs, asked = dict[str, str](), defaultdict[str, set[Reviewer]](set)
    failed = defaultdict[str, dict[Reviewer, str]](dict)
    for part in slices:
        reviewer = part["model_code"], part["pass_code"]
        for file in part["files"]:
            blobs[file["path"]] = file["blob"]
            asked[file["path"]].add(reviewer)
        if part["failure"]:
            for path in part["unreviewed"] or (file["path"] for file in part["files"]):
                failed[path][reviewer] = part["failure"]
    for path, blob in blobs.items():
        failures = failed.get(path, {})
        files[path] = CoveredFile(blob, frozenset(asked[path].difference(failures)), tuple(failures.items()))
    return files


def advance(known: Files, audit: Audit) -> Files:
    """The branch's files after an audit of its newest code."""
    files = _outside(known, audit)
    for path, file in audit.files.items():
        files[path] = file.helped_by(known[path]) if path in known else file
    return files


def _outside(known: Files, audit: Audit) -> Files:
    """What is known of the files that the audit did not review. One that has changed has lost its reviews."""
    files = {path: file for path, file in known.items() if not path.startswith(audit.folder)}
    if audit.outside is None:
        return files
    for path, file in list(files.items()):
        was_readable = file.blob not in (None, _UNREAD)
        if was_readable and path.startswith(audit.root) and path not in audit.outside:
            del files[path]
    for path, blob in audit.outside.items():
        before = files.get(path)
        if not (before and (before.blob == blob or before.skipped == _NOT_SOURCE)):
            files[path] = CoveredFile(blob)
    return files


def credit(known: Files, audit: Audit) -> Files:
    """The branch's files after an audit of older or uncommitted code, which speaks only for files that are the same."""
    files = dict(known)
    for path in known.keys() & audit.files.keys():
        file, seen = known[path], audit.files[path]
        if file.is_untouched and (seen.blob == file.blob or seen.skipped == _NOT_SOURCE):
            files[path] = seen
        elif not file.is_untouched:
            files[path] = file.helped_by(seen)
    return files


def summarize(files: Files) -> tuple[FileCounts, list[FileGroup]]:
    grouped = defaultdict[tuple[Kind, str], list[str]](list)
    for path, file in files.items():
        if how := file.left_out():
            grouped[how].append(path)
    totals = defaultdict[Kind, int](int)
    groups: list[FileGroup] = []
    for (kind, reason), paths in sorted(grouped.items()):
        totals[kind] += len(paths)
        groups.append({"kind": kind, "reason": reason, "total": len(paths), "paths": sorted(paths)[:LISTED_PATHS]})
    counts: FileCounts = {
        "reviewed": len(files) - totals["not_reviewed"] - totals["skipped"],
        "not_reviewed": totals["not_reviewed"],
        "secrets_only": totals["secrets_only"],
        "skipped": totals["skipped"],
        "gaps": {group["reason"]: group["total"] for group in groups if group["kind"] == "not_reviewed"},
    }
    return counts, groups
