"""A folder's files as a model is shown them: confined to the folder, with line numbers."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from thespider.agent.prompts import file_name, quoted
from thespider.agent.source.encodings import split_lines
from thespider.schemas.plans import FilePart


class OutOfBounds(OSError):
    """The path leads out of the folder, or to git's own files."""


def is_git_folder(name: str) -> bool:
    """Return whether a file of that name is git's own folder, on any file system."""
    return name.lower().rstrip(". ") == ".git"


def resolve_inside(folder: Path, path: str) -> Path:
    """Resolve a path within the folder, links included. Raises OutOfBounds if it leads elsewhere."""
    root = folder.resolve()
    try:
        target = Path(os.path.realpath(root / path))
    except ValueError as error:
        raise OutOfBounds(f"{json.dumps(path)} is not a path") from error
    if not target.is_relative_to(root) or any(map(is_git_folder, target.relative_to(root).parts)):
        raise OutOfBounds(f"{json.dumps(path)} is outside the repository")
    return target


def regular_files(folder: Path, prefix: str = "") -> Iterator[str]:
    """Yield the files' paths from the folder, in order, leaving out links and git's own files."""
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        if is_git_folder(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from regular_files(Path(entry.path), f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            yield prefix + entry.name


def number_lines(lines: Sequence[str], first: int, last: int | None) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))


def contents_section(folder: Path, files: Sequence[FilePart]) -> str:
    """Return the prompt's section that holds the files.

    This saves a request for each, and no reviewer can skip one or be refused it.
    """
    sections = ["# Contents of the files\n\nEach line starts with its number and a tab, which are not part of it."]
    for part in files:
        lines = split_lines(resolve_inside(folder, part.path).read_bytes())
        text = number_lines(lines, part.first_line or 1, part.last_line)
        sections.append(f"## {file_name(part.path)}\n\n{quoted(text)}")
    return "\n\n".join(sections)
