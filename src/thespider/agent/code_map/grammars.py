"""The languages of the map, and parsing them."""

import functools
import importlib
import time
from typing import Literal

import tree_sitter

Grammar = Literal["python", "javascript", "typescript", "tsx", "go", "java", "php", "ruby", "csharp"]

MAX_PROGRAM_BYTES = 1 << 20  # mapping a file takes some 200 times its size in memory

_CHUNK_BYTES = 1024
_BASE_SECONDS = 0.3  # of CPU
_SECONDS_PER_BYTE = 4e-6  # some twenty times what code needs

_SUFFIXES: dict[Grammar, str] = {
    "python": "py pyi pyw wsgi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "java": "java",
    "php": "php phtml php3 php4 php5 php7",
    "ruby": "rb rake ru gemspec",
    "csharp": "cs",
}
_GRAMMARS = {suffix: grammar for grammar, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_LOADERS: dict[Grammar, tuple[str, str]] = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "go": ("tree_sitter_go", "language"),
    "java": ("tree_sitter_java", "language"),
    "php": ("tree_sitter_php", "language_php"),
    "ruby": ("tree_sitter_ruby", "language"),
    "csharp": ("tree_sitter_c_sharp", "language"),
}


def grammar_of(path: str) -> Grammar | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _GRAMMARS.get(suffix.lower()) if dot else None


def normalize(content: bytes) -> bytes:
    """Return the file as valid UTF-8 with plain line feeds. Every offset in the map counts these bytes."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").encode()


@functools.cache
def load_grammar(grammar: Grammar) -> tree_sitter.Language:
    module, function = _LOADERS[grammar]
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def parse(grammar: Grammar, content: bytes) -> tree_sitter.Tree:
    """Parse normalized content. A tree with errors still has the parts around them.

    Some nonsense takes the parser quadratic time. It is then stopped, and the tree ends before the content does.
    """
    parser = tree_sitter.Parser(load_grammar(grammar))
    if len(content) <= _CHUNK_BYTES:
        return parser.parse(content)
    deadline = time.thread_time() + _BASE_SECONDS + len(content) * _SECONDS_PER_BYTE
    end = len(content)

    def read_chunk(offset: int, _: tree_sitter.Point) -> bytes:
        nonlocal end
        if time.thread_time() > deadline:
            end = min(end, offset)
        return content[offset : min(offset + _CHUNK_BYTES, end)]

    tree = parser.parse(read_chunk)
    return parser.parse(content[:end], tree)  # it reuses that tree, whose nodes would each call back for their text


def is_whole(tree: tree_sitter.Tree, content: bytes) -> bool:
    """Whether all of the content was parsed, without an error."""
    return not tree.root_node.has_error and tree.root_node.end_byte >= len(content.rstrip())


def find_error_line(grammar: Grammar, content: bytes) -> int | None:
    """Return the line on which the first part that does not parse starts, or None if all of it parses."""
    tree = parse(grammar, content)
    if is_whole(tree, content):
        return None
    node = tree.root_node
    while not node.is_error and (child := next((child for child in node.children if child.has_error), None)):
        node = child
    return node.start_point.row + 1


def family_of(path: str) -> Grammar | None:
    """Return the language within which a file's names resolve. TypeScript's is JavaScript."""
    grammar = grammar_of(path)
    return "javascript" if grammar in ("typescript", "tsx") else grammar
