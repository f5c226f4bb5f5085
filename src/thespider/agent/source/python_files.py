"""Which files hold Python: modules, scripts that say so in their first line, and notebooks."""

import codecs
import re
from collections.abc import Callable

from thespider.agent.source.languages import file_suffix
from thespider.agent.source.notebooks import read_notebook

_PYTHON_SUFFIXES = ("py", "pyi", "pyw", "wsgi", "tac")
_SHEBANG_LENGTH = 300
_SHEBANG = re.compile(
    rb"#!(?:[^\r\n]{0,255}[/\s])?(?:[\w-]*(?:python|pypy)[\d.]*\w?|(?:uv|pipx)(?: +-\S+)* +run)(?:\s|$)"
)


def is_python(path: str, read_content: Callable[[], bytes]) -> bool:
    """Whether the file holds Python. A damaged notebook counts, so that its review fails and says why."""
    suffix = file_suffix(path)
    if suffix in _PYTHON_SUFFIXES:
        return True
    if suffix == "ipynb":
        notebook = read_notebook(path, read_content())
        return notebook is None or notebook.is_python
    start = read_content()[:_SHEBANG_LENGTH].removeprefix(codecs.BOM_UTF8)
    return bool(_SHEBANG.match(start))
