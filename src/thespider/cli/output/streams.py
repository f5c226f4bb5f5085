"""The standard streams."""

import io
import sys
from typing import Any, TextIO

from thespider.schemas.text import printable


def print_stderr(news: str) -> None:
    """One line on stderr, whatever the text holds."""
    sys.stderr.write(f"{printable(news)}\n")
    sys.stderr.flush()


class _Outlasting(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):  # a full disk loses the result
                raise
            return len(content)


def ignore_closed_pipes() -> None:
    """Drop what nobody reads, so that `wait | head` is quiet and still exits with its verdict."""
    sys.stdout, sys.stderr = _reopened(1, sys.stdout), _reopened(2, sys.stderr)


def _reopened(number: int, stream: Any) -> TextIO:
    if stream is None:  # closed by the shell
        return io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlasting(number, "w", closefd=False)),
        stream.encoding,
        "backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )
