"""Reading the threat model that a team keeps in its checkout. No skip rule applies to it."""

from pathlib import Path

from thespider.agent.git.repository import SYMLINK, Repository
from thespider.agent.source.encodings import as_utf_8, split_lines
from thespider.client.errors import UsageFailure

THREAT_MODEL_FILE = ".thespider/threat-model.md"
MAX_BYTES = 16 << 10  # it is in every prompt


def read_committed_threat_model(repository: Repository, commit: str, root: str) -> str | None:
    path = f"{root}{THREAT_MODEL_FILE}"
    entry = repository.entries(commit, path).get(path)
    if entry is None:
        return None
    if entry.mode == SYMLINK:
        raise _symlink_failure(path)
    return _decode(path, repository.run("cat-file", "blob", entry.blob))


def read_threat_model_on_disk(top: Path, root: str) -> str | None:
    path = f"{root}{THREAT_MODEL_FILE}"
    file = top / path
    if not file.is_file():
        return None
    if file.is_symlink() or file.parent.is_symlink():
        raise _symlink_failure(path)
    with file.open("rb") as opened:
        return _decode(path, opened.read(MAX_BYTES + 1))


def _decode(path: str, content: bytes) -> str | None:
    if len(content) > MAX_BYTES:
        raise UsageFailure(f"{path} is larger than {MAX_BYTES >> 10} KiB, and every prompt holds it", "invalid_file")
    return "\n".join(split_lines(as_utf_8(path, content))).strip() or None


def _symlink_failure(path: str) -> UsageFailure:
    return UsageFailure(f"{path} is behind a symlink, and is read only from the folder itself", "invalid_file")
