"""Which files hold Python: modules, scripts that say so in their first line, and notebooks."""

import codecs
import re
from collections.abc import Callable

from thespider.agent.source.languages import file_suffix
from thespider.agent.source.notebooks import read_notebook

_SHEBANG = re.compile(
    rb"#!(?:[^\r\n]{0,255}[/\s])?(?:[\w-]*(?:python|pypy)[\d.]*\w?|(?:uv|pipx)(?: +-\S+)* +run)(?:\s|$)"
)


def is_python(path: str, read: Callable[[], bytes]) -> bool:
    """`read` gives the file's content. A damaged notebook counts, so that its review fails and says why."""
    if file_suffix(path) in ("py", "pyi", "pyw", "wsgi", "tac"):
        return True
    if file_suffix(path) == "ipynb":
        notebook = read_notebook(path, read())
        return notebook is None or notebook.is_python
    return bool(_SHEBANG.match(read()[:300].removeprefix(codecs.BOM_UTF8)))
