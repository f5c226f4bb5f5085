"""The statements that give a statement's variables their values, roughly and in any language."""

import re
from collections.abc import Sequence
from itertools import pairwise

from thespider.agent.source.statements import Statement

_WORD = re.compile(r"\w+")


def find_inputs(statement: Statement, earlier: Sequence[Statement]) -> list[str]:
    """Return the code of those earlier statements that set a name which it uses, directly or through another."""
    used_names = _find_words(statement)
    inputs = []
    for candidate in reversed(earlier):
        if not used_names.isdisjoint(_find_assigned_names(candidate.tokens)):
            used_names |= _find_words(candidate)
            inputs.append(candidate.code())
    return inputs


def _find_words(statement: Statement) -> set[str]:
    """Return its words, also those in strings, which may be templates."""
    return set(_WORD.findall(" ".join(statement.tokens)))


def _find_assigned_names(tokens: list[str]) -> set[str]:
    if tokens[0] == "with":
        return {name for before, name in pairwise(tokens) if before == "as"}
    is_loop = tokens[0] == "for"
    operators = ("in", "of", "=") if is_loop else ("=", "+=")
    operator_index = next((index for index, token in enumerate(tokens) if token in operators), 0)
    target = tokens[:operator_index]
    if not is_loop and target.count("(") > target.count(")"):
        return set()  # a keyword argument
    names = set()
    for name, after in pairwise(tokens[: operator_index + 1]):
        # Such as `const` in `const name`, or `self` in `self.name`.
        is_qualifier = after not in operators and (after.isidentifier() or after == ".")
        if name.isidentifier() and not is_qualifier:
            names.add(name)
    return names
