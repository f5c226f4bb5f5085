"""Showing the engine only the functions that a question is about. Its time grows with all the code that it sees."""

from collections import defaultdict
from collections.abc import Collection
from itertools import zip_longest

from thespider.agent.code_map.grammars import grammar_of, parse
from thespider.agent.code_map.records import FileMap

Span = tuple[int, int]  # from one offset up to another

_PIECE_BYTES = 2000
_MAX_PIECES = 20
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blank(text: bytes) -> bytes:
    """Return spaces in place of the text, so that every line and offset after it stays the same."""
    return text.translate(_SPACES)


def list_other_functions(file: FileMap, offsets: Collection[int]) -> tuple[Span, ...]:
    """List the outermost functions that hold none of the offsets. Inner ones stay, since closures share variables."""
    others = []
    end = 0
    for function in file.functions:
        if function.start >= end:
            end = function.end
            if not any(function.start <= offset < end for offset in offsets):
                others.append((function.start, end))
    return tuple(others)


def split_into_pieces(file: FileMap, left_out: Collection[Span]) -> list[tuple[Span, ...]]:
    """Return what to leave out for each piece of a file. Together the pieces show all but `left_out`.

    A long function is cut between the functions inside it, as scripts are often one function around many others.
    """
    units: list[Span] = []
    end = 0
    for function, following in zip_longest(file.functions, file.functions[1:]):
        span = (function.start, function.end)
        has_inner = following is not None and following.start < function.end
        is_cut = has_inner and function.end - function.start > _PIECE_BYTES and span not in left_out
        if function.start >= end and not is_cut:
            units.append(span)
            end = function.end
    pieces = defaultdict(set)
    for span in units:
        if span not in left_out:
            pieces[span[0] // max(_PIECE_BYTES, end // _MAX_PIECES)].add(span)
    return [tuple(span for span in units if span not in piece) for piece in pieces.values()]


def empty_functions(path: str, content: bytes, functions: Collection[Span]) -> bytes:
    """Take the statements out of these functions. One whose body is an expression stays whole."""
    grammar = grammar_of(path)
    if not (grammar and functions):
        return content
    root = parse(grammar, content).root_node
    emptied = bytearray(content)
    for span in functions:
        function = root.descendant_for_byte_range(*span)
        body = function and function.child_by_field_name("body")
        if not (function and body) or function.has_error:
            continue
        start, end = body.byte_range
        if grammar == "python":
            emptied[start:end] = b"0" + blank(content[start + 1 : end])
        elif grammar == "ruby":
            if function.children[-1].type == "end":  # a heredoc's text may follow the body
                end = function.children[-1].start_byte
                emptied[start:end] = blank(content[start:end])
        elif body.child_count > 1 and body.children[0].type == "{" and body.type != "object":
            emptied[start + 1 : end - 1] = blank(content[start + 1 : end - 1])
    return bytes(emptied)
