"""Runs the queries in `queries/`, at a bounded cost."""

import functools
from pathlib import Path
from typing import Literal

from tree_sitter import Node, Query, QueryCursor

from thespider.agent.code_map.grammars import Grammar, load_grammar

Captures = dict[str, list[Node]]
Subject = Literal["names", "layout"]

# A query's cost grows with the square of the depth that it reaches, and of the matches that it keeps open.
_MAX_DEPTH = 150
_MAX_OPEN_MATCHES = 500
_SHARED = {"javascript": "ecmascript javascript", "typescript": "ecmascript typescript", "tsx": "ecmascript typescript"}


def find_matches(grammar: Grammar, subject: Subject, root: Node) -> list[Captures]:
    return [match for _, match in _start_cursor(grammar, subject).matches(root)]


def find_captures(grammar: Grammar, subject: Subject, root: Node) -> Captures:
    return _start_cursor(grammar, subject).captures(root)


def _start_cursor(grammar: Grammar, subject: Subject) -> QueryCursor:
    cursor = QueryCursor(_load_query(grammar, subject), match_limit=_MAX_OPEN_MATCHES)
    cursor.set_max_start_depth(_MAX_DEPTH)
    return cursor


@functools.cache
def _load_query(grammar: Grammar, subject: Subject) -> Query:
    folder = Path(__file__).with_name("queries") / subject
    names = _SHARED.get(grammar, grammar).split()
    return Query(load_grammar(grammar), "".join((folder / f"{name}.scm").read_text() for name in names))
