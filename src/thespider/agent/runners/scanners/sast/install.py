"""Installing Semgrep's engine, which cannot be a dependency: its package pins others below what we need."""

import fcntl
import hashlib
import math
import os
import platform
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from thespider.agent.runners.scanners.base import ScanFailure
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import cache_folder

VERSION = "1.190.0"  # its command line and output are internal, and change between versions


class Wheel(msgspec.Struct, frozen=True):
    platform: str  # the last tag of its file's name
    size: int
    sha256: str


WHEELS = {
    ("glibc", "x86_64"): Wheel(
        "manylinux_2_34_x86_64", 74507723, "6a93bd55b979c9bbb9297bc30d6df287e38ddb77fc4102ea03247075d751cadb"
    ),
    ("glibc", "aarch64"): Wheel(
        "manylinux_2_34_aarch64", 76728616, "ac42234b282d395bee8799512b1ef96c1b7b336a10875b915bae41aad9e36a08"
    ),
    ("musl", "x86_64"): Wheel(
        "musllinux_1_2_x86_64", 81303197, "ec352ef4803d0a934c72e04122d153ebcd4d4db2166e830a0bada2b5c5da5df1"
    ),
    ("musl", "aarch64"): Wheel(
        "musllinux_1_2_aarch64", 83997707, "57972067ac56d90ab6097307920bc32a177f04c904d53c6af2dcc98a068bb05e"
    ),
    ("darwin", "arm64"): Wheel(
        "macosx_11_0_arm64", 53405301, "ca7376c3494760108044fed59025a2ea96259fb4de16d0fd1f585d4a61bc6999"
    ),
}
_OLDEST_GLIBC = (2, 34)
_FOLDER_IN_WHEEL = f"semgrep-{VERSION}.data/purelib/semgrep/bin/"
_PROGRAM = "semgrep-core"
_RETRY_SECONDS = 60  # until then, the next slice gets the same failure without another wait for the network
_LOCK_POLL_SECONDS = 0.1

_failures: dict[Path, tuple[float, str]] = {}  # by program, when to try again and why it failed


def engine_path() -> Path:
    """Return where the engine is, or would be installed."""
    configured = os.environ.get("THESPIDER_ENGINES")
    parent = Path(configured).absolute() if configured else cache_folder()
    return parent / f"semgrep-{VERSION}" / _PROGRAM


def is_installed() -> bool:
    return os.access(engine_path(), os.X_OK)


def find_engine(deadline: float = math.inf) -> Path:
    """Return the engine for a scan, and install it on first use. Raises ScanFailure."""
    program = engine_path()
    retry_at, message = _failures.get(program, (-math.inf, ""))
    if time.monotonic() >= retry_at or is_installed():
        try:
            return install_engine(deadline=deadline)
        except Failure as failure:
            message = failure.message
            _failures[program] = (time.monotonic() + _RETRY_SECONDS, message)
    raise ScanFailure("crashed", message, final=True)


def install_engine(wheel_file: Path | None = None, deadline: float = math.inf) -> Path:
    """Install the engine unless it is there, from that file or else from the package index. Raises Failure."""
    program = engine_path()
    if is_installed():
        return program
    wheel = choose_wheel()
    folder = program.parent
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f"{folder.name}.lock").open("w") as lock:
            _wait_for_lock(lock, deadline)
            if not is_installed():  # another run may have installed it meanwhile
                with _open_file(wheel, wheel_file) if wheel_file else _download(wheel, folder, deadline) as archive:
                    _unpack(archive, folder)
    except OSError as error:
        raise Failure(
            f"cannot install Semgrep's engine in {folder}: {error.strerror}; THESPIDER_ENGINES can name another folder"
        ) from error
    return program


def choose_wheel() -> Wheel:
    """Return the wheel for this machine. Raises Failure if there is none."""
    system = _name_system()
    if wheel := WHEELS.get((system, platform.machine())):
        return wheel
    raise Failure(
        f"Semgrep's engine is not built for {system} on {platform.machine()}. It needs Apple Silicon, or Linux on "
        "x86_64 or aarch64 with musl or glibc 2.34. Run TheSpider from its container image, leave the review to a "
        "daemon, or take `sast` out of the config that `thespider init` writes"
    )


def _name_system() -> str:
    system: str = sys.platform
    if system != "linux":
        return system
    with suppress(OSError, ValueError):
        if glibc := os.confstr("CS_GNU_LIBC_VERSION"):
            version = tuple(map(int, glibc.split()[-1].split(".")[:2]))
            return "glibc" if version >= _OLDEST_GLIBC else glibc
    return "musl"


def _wait_for_lock(lock: IO[str], deadline: float) -> None:
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_LOCK_POLL_SECONDS)
    raise Failure("the time ran out while another run was installing Semgrep's engine")


def _open_file(wheel: Wheel, path: Path) -> IO[bytes]:
    archive = path.open("rb")
    if not _is_pinned(archive, wheel):
        archive.close()
        raise UsageFailure(f"{path} is not the wheel that this machine needs; {_how_to_fetch(wheel)}", "invalid_file")
    return archive


def _download(wheel: Wheel, folder: Path, deadline: float) -> IO[bytes]:
    from thespider.agent.runners.scanners.sast.download import download_wheel

    archive = tempfile.TemporaryFile(dir=folder.parent)  # noqa: SIM115 - the caller closes it
    try:
        download_wheel("semgrep", VERSION, wheel.platform, wheel.size, archive, deadline)
        if not _is_pinned(archive, wheel):
            raise Failure("the index sent a file with another hash than the pinned one")
    except Failure as failure:
        archive.close()
        raise Failure(
            f"cannot download Semgrep's engine: {failure.message}. Set PIP_INDEX_URL or HTTPS_PROXY, or install it "
            f"with `thespider install-engine --wheel FILE`; {_how_to_fetch(wheel)}"
        ) from failure
    return archive


def _how_to_fetch(wheel: Wheel) -> str:
    return f"`pip download --no-deps --platform {wheel.platform} semgrep=={VERSION}` fetches that file on any machine"


def _is_pinned(archive: IO[bytes], wheel: Wheel) -> bool:
    archive.seek(0)
    digest = hashlib.sha256()
    while chunk := archive.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest() == wheel.sha256


def _unpack(archive: IO[bytes], folder: Path) -> None:
    """Unpack the program and its libraries. The folder appears in one step, once all of it is on the disk."""
    import zipfile

    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)  # of a run that was killed
    try:
        with zipfile.ZipFile(archive) as members:
            for member in members.infolist():
                name = member.filename.removeprefix(_FOLDER_IN_WHEEL)
                if name == _PROGRAM or (name.startswith("libs/") and not member.is_dir()):
                    with members.open(member) as content:
                        _write_program(partial / name, content)
        shutil.rmtree(folder, ignore_errors=True)  # what a cache cleaner has left of it
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _write_program(path: Path, content: IO[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    path.chmod(0o755)
