"""Noticing that some process opens a file, with Linux's inotify."""

import ctypes
import glob
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Self

_IN_OPEN = 0x20
_FAILED = -1
_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of a name, which a file's has not


class FileWatch:
    """Watches some files, and `works` if it can watch them all. A module's `.pyc` counts as the module."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files: dict[int, Path] = {}
        self._descriptor = -1
        self.works = False
        if sys.platform != "linux":
            return
        libc = ctypes.CDLL(None)
        self._descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            return
        for file in filter(Path.exists, files):
            for form in (file, *file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc")):
                watch = libc.inotify_add_watch(self._descriptor, os.fsencode(form), _IN_OPEN)
                self._files[watch] = file
        self.works = _FAILED not in self._files

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def opened(self) -> Path | None:
        """Return the first file that has been opened."""
        if not self.works:
            return None
        try:
            events = os.read(self._descriptor, 4096 * _EVENT.size)
        except BlockingIOError:
            return None
        for watch, mask, _, _ in _EVENT.iter_unpack(events):
            if mask & _IN_OPEN:
                return self._files.get(watch)
        return None
