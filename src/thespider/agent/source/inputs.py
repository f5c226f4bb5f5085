"""The statements that give a statement's variables their values, roughly and in any language."""

import re
from collections.abc import Sequence
from itertools import pairwise

from thespider.agent.source.statements import Statement

_WORD = re.compile(r"\w+")


def inputs_of(statement: Statement, earlier: Sequence[Statement]) -> list[str]:
    """The code of those earlier statements that set a name which it uses, directly or through another."""
    used, inputs = _words(statement), []
    for candidate in reversed(earlier):
        if not used.isdisjoint(_names_set(candidate.tokens)):
            used |= _words(candidate)
            inputs.append(candidate.code())
    return inputs


def _words(statement: Statement) -> set[str]:
    """Also those in strings, which may be templates."""
    return set(_WORD.findall(" ".join(statement.tokens)))


def _names_set(tokens: list[str]) -> set[str]:
    if tokens[0] == "with":
        return {name for before, name in pairwise(tokens) if before == "as"}
    signs = ("in", "of", "=") if tokens[0] == "for" else ("=", "+=")
    end = next((at for at, token in enumerate(tokens) if token in signs), 0)
    if tokens[0] != "for" and tokens[:end].count("(") > tokens[:end].count(")"):
        return set()  # a keyword argument
    # Not `const` in `const name`, nor `self` in `self.name`.
    return {
        name
        for name, after in pairwise(tokens[: end + 1])
        if name.isidentifier() and (after in signs or not (after.isidentifier() or after == "."))
    }
