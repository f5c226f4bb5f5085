"""The CPU time and memory of running processes, from Linux's /proc."""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path


def family(pid):
    """That process and its living descendants."""
    yield pid
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in file.read_text().split():
                yield from family(int(child))


def cpu_seconds(root):
    """Of that process, its living descendants, and those that they have waited for."""
    total = 0.0
    for pid in family(root):
        with suppress(OSError):
            ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
            own = time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives
            total += own + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
    return total


class Peak:
    """While open, follows the largest resident size of any one process of a family, in `megabytes`."""

    def __init__(self, root, *, alone=False):
        self._pids, self._closed = lambda: [root] if alone else family(root), threading.Event()

    def __enter__(self):
        for pid in self._pids():
            with suppress(OSError):
                Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the earlier peak
        self._at_first = self._peaks()
        self._latest = dict(self._at_first)
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._watcher.join()
        self._latest |= self._peaks()
        self.megabytes = max(self._latest.values())
        self.added = sum(max(peak - self._at_first.get(pid, 0), 0) for pid, peak in self._latest.items())

    def _watch(self):
        while not self._closed.wait(0.2):  # for the processes that end before we do
            self._latest |= self._peaks()

    def _peaks(self):
        peaks = {}
        for pid in self._pids():
            with suppress(OSError):
                if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    peaks[pid] = int(found[1]) / 1024
        return peaks
