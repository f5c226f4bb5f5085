"""A pull request as the difference between its merge base and its head."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import msgspec

from thespider.agent.changes.edited_code import EditedCode, Version
from thespider.agent.changes.file_diffs import FileDiff, diff_snapshots
from thespider.agent.code_map.routes.comparison import GuardChange, compare_guards
from thespider.schemas.reports import Citation, Report


class Change:
    """Each fact is worked out when it is first used. For one thread at a time."""

    def __init__(self, base: Version, head: Version) -> None:
        self.base = base
        self.head = head

    @cached_property
    def diffs(self) -> list[FileDiff]:
        return diff_snapshots(self.base.snapshot, self.head.snapshot)

    @cached_property
    def by_path(self) -> dict[str, FileDiff]:
        """The diffs of the files that the head has."""
        return {diff.path: diff for diff in self.diffs if diff.path}

    @cached_property
    def deletions(self) -> list[FileDiff]:
        return [diff for diff in self.diffs if not diff.path]

    @cached_property
    def added(self) -> EditedCode:
        lines = {path: {line for edit in diff.edits for line in edit.new} for path, diff in self.by_path.items()}
        return EditedCode(self.head, lines)

    @cached_property
    def removed(self) -> EditedCode:
        lines = {
            diff.old_path: {line for edit in diff.edits for line in edit.old} for diff in self.diffs if diff.old_path
        }
        return EditedCode(self.base, lines)

    @cached_property
    def guard_changes(self) -> list[GuardChange]:
        return compare_guards(self.base.routes, self.head.routes)

    def check_origin(self, report: Report, paths: Sequence[str]) -> Report:
        """Return a model's report on these files, with its `origin` as far as that can be believed.

        The change's own text may have talked the model into calling a flaw old. So that counts only where the change
        comes near none of the cited code; elsewhere the review of the merge base decides, which sees no such text.
        Calling a flaw new can only fail the gate, and always counts.
        """
        if report.origin == "change":
            return replace(report, edit=self._digest_edits(paths))
        if report.origin == "base" and report.files and all(map(self._is_out_of_reach, report.files)):
            return report
        return replace(report, origin=None)

    def _is_out_of_reach(self, citation: Citation) -> bool:
        path, line = citation.path, citation.line
        if not (citation.grounded and line):
            return False
        diff = self.by_path.get(path)
        old_path, old_line = (diff.old_path, diff.line_at_base(line)) if diff else (path, line)
        if not (old_path and old_line) or self.head.snapshot.files[path].generated:
            return False
        if self.added.reaches(path, line) or self.removed.reaches(old_path, old_line):
            return False
        return not any(self.added.is_served_by(change.after, path, line) for change in self.guard_changes)

    def _digest_edits(self, paths: Sequence[str]) -> str:
        """Hash what the change takes away, which a push that only adds code leaves the same, or else what it adds."""
        diffs = [self.by_path[path] for path in paths if path in self.by_path] + self.deletions
        removed = [diff.old_lines[line - 1] for diff in diffs for edit in diff.edits for line in edit.old]
        added = (diff.new_lines[line - 1] for diff in diffs for edit in diff.edits for line in edit.new)
        return hashlib.sha256(msgspec.json.encode(removed or list(added))).hexdigest()[:16]
