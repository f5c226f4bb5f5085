"""Reading a team's rule files. No skip rule applies to them."""

from pathlib import Path

from thespider.agent.git.repository import SYMLINK, Repository, path_name
from thespider.client.errors import UsageFailure

RULES_FOLDER = ".thespider/rules"
MAX_RULE_BYTES = 4 << 20  # of all files together
_SUFFIXES = (".yml", ".yaml")


def read_committed_rules(repository: Repository, commit: str, root: str) -> dict[str, bytes]:
    """Return each rule file of the config in `root`, by its path."""
    files: dict[str, bytes] = {}
    room = MAX_RULE_BYTES
    for path, entry in repository.entries(commit, f"{root}{RULES_FOLDER}").items():
        if entry.mode == SYMLINK:
            raise _symlink_failure(path)
        if path.endswith(_SUFFIXES):
            files[path] = repository.run("cat-file", "blob", entry.blob)
            room = _take_room(room, path, files[path])
    return files


def read_rules_on_disk(top: Path, root: str) -> dict[str, bytes]:
    """Return each rule file of the config in `root`, by its path."""
    files: dict[str, bytes] = {}
    room = MAX_RULE_BYTES
    folder = top / root / RULES_FOLDER
    if not folder.is_dir():
        return files
    if folder.is_symlink() or folder.parent.is_symlink():
        raise _symlink_failure(f"{root}{RULES_FOLDER}")
    for file in sorted(folder.rglob("*")):
        path = path_name(bytes(file.relative_to(top)))
        if file.is_symlink():
            raise _symlink_failure(path)
        if path.endswith(_SUFFIXES) and file.is_file():
            with file.open("rb") as opened:
                files[path] = opened.read(room + 1)
            room = _take_room(room, path, files[path])
    return files


def _take_room(room: int, path: str, content: bytes) -> int:
    if len(content) > room:
        raise UsageFailure(f"with {path}, the rule files are larger than {MAX_RULE_BYTES >> 20} MiB", "invalid_file")
    return room - len(content)


def _symlink_failure(path: str) -> UsageFailure:
    return UsageFailure(f"{path} is behind a symlink; rules are read only from the folder itself", "invalid_file")
