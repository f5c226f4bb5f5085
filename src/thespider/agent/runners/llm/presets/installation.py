"""A coding agent's program on this machine: its version, and what it needs in order to start."""

import contextlib
import functools
import os
import re
from pathlib import Path

import msgspec

from thespider.agent.process import CERTIFICATES, PROXIES, environment, run_process, scratch_folder
from thespider.agent.runners import sandbox


class Installation(msgspec.Struct, frozen=True):
    program: Path
    version: str
    needs: tuple[Path, ...]  # what the sandbox has to show of it
    unconfined: str | None  # why it runs without the sandbox


def find_installation(name: str) -> Installation | None:
    program = sandbox.find_program(name)
    return _probe(program, program.stat().st_mtime_ns, sandbox.why_unavailable()) if program else None


def prepare_scratch(scratch: Path, *names: str) -> dict[str, str]:
    """Make an agent's folders in `scratch`, and return its environment, with the variables in `names`."""
    for name in ("home", "tmp", "empty"):
        (scratch / name).mkdir(exist_ok=True)
    own = {"HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp"), "NO_COLOR": "1"}
    own["GIT_DIR"] = os.devnull  # or git takes files named HEAD and config for a repository, and obeys them
    variables = environment((*PROXIES, *CERTIFICATES, *names)) | own
    if node := sandbox.find_program("node"):
        variables["PATH"] += f"{os.pathsep}{node.resolve().parent}"  # the sandbox shows no links to it
    return variables


@functools.cache
def _probe(link: Path, modified: int, no_sandbox: str | None) -> Installation:
    """Find the program's version, and whether it starts inside the sandbox.

    `modified` is part of the cache's key, so that a daemon notices an upgrade.
    """
    program = link.resolve()
    packages = next((folder for folder in reversed(program.parents) if folder.name == "node_modules"), program)
    node = sandbox.find_program("node")
    needs = (packages, node.resolve()) if node else (packages,)
    with scratch_folder() as scratch:
        variables = prepare_scratch(scratch) | {"GEMINI_CLI_NO_RELAUNCH": "true"}
        if not no_sandbox:
            confined = [*sandbox.closed(cwd=scratch, readable=needs, writable=[scratch]), str(program)]
            if version := _read_version(confined, scratch, variables):
                return Installation(program, version, needs, None)
        # A version manager's shim needs its own name and the user's home.
        version = _read_version([str(link)], scratch, variables | environment())
    return Installation(link, version or "unknown", needs, no_sandbox or "it does not start inside the sandbox")


def _read_version(argv: list[str], scratch: Path, variables: dict[str, str]) -> str | None:
    with contextlib.suppress(OSError):
        finished = run_process([*argv, "--version"], cwd=scratch / "empty", env=variables, timeout=60)
        version = re.search(rb"\d+\.\d+[\w.+-]*", finished.stdout)
        if version and not finished.exit_code:
            return version[0].decode()
    return None
