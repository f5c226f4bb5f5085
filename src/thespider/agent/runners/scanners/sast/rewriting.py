"""Rewriting syntax that the engine cannot parse, or in which it follows no data. Every offset stays the same."""

import functools
import re

import tree_sitter

from thespider.agent.code_map.grammars import Grammar, grammar_of, load_grammar, parse
from thespider.agent.runners.scanners.sast.excerpts import blank

# `show = async (req) => {` becomes `show         (req)    {`.
_ARROW = '(arrow_function "async"? @blank parameters: (_) "=>" @blank body: (statement_block))'
_TYPED_FIELD = f'(public_field_definition type: (_)? @blank "=" @blank value: {_ARROW})'
# The engine reads `await db.query<Row>(sql)` as a call of `await db.query`.
_TYPE_ARGUMENTS = "(call_expression type_arguments: (_) @blank)"
_QUERIES: dict[Grammar, str] = {
    "javascript": f'(field_definition "=" @blank value: {_ARROW})',
    "typescript": f"{_TYPED_FIELD} {_TYPE_ARGUMENTS}",
    "tsx": f"{_TYPED_FIELD} {_TYPE_ARGUMENTS}",
    # It fails on `case {Kind.A: 1, **rest}`.
    "python": '(dict_pattern (splat_pattern) @blank) (dict_pattern key: (dotted_name ".") @quote)',
}
# tree-sitter fails on these too: `export type *`, `<in out T>`, and `&` in an attribute of JSX.
_TYPE_MODIFIER = re.compile(
    rb"(?<=export )type(?= \*)|(?:(?<=<)|(?<=, ))(?:in out|in|out)(?= [A-Z]\w*(?:[,>]| extends | =))"
)
_ATTRIBUTE = re.compile(rb'(?<=\w=)"[^"\n]*+"')


def rewrite_for_engine(path: str, content: bytes) -> bytes:
    grammar = grammar_of(path)
    if grammar in ("typescript", "tsx"):
        content = _TYPE_MODIFIER.sub(lambda found: blank(found[0]), content)
    if grammar == "tsx":
        content = _ATTRIBUTE.sub(lambda found: found[0].replace(b"&", b"?"), content)
    if grammar not in _QUERIES or not _may_need_parsing(grammar, content):
        return content
    captures = tree_sitter.QueryCursor(_query(grammar)).captures(parse(grammar, content).root_node)
    rewritten = bytearray(content)
    for node in captures.get("blank", []):
        rewritten[node.start_byte : node.end_byte] = blank(content[node.start_byte : node.end_byte])
    for node in captures.get("quote", []):
        rewritten[node.start_byte : node.end_byte] = b'""' + blank(content[node.start_byte + 2 : node.end_byte])
    return bytes(rewritten)


def _may_need_parsing(grammar: Grammar, content: bytes) -> bool:
    if grammar == "python":
        return b"match " in content and b" case " in content.replace(b"\t", b" ")
    has_arrow_fields = b"class " in content and b"=>" in content
    has_generic_calls = b"await " in content and b">(" in content
    return has_arrow_fields or has_generic_calls


@functools.cache
def _query(grammar: Grammar) -> tree_sitter.Query:
    return tree_sitter.Query(load_grammar(grammar), _QUERIES[grammar])
