"""The user's private folder: logins, trust records, the spool and the local server's data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NEARLY_FULL_BYTES = 4 << 20


def home() -> Path:
    if configured := os.environ.get("THESPIDER_HOME"):
        return Path(configured).absolute()
    import platformdirs

    return platformdirs.user_data_path("thespider", appauthor=False)


def cache_folder() -> Path:
    """Return the folder for what can be had again: the scanning engine, and what was read from each file."""
    if configured := os.environ.get("THESPIDER_CACHE"):
        return Path(configured).absolute()
    import platformdirs

    return platformdirs.user_cache_path("thespider", appauthor=False)


def private_folder(*names: str) -> Path:
    """Return that folder of the home, created so that only the user can enter it."""
    folder = home()
    with _explain_write_errors(folder.joinpath(*names)):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in names:
            folder /= name
            folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace the file in one step, durably, readable by the user alone."""
    import tempfile

    with _explain_write_errors(path):
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(path)
        except BaseException:
            Path(name).unlink(missing_ok=True)
            raise


def full_disk_note() -> str:
    """Return an ending for an error message that says which of our folders has no room, if any."""
    import shutil

    for folder in (home(), Path(os.environ.get("TMPDIR") or "/tmp")):
        with suppress(OSError):
            if shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES:
                return f"; the disk that holds {folder} is full"
    return ""


class _Unwritable(OSError):
    def __str__(self) -> str:
        remedy = "; THESPIDER_HOME can name another folder" if Path(self.filename).is_relative_to(home()) else ""
        return f"cannot write {self.filename}: {self.strerror}{remedy}"


@contextmanager
def _explain_write_errors(path: Path) -> Iterator[None]:
    """Add the path to an OSError, since that of a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise _Unwritable(error.errno, error.strerror, str(path)) from error
