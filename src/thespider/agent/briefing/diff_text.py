"""A slice's diff as text of a bounded size."""

from collections.abc import Callable, Iterator, Sequence

from thespider.agent.changes.change import Change
from thespider.agent.changes.file_diffs import Edit, FileDiff
from thespider.agent.prompts import file_name
from thespider.schemas.plans import FilePart

MAX_DIFF = 40_000  # characters
MAX_DELETED_FILES = 50
CONTEXT = 3
_MAX_LINE = 1000
_CUT = "(the rest of this file's diff is left out for its size)"


def write_diffs(change: Change, files: Sequence[FilePart], may_see: Callable[[str], bool]) -> str:
    """Write the diffs of these files and of the deleted ones. `may_see` says which files of the base it may show.

    What is removed can be read nowhere else. So a diff that is too long first loses the lines that the head has, and
    then each file gets an equal share: padding one file hides nothing in another.
    """
    shown = [(diff, _edits_in(diff, part)) for part in files if (diff := change.by_path.get(part.path))]
    deleted = [diff for diff in change.deletions if diff.old_path and may_see(diff.old_path)]
    deleted.sort(key=lambda diff: not change.base.snapshot.files[diff.old_path or ""].ships)
    shown += [(diff, diff.edits) for diff in deleted[:MAX_DELETED_FILES]]
    texts = [_write_file(diff, edits, may_see, removals_only=False) for diff, edits in shown]
    if sum(map(len, texts)) > MAX_DIFF:
        texts = _share([_write_file(diff, edits, may_see, removals_only=True) for diff, edits in shown])
    if len(deleted) > MAX_DELETED_FILES:
        texts.append(f"({len(deleted) - MAX_DELETED_FILES} more files are deleted)")
    return "\n\n".join(texts)


def _edits_in(diff: FileDiff, part: FilePart) -> list[Edit]:
    if not (part.first_line and part.last_line):
        return diff.edits
    return [edit for edit in diff.edits if edit.new.stop >= part.first_line and edit.new.start <= part.last_line + 1]


def _write_file(diff: FileDiff, edits: list[Edit], may_see: Callable[[str], bool], *, removals_only: bool) -> str:
    if not (diff.old_path and may_see(diff.old_path)):
        return f"New file {file_name(diff.path or '')}"
    if not diff.path:
        title = f"Deleted file {file_name(diff.old_path)}"
    elif diff.path != diff.old_path:
        title = f"Renamed file {file_name(diff.old_path)}, now {file_name(diff.path)}"
    else:
        title = f"Edited file {file_name(diff.path)}"
    lines = _write_removals(diff, edits) if removals_only else _write_hunks(diff, edits)
    return "\n".join([title, *(line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} (cut)" for line in lines)])


def _write_hunks(diff: FileDiff, edits: list[Edit]) -> Iterator[str]:
    written = 0  # the head's last line so far
    for edit, following in zip(edits, [*edits[1:], None], strict=False):
        first = max(edit.new.start - CONTEXT, written + 1)
        if diff.path and (first > written + 1 or edit is edits[0]):
            yield f"@@ line {first}"
        yield from _marked(" ", diff.new_lines, range(first, edit.new.start))
        yield from _marked("-", diff.old_lines, edit.old)
        yield from _marked("+", diff.new_lines, edit.new)
        stop = min(edit.new.stop + CONTEXT, following.new.start if following else len(diff.new_lines) + 1)
        yield from _marked(" ", diff.new_lines, range(edit.new.stop, stop))
        written = stop - 1


def _write_removals(diff: FileDiff, edits: list[Edit]) -> Iterator[str]:
    for edit in edits:
        if diff.path:
            yield f"@@ line {edit.new.start}, lines added: {len(edit.new)}"
        yield from _marked("-", diff.old_lines, edit.old)


def _marked(mark: str, lines: Sequence[str], numbers: range) -> Iterator[str]:
    return (mark + lines[number - 1] for number in numbers)


def _share(texts: list[str]) -> list[str]:
    """Cut the texts to fit. What a short one leaves of its share goes to the longer ones."""
    left = MAX_DIFF
    cut = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=lambda index: len(texts[index]))):
        share = left // (len(texts) - done)
        if len(texts[index]) > share:
            title, _, body = texts[index].partition("\n")
            kept = body[: max(share - len(title), 0)].rpartition("\n")[0]
            cut[index] = "\n".join(filter(None, [title, kept, _CUT]))
        left = max(left - len(cut[index]), 0)
    return cut
