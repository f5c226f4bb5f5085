"""The standard streams."""

import io
import sys
from typing import Any, TextIO

from thespider.schemas.text import printable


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


def ignore_closed_pipes() -> None:
    """Drop what nobody reads, so that `wait | head` is quiet and still exits with its verdict."""
    sys.stdout = _reopen(1, sys.stdout)
    sys.stderr = _reopen(2, sys.stderr)


def _reopen(descriptor: int, stream: Any) -> TextIO:
    if stream is None:  # closed by the shell
        return io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    return io.TextIOWrapper(
        io.BufferedWriter(_ForgivingFile(descriptor, "w", closefd=False)),
        stream.encoding,
        "backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )
