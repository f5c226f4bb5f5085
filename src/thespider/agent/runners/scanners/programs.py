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
from thespider.agent.runners.llm.driver import cut_off
from thespider.agent.runners.scanners.base import ScanFailure


@functools.cache
def installed_program(name: str) -> str:
    """The copy that was installed with us. PATH may hold another version, or one from the checkout."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.executable).parent)]
    if site.ENABLE_USER_SITE:
        folders.append(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    return next(filter(None, (shutil.which(name, path=folder) for folder in folders)), f"{folders[0]}/{name}")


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
    if failure := cut_off(finished, timeout):
        raise ScanFailure(*failure, finished.output)
    return finished
