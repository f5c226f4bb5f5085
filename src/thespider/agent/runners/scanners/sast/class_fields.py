"""Rewriting syntax in which the engine follows no data: a class's arrow functions, and awaited generic calls."""

import functools

import tree_sitter

from thespider.agent.code_map.grammars import Grammar, grammar_of, load_grammar, parse
from thespider.agent.runners.scanners.sast.excerpts import blank

_ARROW = '(arrow_function "async"? @blank parameters: (_) "=>" @blank body: (statement_block))'
_TYPED_FIELD = f'(public_field_definition type: (_)? @blank "=" @blank value: {_ARROW})'
# The engine reads `await db.query<Row>(sql)` as a call of `await db.query`.
_TYPE_ARGUMENTS = "(call_expression type_arguments: (_) @blank)"
_FIELDS: dict[Grammar, str] = {
    "javascript": f'(field_definition "=" @blank value: {_ARROW})',
    "typescript": f"{_TYPED_FIELD} {_TYPE_ARGUMENTS}",
    "tsx": f"{_TYPED_FIELD} {_TYPE_ARGUMENTS}",
}


def arrow_fields_as_methods(path: str, content: bytes) -> bytes:
    """Turn `show = async (req) => {` into `show         (req)    {`, so that every offset stays the same."""
    grammar = grammar_of(path)
    has_arrow_fields = b"class " in content and b"=>" in content
    has_generic_calls = b"await " in content and b">(" in content
    if grammar not in _FIELDS or not (has_arrow_fields or has_generic_calls):
        return content
    captures = tree_sitter.QueryCursor(_query(grammar)).captures(parse(grammar, content).root_node)
    rewritten = bytearray(content)
    for node in captures.get("blank", []):
        rewritten[node.start_byte : node.end_byte] = blank(content[node.start_byte : node.end_byte])
    return bytes(rewritten)


@functools.cache
def _query(grammar: Grammar) -> tree_sitter.Query:
    return tree_sitter.Query(load_grammar(grammar), _FIELDS[grammar])
