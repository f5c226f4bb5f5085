"""Bubblewrap around a process, where the machine allows it."""

import functools
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from thespider.agent.process import environment, run_process
from thespider.client.home import home

# Without `--cap-drop`, root could undo the mounts.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/passwd", "/etc/group"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies"),
    *("/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem"),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime"),
)


def find_program(name: str) -> Path | None:
    found = shutil.which(name, path=environment()["PATH"])
    return Path(found) if found else None


def is_turned_off() -> bool:
    """Whether the user has said to do without it."""
    return os.environ.get("THESPIDER_SANDBOX") == "off"


def why_unavailable() -> str | None:
    """None if there is a sandbox."""
    if is_turned_off():
        return "THESPIDER_SANDBOX is off"
    if sys.platform != "linux":
        return "bubblewrap exists only on Linux"
    program = find_program("bwrap")
    return _refusal(program) if program else "bubblewrap is not installed"


@functools.cache
def _refusal(program: Path) -> str | None:
    argv = [str(program), *_ISOLATION, "--ro-bind", "/", "/", *_DEVICES, "true"]
    finished = run_process(argv, cwd=Path("/"), timeout=30)
    return f"bubblewrap does not work here: {finished.last_words}" if finished.exit_code else None


def _binds(option: str, paths: Iterable[Path | str]) -> list[str]:
    return [word for path in paths for word in (option, str(path), str(path))]


def closed(*, cwd: Path, readable: Sequence[Path], writable: Sequence[Path]) -> list[str]:
    """Arguments to put before a command, which then sees the system's programs, these paths and the network."""
    return [
        *(str(find_program("bwrap")), *_ISOLATION, "--share-net", *_DEVICES, "--tmpfs", "/tmp"),
        *(("--cap-add", "CAP_SETFCAP") if os.geteuid() == 0 else ()),  # for Codex's own sandbox inside this one
        *_binds("--ro-bind-try", (*_SYSTEM, *readable)),
        *_binds("--bind-try", writable),
        *("--chdir", str(cwd), "--"),
    ]


def read_only(
    *,
    cwd: Path,
    writable: Sequence[Path],
    network: bool,
    emptied: Sequence[Path] = (),
    readable: Sequence[Path] = (),
    hidden: Sequence[Path] = (),
    covering: Sequence[tuple[Path, Path]] = (),
    frozen: Sequence[Path] = (),
) -> list[str]:
    """Arguments to put before a command, which then reads the whole machine but writes only to `writable`.

    Each of `emptied`, `readable`, `hidden`, `writable`, `covering` and `frozen` overrides those before it. `covering`
    shows a writable folder in another's place. Our own home and the folders of sockets, through which a read-only
    process could still act, are always hidden.
    """
    sockets = [Path("/run"), *Path("/tmp").glob("thespider-pg-*")]
    masks = [
        word
        for path in dict.fromkeys(path.resolve() for path in (home(), *hidden) if os.access(path, os.F_OK))
        for word in (("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path)))
    ]
    return [
        *(str(find_program("bwrap")), *_ISOLATION, *(["--share-net"] if network else []), "--ro-bind", "/", "/"),
        *_DEVICES,
        *(word for path in (*emptied, *sockets) if path.is_dir() for word in ("--tmpfs", str(path))),
        *_binds("--ro-bind-try", (Path("/etc/resolv.conf").resolve(), "/run/current-system", *readable)),
        *masks,
        *_binds("--bind-try", writable),
        *(word for folder, place in covering for word in ("--bind", str(folder), str(place))),
        *_binds("--ro-bind-try", frozen),
        *("--chdir", str(cwd), "--"),
    ]
