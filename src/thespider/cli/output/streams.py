"""The standard streams."""

import io
import sys
from contextlib import suppress
from typing import Any, TextIO

from thespider.schemas.text import printable

CLEAR_LINE = "\r\x1b[K"  # a progress bar starts with this, and does not end its line


def print_stderr(message: str) -> None:
    """Print one line on stderr, whatever the text holds."""
    sys.stderr.write(f"{printable(message)}\n")
    sys.stderr.flush()


class _ForgivingFile(io.FileIO):
    """Ignores a closed pipe on stdout, and any error on stderr."""

    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):  # a full disk loses the result
                raise
            return len(content)


class _ErrorStream(io.TextIOWrapper):
    """Keeps a message out of a progress bar, and out of a line of stdout where both go to one log."""

    _shows_bar = False

    def write(self, text: str, /) -> int:
        if not text:
            return super().write(text)
        with suppress(OSError, ValueError):  # the command's own flush reports it
            sys.stdout.flush()
        is_bar = text[: len(CLEAR_LINE)] == CLEAR_LINE
        if self._shows_bar and not is_bar:
            super().write(CLEAR_LINE)
        self._shows_bar = is_bar and text != CLEAR_LINE
        return super().write(text)


def ignore_closed_pipes() -> None:
    """Drop what nobody reads, so that `wait | head` is quiet and still exits with its verdict."""
    sys.stdout = _reopen(1, sys.stdout, io.TextIOWrapper)
    sys.stderr = _reopen(2, sys.stderr, _ErrorStream)


def _reopen(descriptor: int, stream: Any, wrapper: type[io.TextIOWrapper]) -> TextIO:
    if stream is None:  # closed by the shell
        return io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    return wrapper(
        io.BufferedWriter(_ForgivingFile(descriptor, "w", closefd=False)),
        stream.encoding,
        "backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )
