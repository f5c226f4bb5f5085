"""Showing the engine a class's arrow functions, in which it follows no data, as methods."""

import functools

import tree_sitter

from thespider.agent.code_map.grammars import Grammar, grammar_of, load_grammar, parse

_ARROW = '(arrow_function "async"? @blank parameters: (_) "=>" @blank body: (statement_block))'
_TYPED_FIELD = f'(public_field_definition type: (_)? @blank "=" @blank value: {_ARROW})'
_FIELDS: dict[Grammar, str] = {
    "javascript": f'(field_definition "=" @blank value: {_ARROW})',
    "typescript": _TYPED_FIELD,
    "tsx": _TYPED_FIELD,
}
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def arrow_fields_as_methods(path: str, content: bytes) -> bytes:
    """Turn `show = async (req) => {` into `show         (req)    {`, so that every offset stays the same."""
    grammar = grammar_of(path)
    if grammar not in _FIELDS or b"class " not in content or b"=>" not in content:
        return content
    captures = tree_sitter.QueryCursor(_query(grammar)).captures(parse(grammar, content).root_node)
    rewritten = bytearray(content)
    for node in captures.get("blank", []):
        rewritten[node.start_byte : node.end_byte] = content[node.start_byte : node.end_byte].translate(_SPACES)
    return bytes(rewritten)


@functools.cache
def _query(grammar: Grammar) -> tree_sitter.Query:
    return tree_sitter.Query(load_grammar(grammar), _FIELDS[grammar])
