"""Finding and running a scanner's program."""

import functools
import shutil
import site
import subprocess
import sys
import sysconfig
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from thespider.agent.process import Finished, run_process
from thespider.agent.runners.base import Review
from thespider.agent.runners.limits import limit_failure
from thespider.agent.runners.scanners.base import ScanFailure


@functools.cache
def installed_program(name: str) -> str:
    """Find the copy that was installed with us. PATH may hold another version, or the checkout's."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.executable).parent)]
    if site.ENABLE_USER_SITE:
        folders.append(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    for folder in folders:
        if program := shutil.which(name, path=folder):
            return program
    return f"{folders[0]}/{name}"


@functools.cache
def installed_version(name: str) -> str:
    try:
        return subprocess.run([installed_program(name), "--version"], capture_output=True, text=True).stdout.strip()
    except OSError:
        return f"{name} is missing"  # its slices then fail with the cause


def run_scanner(
    argv: Sequence[str], review: Review, deadline: float, cwd: Path, env: Mapping[str, str] | None = None
) -> Finished:
    timeout = deadline - time.monotonic()
    finished = run_process(argv, cwd=cwd, timeout=timeout, stop=review.stop, env=env)
    if failure := limit_failure(finished.ending, timeout):
        kind, message = failure
        raise ScanFailure(kind, message, finished.output)
    return finished
