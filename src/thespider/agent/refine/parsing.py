"""Whether a file parses. Nothing here runs the code."""

import json
import re
import tomllib
import warnings
from collections.abc import Callable
from functools import partial

import yaml

from thespider.agent.process import run_process, scratch_folder
from thespider.agent.runners.sandbox import find_program
from thespider.agent.source.languages import file_suffix
from thespider.agent.source.python_files import is_python

_TIMEOUT_SECONDS = 60
_JAVASCRIPT = ("node --check --input-type=commonjs", "node --check --input-type=module")
# Each reads from stdin. A file parses if one of its commands takes it.
_COMMANDS = {
    **dict.fromkeys(("js", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("sh", "bash"), ("bash -n",)),
    "go": ("gofmt -e",),
    "php": ("php -n -l",),
    "rb": ("ruby -c",),
}
_SHEBANG = re.compile(rb"#![^\r\n]{0,255}?\b(node|sh|bash|php|ruby)(?:\s|$)")
_SUFFIX_OF_INTERPRETER = {b"node": "js", b"sh": "sh", b"bash": "sh", b"php": "php", b"ruby": "rb"}


def syntax_error(path: str, content: bytes) -> str | None:
    """Return why the file does not parse. None if it does, or if this machine has no parser for it."""
    suffix = file_suffix(path)
    if suffix in ("json", "ipynb"):
        return _try_parser(partial(json.loads, content))
    if suffix == "toml":
        return _try_parser(lambda: tomllib.loads(content.decode("utf-8-sig")))
    if suffix in ("yml", "yaml"):
        return _try_parser(lambda: list(yaml.parse(content, yaml.SafeLoader)))
    if is_python(path, lambda: content):
        return _try_parser(partial(compile, content, path, "exec", dont_inherit=True))
    if shebang := _SHEBANG.match(content):
        suffix = _SUFFIX_OF_INTERPRETER[shebang[1]]
    error = None
    for command in _COMMANDS.get(suffix, ()):
        error = _try_command(command, content)
        if not error:
            return None
    return error


def _try_parser(parse: Callable[[], object]) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            parse()
    except (SyntaxError, ValueError, yaml.YAMLError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return None


def _try_command(command: str, content: bytes) -> str | None:
    name, *flags = command.split()
    program = find_program(name)
    if not program:
        return None
    with scratch_folder() as empty:
        finished = run_process([program, *flags], cwd=empty, stdin=content, timeout=_TIMEOUT_SECONDS)
    if not finished.exit_code:
        return None
    return " ".join(finished.output.split())[:300] or finished.complaint
