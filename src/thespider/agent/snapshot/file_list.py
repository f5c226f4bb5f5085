"""The files of a work tree, by git where there is a repository and by walking where there is none."""

import os
from pathlib import Path

import msgspec
from pathspec import GitIgnoreSpec

from thespider.agent.git.repository import SUBMODULE, Repository, path_name
from thespider.agent.snapshot.file_roles import tool_folder_reason
from thespider.agent.snapshot.skip_rules import SkipRules, compile_patterns
from thespider.client.config import CONFIG_PATH
from thespider.client.errors import UsageFailure

_Ignores = list[tuple[str, GitIgnoreSpec]]  # each .gitignore with its folder, innermost first


class FileList(msgspec.Struct):
    files: dict[str, bytes] = {}  # path -> its name on disk
    skipped: dict[str, str] = {}  # path -> reason
    not_checked_out: set[str] = set()  # those of the files that a sparse checkout leaves out


def list_repository(repository: Repository, folder: str) -> FileList:
    """List the tracked files below a folder, whatever .gitignore says, and the untracked ones that it allows."""
    listing = FileList()
    pathspec = folder or "."
    for record in repository.names("ls-files", "-z", "--stage", "-t", "--", pathspec):
        fields, _, raw_path = record.partition(b"\t")
        tag, mode, _, _ = fields.split()
        path = path_name(raw_path)
        if mode == SUBMODULE:
            listing.skipped[f"{path}/"] = "submodule"
            continue
        listing.files[path] = raw_path
        is_sparse = tag == b"S"
        if is_sparse and not os.path.lexists(repository.root / os.fsdecode(raw_path)):
            listing.not_checked_out.add(path)
    list_untracked = ("ls-files", "-z", "--others", "--exclude-standard")
    for raw_path in repository.names(*list_untracked, "--", pathspec):
        path = path_name(raw_path)
        if path.endswith("/"):
            listing.skipped[path] = "submodule"
        elif path == f"{folder}{CONFIG_PATH}":  # `init` alone is no uncommitted edit
            listing.skipped[path] = "ignored"
        else:
            listing.files[path] = raw_path
    for raw_path in repository.names(*list_untracked, "--ignored", "--directory", "--", pathspec):
        listing.skipped[path_name(raw_path)] = "ignored"
    return listing


def list_folder(root: Path, rules: SkipRules) -> FileList:
    """List the files below a folder that is no repository, obeying its .gitignore files."""
    listing = FileList()
    top = os.fsencode(root) + b"/"
    pending: list[tuple[bytes, _Ignores]] = [(b"", [])]
    while pending:
        raw_folder, ignores = pending.pop()
        folder = path_name(raw_folder)
        try:
            with os.scandir(top + raw_folder) as scan:
                entries = {entry.name: entry for entry in scan if entry.name != b".git"}
            gitignore = entries.get(b".gitignore")
            if gitignore and gitignore.is_file(follow_symlinks=False):
                ignores = [(folder, _read_gitignore(gitignore.path)), *ignores]
        except OSError:
            listing.skipped[folder or "./"] = "unreadable"
            continue
        reason = tool_folder_reason(folder, map(path_name, entries))
        if reason and not rules.subfolder.startswith(folder):
            listing.skipped[folder] = reason
            continue
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            raw_path = raw_folder + name + (b"/" if is_folder else b"")
            path = path_name(raw_path)
            leads_to_subfolder = is_folder and rules.subfolder.startswith(path)
            if not leads_to_subfolder and (path == str(CONFIG_PATH) or _is_ignored(path, ignores)):
                listing.skipped[path] = "ignored"
            elif is_folder:
                pending.append((raw_path, ignores))
            else:
                listing.files[path] = raw_path
    return listing


def _read_gitignore(path: bytes) -> GitIgnoreSpec:
    spec = compile_patterns([])
    for line in Path(os.fsdecode(path)).read_text("utf-8-sig", errors="replace").splitlines():
        try:
            spec += compile_patterns([line])
        except UsageFailure:  # git too passes over a pattern that it cannot read
            continue
    return spec


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for folder, spec in ignores:
        is_ignored = spec.check_file(path.removeprefix(folder)).include
        if is_ignored is not None:
            return is_ignored
    return False
