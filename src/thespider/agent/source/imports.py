"""What a file imports or starts, read by patterns. A comment that looks like an import counts as one."""

import io
import re
from collections.abc import Callable, Iterator

from thespider.agent.source.languages import file_suffix

_MAX_DEPTH = 30
_FROM_LOOKBEHIND = 200  # characters
_PYTHON_IMPORT = re.compile(r"import[ \t]+(\([^()]*\)|(?:\\\n|[^\n;#])*)")
_PYTHON_FROM = re.compile(r"from[ \t]+([\w.]+)[\s\\]+$")
_PYTHON_FILLER = re.compile(r"#.*|[()\\]")
_PYTHON_STRING = re.compile(r'"(\w++\.[\w.]++)[:"]')
_PYTHON_PATH = re.compile(r"sys\.path\b.{0,300}")
_QUOTED = re.compile(r"""["'`]([^"'`\s]{1,300})["'`]""")
_JAVASCRIPT = re.compile(r"""(?:from|import|require)[\s(]{0,40}["'`]([^"'`\s]{1,300})["'`]""")
_JAVASCRIPT_ALIAS = re.compile(r"^(?:[@~#]|\$\w+|@src|@app)?/|^#")  # for the project's root
_GO = re.compile(r"\nimport[ \t]*(\([^()]*\)|.*)")
_JVM = re.compile(r"\nimport[ \t]+(?:static[ \t]+)?([\w.]+)")
_RUST = re.compile(r"(#\[cfg\((?:all\(|any\()?test\b[^;{]{0,200}?)?\bmod[ \t]+(\w+);")
_INCLUDE = re.compile(r"""(?:require|include|load|source|import)[^"'\n]{0,70}+["']([^"'\s]{1,300})["']""")
_SHELL = re.compile(r"(?:^|[\s;])(?:source|\.)[ \t]+((?:\$\([^)\n]{0,200}\)|[^\s;])+)")
_SHELL_PREFIX_OR_QUOTE = re.compile(r"""^.*(?:[)}]|\$\w+)["']?/|^["']?\./|["']""")
_LAUNCHER = re.compile(
    r"(?:^|/)(?:Procfile|(?:Docker|Container)file(?:\.[^/]*)?|[^/]*\.(?:dockerfile|service)|package\.json"
    r"|pyproject\.toml|(?:docker-)?compose(?:[.-][^/]*)?\.ya?ml|(?:serverless|app|template)\.ya?ml)$"
)
_LAUNCH = re.compile(
    r"""(?mi)(?:^[ \t]*(?:CMD |ENTRYPOINT |ExecStart=|(?:command|entrypoint|handler):)|"(?:main|bin|start)" ?:)"""
    r"""((?:\\\n|.){0,500})|^[\w-]+ ?= ?["']([\w.]+):[\w.]+["']"""
)
_TEST_RUNNER = re.compile(
    r"""\b(?:pytest|unittest|jest|mocha|vitest|rspec|phpunit|playwright)\b|[\s"'](?:--)?test(?:[\s"']|$)"""
)


_Reader = Callable[[str, str], Iterator[str]]  # from a file's path and text to its imports


def find_imports(path: str, content: bytes) -> set[str]:
    """Return the file's imports, as paths with slashes. One that starts with a dot is relative to its folder."""
    reader = _choose_reader(path, content)
    if reader is None:
        return set()
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
    return set(reader(path, text))


def _choose_reader(path: str, content: bytes) -> _Reader | None:
    if _LAUNCHER.search(path):
        return _read_launcher
    if reader := _READERS.get(file_suffix(path)):
        return reader
    if content.startswith(b"#!"):
        shebang = content.partition(b"\n")[0]
        for interpreter, suffix in _INTERPRETERS.items():
            if interpreter in shebang:
                return _READERS[suffix]
    return None


