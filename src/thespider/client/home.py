"""The user's private folder: logins, trust records, the spool and the local server's data."""

import os
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("THESPIDER_HOME"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_data_path("thespider", appauthor=False)


def private_folder(*names: str) -> Path:
    """That folder of the home, created so that only the user can enter it."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in names:
        folder /= name
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace the file in one step, durably, readable by the user alone."""
    import tempfile

    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            Path(file.name).unlink()
            raise
    Path(file.name).replace(path)
