"""Running a child process that sees only what it is given, and outlives neither its deadline nor us."""

import contextlib
import os
import secrets
import selectors
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from thespider.agent import watchdog

MAX_OUTPUT = 64 << 20
_MAX_STDERR = 256 << 10
_TICK_SECONDS = 0.05
_GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL

_BASIC = ("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")

Ending = Literal["exited", "timeout", "cancelled", "overflow", "aborted"]


class Finished(msgspec.Struct, frozen=True):
    ending: Ending  # all but `exited` mean that we ended it; `aborted` is by `abort_on`
    exit_code: int
    stdout: bytes
    stderr: bytes  # its last 256 KiB

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")

    @property
    def last_words(self) -> str:
        """The end of stderr, on one line."""
        return " ".join(self.stderr.decode(errors="replace").split())[-400:]

    @property
    def complaint(self) -> str:
        return f"exit code {self.exit_code}: {self.last_words}".removesuffix(": ")


def environment(names: Iterable[str] = ()) -> dict[str, str]:
    """Return the basic variables and those named, but never one that holds a token of ours."""
    token = os.environ.get("THESPIDER_TOKEN", "").strip()
    chosen = {name: os.environ[name] for name in (*_BASIC, *names) if name in os.environ}
    kept = {
        name: value
        for name, value in chosen.items()
        if name != "THESPIDER_TOKEN" and "spantail_pat_" not in value and not (len(token) > 8 and token in value)
    }
    # A relative entry would find programs in the folder under review.
    return kept | {"PATH": os.pathsep.join(entry for entry in os.get_exec_path() if entry.startswith("/"))}


class _Watchdog:
    """The one process that cleans up after this one."""

    def __init__(self) -> None:
        self.mark = secrets.token_hex(8)
        # A path that needs no quoting can stand anywhere in a user's shell line.
        parent = os.path.realpath(tempfile.gettempdir())
        self.scratch = tempfile.mkdtemp(prefix="thespider-", dir=parent if shlex.quote(parent) == parent else "/tmp")
        reader, self._writer = os.pipe()
        argv = [sys.executable, "-I", "-S", watchdog.__file__, self.mark, self.scratch]
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(
            argv, stdin=reader, stdout=quiet, stderr=quiet, cwd="/", env=environment(), start_new_session=True
        )
        os.close(reader)

    def watch(self, group: int) -> None:
        self._send(group)

    def forget(self, group: int) -> None:
        self._send(-group)

    def _send(self, number: int) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._writer, b"%d\n" % number)


_started: list[_Watchdog] = []
_starting = threading.Lock()


def _watchdog() -> _Watchdog:
    with _starting:
        if not _started:
            _started.append(_Watchdog())
        return _started[0]


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a private, empty folder, which is removed even if we are killed."""
    parent = Path(_watchdog().scratch)
    parent.mkdir(mode=0o700, exist_ok=True)  # a daemon outlives the system's sweeps of old files
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def run_process(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    timeout: float,
    stop: threading.Event | None = None,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    max_output: int = MAX_OUTPUT,
    abort_on: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Run it to its end, then kill whatever it left behind. Raises OSError if it cannot be started.

    `env` defaults to `environment()`. `abort_on` sees each line of stdout and stderr as it comes.
    """
    guard = _watchdog()
    mark = f"{guard.mark}-{secrets.token_hex(8)}"
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**(environment() if env is None else env), watchdog.MARK: mark},
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    with child, selectors.DefaultSelector() as selector:
        try:
            guard.watch(child.pid)
            output = _Output(child, selector, max_output, abort_on)
            ending = _await_ending(child, output, time.monotonic() + timeout, stop)
            if ending != "exited":
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, signal.SIGTERM)
                    child.wait(_GRACE_SECONDS)
        finally:
            watchdog.kill([child.pid], mark)
            guard.forget(child.pid)
        drained_by = time.monotonic() + _GRACE_SECONDS
        while not output.overflowed and time.monotonic() < drained_by and output.read(0):
            pass
    return Finished("overflow" if output.overflowed else ending, child.wait(), bytes(output.out), bytes(output.err))


class _Output:
    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        selector: selectors.BaseSelector,
        limit: int,
        abort_on: Callable[[bytes], bool] | None,
    ) -> None:
        self.out = bytearray()
        self.err = bytearray()
        self.aborted = False
        self._selector = selector
        self._limit = limit
        self._abort_on = abort_on
        for pipe, buffer in ((child.stdout, self.out), (child.stderr, self.err)):
            assert pipe
            selector.register(pipe, selectors.EVENT_READ, buffer)

    @property
    def open(self) -> bool:
        return bool(self._selector.get_map())

    @property
    def overflowed(self) -> bool:
        return len(self.out) > self._limit

    def read(self, timeout: float) -> bool:
        """Read what has come, and return whether anything had."""
        ready = self._selector.select(timeout) if self.open else []
        for key, _ in ready:
            chunk = os.read(key.fd, 1 << 16)
            buffer = key.data
            if not chunk:
                self._selector.unregister(key.fileobj)
            if self._abort_on and b"\n" in chunk:
                lines = (bytes(buffer[buffer.rfind(b"\n") + 1 :]) + chunk).split(b"\n")[:-1]
                self.aborted = self.aborted or any(map(self._abort_on, lines))
            buffer += chunk
        del self.err[:-_MAX_STDERR]
        return bool(ready)


def _await_ending(
    child: "subprocess.Popen[bytes]", output: _Output, deadline: float, stop: threading.Event | None
) -> Ending:
    while child.poll() is None:
        if stop and stop.is_set():
            return "cancelled"
        if time.monotonic() >= deadline:
            return "timeout"
        if output.overflowed:
            return "overflow"
        if output.aborted:
            return "aborted"
        if output.open:
            output.read(_TICK_SECONDS)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_TICK_SECONDS)
    return "exited"