def _read_launcher(path: str, text: str) -> Iterator[str]:
    """Yield the programs that a deployment or a package starts, whether named as files or as modules."""
    commands = text.splitlines() if path.endswith("Procfile") else map("".join, _LAUNCH.findall(text))
    for command in commands:
        if _TEST_RUNNER.search(command):
            continue
        for word in re.findall(r"\w[\w./-]{0,300}", command):
            names = word.split("/", _MAX_DEPTH)  # it may start with the folder that the code is deployed to
            for start in range(len(names)):
                yield "/".join(names[start:])
            yield from _with_parents(word)


def _read_python(path: str, text: str) -> Iterator[str]:
    added_folders = _find_sys_path_folders(text)
    for module in _find_python_modules(text):
        name = module.lstrip(".")
        dots = len(module) - len(name)
        for package in _with_parents(name):
            if dots:
                yield "./" + "../" * (dots - 1) + package
            else:
                yield package
                for folder in added_folders:
                    yield f"{folder}/{package}"
    for name in _PYTHON_STRING.findall(text.replace("'", '"')):  # as frameworks and `import_module` name modules
        yield from _with_parents(name)[1:]


def _find_sys_path_folders(text: str) -> list[str]:
    folders = ["/".join(_QUOTED.findall(line)).lstrip("./") for line in _PYTHON_PATH.findall(text)]
    return [folder for folder in folders if folder]


def _find_python_modules(text: str) -> Iterator[str]:
    for statement in _PYTHON_IMPORT.finditer(text):
        before = text[max(statement.start() - _FROM_LOOKBEHIND, 0) : statement.start()]
        if source := _PYTHON_FROM.search(before):
            package = source[1] if source[1].endswith(".") else f"{source[1]}."
        elif before.rstrip(" \t")[-1:] in ("", "\n", ";", ":"):
            package = ""
        else:
            continue
        for entry in _PYTHON_FILLER.sub("", statement[1]).split(","):
            if words := entry.split():
                yield package + words[0]


def _with_parents(dotted: str) -> list[str]:
    """Turn `a.b.c` into `a`, `a/b` and `a/b/c`."""
    names = dotted.split(".", _MAX_DEPTH)
    return ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]


def _read_javascript(path: str, text: str) -> Iterator[str]:
    for name in _JAVASCRIPT.findall(text):
        module = re.sub(r"\.[cm]?jsx?$", "", name)  # TypeScript names a file as it is once compiled
        yield _JAVASCRIPT_ALIAS.sub("", module)


def _read_go(path: str, text: str) -> Iterator[str]:
    for block in _GO.findall(text):
        for package in _QUOTED.findall(block):
            names = package.split("/")  # it starts with the module's name, of any length
            for start in range(1, len(names)):
                yield "/".join(names[start:])


def _read_jvm(path: str, text: str) -> Iterator[str]:
    for name in _JVM.findall(f"\n{text}"):
        yield from _with_parents(name)[-2:]


def _read_rust(path: str, text: str) -> Iterator[str]:
    own_folder = path.rpartition("/")[2].removesuffix(".rs")
    for only_in_tests, name in _RUST.findall(text):
        if not only_in_tests:
            yield f"./{name}"
            yield f"./{own_folder}/{name}"


def _read_includes(path: str, text: str) -> Iterator[str]:
    return (name.lstrip("/") for name in _INCLUDE.findall(text))


def _read_shell(path: str, text: str) -> Iterator[str]:
    for word in _SHELL.findall(text):
        yield _SHELL_PREFIX_OR_QUOTE.sub("", word)


_LANGUAGES: dict[_Reader, str] = {
    _read_python: "py pyw pyx wsgi tac",
    _read_javascript: "js jsx mjs cjs ts tsx mts cts vue svelte astro dart",
    _read_go: "go",
    _read_jvm: "java kt scala groovy",
    _read_rust: "rs",
    _read_includes: "rb rake php phtml c h cc cpp cxx hpp hh hxx cu m mm lua sol tf",
    _read_shell: "sh bash zsh",
}
_READERS = {suffix: reader for reader, suffixes in _LANGUAGES.items() for suffix in suffixes.split()}
_INTERPRETERS = {b"python": "py", b"node": "js", b"ruby": "rb", b"php": "php", b"sh": "sh"}
