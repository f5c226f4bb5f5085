"""The languages of the map, and parsing them."""

import functools
import importlib
from typing import Literal

import tree_sitter

Grammar = Literal["python", "javascript", "typescript", "tsx", "go", "java", "php", "ruby", "csharp"]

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
    """Parse normalized content. A tree with errors still has the parts around them."""
    return tree_sitter.Parser(load_grammar(grammar)).parse(content)


def family_of(path: str) -> Grammar | None:
    """Return the language within which a file's names resolve. TypeScript's is JavaScript."""
    grammar = grammar_of(path)
    return "javascript" if grammar in ("typescript", "tsx") else grammar
