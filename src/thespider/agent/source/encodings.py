"""A file as text. Every reviewer reads UTF-8, so a file that declares another encoding is converted."""

import codecs
import io
import tokenize
from contextlib import suppress

from thespider.agent.source.languages import file_suffix
from thespider.agent.source.python_files import is_python

UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# The last two are for host names, and take quadratic time.
_NOT_CONVERTED = ("utf-8", "utf-8-sig", "idna", "punycode")


def as_utf_8(path: str, content: bytes) -> bytes:
    """Convert a file to UTF-8, keeping its line endings. A Python file with a wrong coding line stays as it is."""
    if content.startswith(UTF_16_MARKS):  # as PowerShell saves
        return content.decode("utf-16", "replace").encode()
    if file_suffix(path) != "ipynb" and is_python(path, lambda: content):
        with suppress(SyntaxError, LookupError, ValueError):
            encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
            if codecs.lookup(encoding).name not in _NOT_CONVERTED:
                return content.decode(encoding).encode()
    return content


def split_lines(content: bytes) -> list[str]:
    """Split a file into lines as buckets do, as bytes: a lone CR ends a line, and a form feed does not."""
    return [line.decode(errors="replace") for line in content.removeprefix(codecs.BOM_UTF8).splitlines()]
