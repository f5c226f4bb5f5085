"""What a pull request's slices rest on besides their files."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

import msgspec

from thespider.agent.briefing.application import Application
from thespider.agent.briefing.change import describe_change
from thespider.agent.changes.change import Change
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.paths import parent_folders
from thespider.schemas.plans import SlicePlan


def with_change(slices: list[SlicePlan], base: Snapshot, head: Snapshot, reviewers: Reviewers) -> list[SlicePlan]:
    """Return the head's slices with the change in their reuse keys and estimates."""
    application = Application(head)
    change = Change(Application(base), application)
    runners = {runner.model.code: runner for runner in reviewers.runners}
    base_tree, head_tree = (_hash(sorted(snapshot.blobs().items())) for snapshot in (base, head))
    extended = []
    for planned in slices:
        runner = runners[planned.model_code]
        if runner.whole_program:  # it compares the routes of both versions
            extended.append(_with_input(planned, base_tree))
        elif is_scanner(runner.model):
            extended.append(planned)
        elif not application.is_mapped:  # its callers and routes could then be anywhere
            extended.append(_with_input(planned, [base_tree, head_tree]))
        else:
            text = describe_change(change, planned.files, reviewers, planned.model_code)
            added_usd = runner.estimate_usd(len(text)) - runner.estimate_usd(0)
            extended.append(replace(_with_input(planned, text), estimate_usd=planned.estimate_usd + added_usd))
    return extended


def _with_input(planned: SlicePlan, value: object) -> SlicePlan:
    return replace(planned, reuse_key=_hash([planned.reuse_key, value]))


def _hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()


def find_stand_ins(
    base: Snapshot, head: Snapshot, changed: Collection[str], reviewers: Reviewers, subfolder: str
) -> set[str]:
    """Choose unchanged files to review if source is deleted, and a reviewer of changes would otherwise have no slice.

    Deleting a file can remove a guard, as where a framework loads middleware by its name.
    """
    deleted = [path for path in _list_source(base, subfolder) if path not in head.files]
    stand_ins: set[str] = set()
    for runner in reviewers.runners:
        if not deleted or (is_scanner(runner.model) and not runner.whole_program):
            continue
        taken = [path for path in _list_source(head, subfolder) if runner.takes(path, reviewers.profile)]
        has_slice = any(path in changed or path in stand_ins for path in taken)
        lost = next((path for path in deleted if runner.takes(path, reviewers.profile)), None)
        if taken and lost and not has_slice:
            stand_ins.add(_nearest(head, taken, lost))
    return stand_ins


def _list_source(snapshot: Snapshot, subfolder: str) -> list[str]:
    return sorted(
        path for path, file in snapshot.files.items() if file.source and file.ships and path.startswith(subfolder)
    )


def _nearest(snapshot: Snapshot, paths: list[str], deleted: str) -> str:
    """Return the smallest of the files that share the most folders with the deleted one."""
    folders = set(parent_folders(deleted))
    return min(paths, key=lambda path: (-len(folders.intersection(parent_folders(path))), snapshot.files[path].size))
