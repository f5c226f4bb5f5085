"""The files of a work tree, by git where there is a repository and by walking where there is none."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from thespider.agent.git.repository import SUBMODULE, Repository, path_name
from thespider.agent.snapshot.file_roles import tool_reason
from thespider.agent.snapshot.skip_rules import SkipRules, compile_patterns
from thespider.client.config import CONFIG_PATH
from thespider.client.errors import UsageFailure


@dataclass
class Listing:
    files: dict[str, bytes] = field(default_factory=dict)  # path -> its name on disk
    skipped: dict[str, str] = field(default_factory=dict)
    not_checked_out: set[str] = field(default_factory=set)  # those of the files that a sparse checkout leaves out


def list_repository(repository: Repository, folder: str) -> Listing:
    """A tracked file counts whatever .gitignore says."""
    listing, within = Listing(), ("--", folder or ".")
    for record in repository.names("ls-files", "-z", "--stage", "-t", *within):
        facts, _, raw = record.partition(b"\t")
        tag, mode, _, _ = facts.split()
        if mode == SUBMODULE:
            listing.skipped[f"{path_name(raw)}/"] = "submodule"
            continue
        listing.files[path_name(raw)] = raw
        if tag == b"S" and not os.path.lexists(repository.root / os.fsdecode(raw)):
            listing.not_checked_out.add(path_name(raw))
    untracked = ("ls-files", "-z", "--others", "--exclude-standard")
    for raw in repository.names(*untracked, *within):
        if raw.endswith(b"/"):
            listing.skipped[path_name(raw)] = "submodule"
        elif path_name(raw) == f"{folder}{CONFIG_PATH}":  # `init` alone is no uncommitted edit
            listing.skipped[path_name(raw)] = "ignored"
        else:
            listing.files[path_name(raw)] = raw
    for raw in repository.names(*untracked, "--ignored", "--directory", *within):
        listing.skipped[path_name(raw)] = "ignored"
    return listing


def list_folder(root: Path, rules: SkipRules) -> Listing:
    listing, top = Listing(), os.fsencode(root) + b"/"
    waiting: list[tuple[bytes, list[tuple[str, GitIgnoreSpec]]]] = [(b"", [])]
    while waiting:
        folder, ignores = waiting.pop()
        try:
            with os.scandir(top + folder) as scan:
                entries = {entry.name: entry for entry in scan if entry.name != b".git"}
            if (own := entries.get(b".gitignore")) and own.is_file(follow_symlinks=False):
                ignores = [(path_name(folder), _read_ignores(own.path)), *ignores]
        except OSError:
            listing.skipped[path_name(folder) or "./"] = "unreadable"
            continue
        here = path_name(folder)
        if not rules.subfolder.startswith(here) and (reason := tool_reason(here, map(path_name, entries))):
            listing.skipped[here] = reason
            continue
        for name, entry in entries.items():
            raw = folder + name + (b"/" if entry.is_dir(follow_symlinks=False) else b"")
            path = path_name(raw)
            if path.endswith("/") and rules.subfolder.startswith(path):
                waiting.append((raw, ignores))
            elif path == str(CONFIG_PATH) or _is_ignored(path, ignores):
                listing.skipped[path] = "ignored"
            elif not path.endswith("/"):
                listing.files[path] = raw
            else:
                waiting.append((raw, ignores))
    return listing


def _read_ignores(path: bytes) -> GitIgnoreSpec:
    spec = compile_patterns([])
    for line in Path(os.fsdecode(path)).read_text("utf-8-sig", errors="replace").splitlines():
        try:
            spec += compile_patterns([line])
        except UsageFailure:  # git too passes over a pattern that it cannot read
            continue
    return spec


def _is_ignored(path: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> bool:
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in ignores)
    return next((verdict for verdict in verdicts if verdict is not None), False)
