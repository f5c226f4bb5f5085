"""Where a file's statements start, and where its functions and classes lie. Offsets count characters."""

import hashlib
import re
from collections.abc import Callable

import msgspec
from tree_sitter import Node

from thespider.agent.code_map.chains import text_of
from thespider.agent.code_map.grammars import Grammar, is_whole, parse
from thespider.agent.code_map.querying import find_captures

_MAX_BYTES = 1_000_000  # a tree takes up to some hundred times the memory of its text
_MAX_REMEMBERED = 5000  # files
_MAX_WRAPPERS = 3
_LINE_END = re.compile(b"\n")


class Definition(msgspec.Struct, frozen=True):
    name: str | None  # None for a callback
    start: int
    end: int


class Layout(msgspec.Struct, frozen=True):
    """Each list is in the order of the file."""

    statement_starts: list[int]
    block_marks: set[int]  # the braces around blocks, which belong to no statement
    definitions: list[Definition]


_remembered: dict[tuple[Grammar, bytes], Layout | None] = {}  # by the hash of the text


def read_layout(grammar: Grammar, text: str) -> Layout | None:
    """Return None if the text is huge or does not parse, since an error can swallow any amount of what follows it."""
    content = text.encode()
    if len(content) > _MAX_BYTES:
        return None
    key = (grammar, hashlib.blake2b(content, digest_size=16).digest())
    try:
        return _remembered[key]
    except KeyError:
        layout = _parse_layout(grammar, content)
    if len(_remembered) >= _MAX_REMEMBERED:
        _remembered.clear()
    _remembered[key] = layout
    return layout


def _parse_layout(grammar: Grammar, content: bytes) -> Layout | None:
    tree = parse(grammar, content)
    if not is_whole(tree, content):
        return None
    captures = find_captures(grammar, "layout", tree.root_node)
    starts = {node.start_byte for node in captures.get("statement", ())}
    if grammar == "csharp":  # a directive's node can start after its `#`
        starts = {start - content.endswith(b"#", 0, start) for start in starts}
    marks = {node.start_byte for node in captures.get("mark", ())}
    for markup in captures.get("markup", ()):
        starts.update(line.end() for line in _LINE_END.finditer(content, *markup.byte_range))
    for block in captures.get("block", ()):
        start, end = block.byte_range
        opening = content.find(b"{", start, end)
        if opening >= 0 and content[end - 1 : end] == b"}":
            marks.update((opening, end - 1))
    for annotation in captures.get("annotation", ()):
        if content[annotation.end_byte : annotation.end_byte + 1] == b"\n":
            starts.add(annotation.end_byte)
    spans = [(_own_name(node), *_span(node)) for node in captures.get("definition", ())]
    for holder in captures.get("holder", ()):
        if name := _held_name(holder):
            spans.append((name, *holder.byte_range))
    spans += [(None, *_span(node)) for node in captures.get("callback", ())]
    spans.sort(key=lambda span: (span[1], -span[2]))
    offsets = {*starts, *marks, *(offset for _, start, end in spans for offset in (start, end))}
    in_text = int if content.isascii() else _count_characters(content, offsets)
    return Layout(
        sorted(map(in_text, starts)),
        set(map(in_text, marks)),
        [Definition(name, in_text(start), in_text(end)) for name, start, end in spans],
    )


def _span(node: Node) -> tuple[int, int]:
    """Return a definition from its name, so past any annotations, and without Ruby's `end`."""
    first = node.child_by_field_name("name") or node
    last = node.child(node.child_count - 1)
    return first.start_byte, last.start_byte if last and last.type == "end" else node.end_byte


def _own_name(definition: Node) -> str | None:
    name = definition.child_by_field_name("name")
    return text_of(name).strip("\"'#?!=").replace("::", ".") or None if name else None


def _held_name(holder: Node) -> str | None:
    """Return the name of the variable or property that holds a function."""
    name = holder.child_by_field_name("name") or holder.named_child(0)
    for _ in range(_MAX_WRAPPERS):
        if name is None or not name.named_child_count:
            break
        name = name.named_child(name.named_child_count - 1)
    return text_of(name).strip("$#") if name else None


def _count_characters(content: bytes, offsets: set[int]) -> Callable[[int], int]:
    counts = {}
    previous = count = 0
    for offset in sorted(offsets):
        count += len(content[previous:offset].decode())
        counts[offset] = count
        previous = offset
    return counts.__getitem__
