"""Ends what a worker started. As a script, it waits for the worker's death, however sudden, and then does so.

A runner is known by its process group, and on Linux also by a mark in its environment, which finds the descendants
that left the group. This file imports nothing of ours, so that the script starts in milliseconds.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Iterable

MARK = "THESPIDER_PROCESS"


def kill(groups: Iterable[int], mark: str) -> None:
    """Kill those process groups, and every process whose mark starts with `mark`."""
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    killed: set[int] = set()
    while marked := _marked(f"{MARK}={mark}".encode()) - killed:  # again, in case one forked meanwhile
        for pid in marked:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed |= marked


def _marked(entry: bytes) -> set[int]:
    found = set()
    for name in os.listdir("/proc") if sys.platform == "linux" else ():  # noqa: PTH208
        if name.isdigit():
            with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb", buffering=0) as file:  # noqa: PTH123
                if entry in file.read():
                    found.add(int(name))
    return found


def _watch(mark: str, scratch: str) -> None:
    """Each line names a group that began, or with a minus sign one that ended. The input ends with the worker."""
    groups: set[int] = set()
    for number in map(int, sys.stdin):
        if number > 0:
            groups.add(number)
        else:
            groups.discard(-number)
    kill(groups, mark)
    import shutil

    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _watch(*sys.argv[1:])
