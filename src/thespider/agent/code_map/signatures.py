"""Parameters and arguments, and which of them meet."""

from collections.abc import Iterator

from tree_sitter import Node

from thespider.agent.code_map.chains import UNKNOWN, first_field, read_chain, read_type, text_of
from thespider.agent.code_map.records import Argument, Call, Function, Parameter

_IDENTIFIERS = {"identifier", "variable_name", "shorthand_property_identifier_pattern", "implicit_parameter"}
_NOT_PARAMETERS = {"keyword_separator", "positional_separator", "receiver_parameter", "attribute_list", "this"}
_VARIADIC = {
    *("list_splat_pattern", "rest_pattern", "variadic_parameter_declaration", "spread_parameter"),
    *("variadic_parameter", "splat_parameter"),
}
_KEYWORD_VARIADIC = {"dictionary_splat_pattern", "hash_splat_parameter"}
_KEYWORD_ARGUMENTS = {"keyword_argument": "name", "pair": "key", "argument": "name"}


def read_parameters(function: Node) -> Iterator[tuple[Parameter, str]]:
    """Yield each parameter with the chain of its value."""
    holder = first_field(function, "parameters parameter")
    if holder is None:
        return
    if holder.type in _IDENTIFIERS:
        yield Parameter((text_of(holder),), holder.start_byte, holder.end_byte), UNKNOWN
        return
    # C#'s `params T[] rest` has no node of its own.
    rest, rest_type = holder.child_by_field_name("name"), holder.child_by_field_name("type")
    for node in holder.named_children:
        if node == rest:
            yield Parameter((text_of(node),), node.start_byte, node.end_byte, is_variadic=True), UNKNOWN
        elif node != rest_type and not node.is_extra and node.type not in _NOT_PARAMETERS:
            yield from _read_parameter(node)


def _read_parameter(node: Node) -> Iterator[tuple[Parameter, str]]:
    declared = node.child_by_field_name("type")
    value = read_type(declared) if declared else UNKNOWN
    names = node.children_by_field_name("name")
    if len(names) > 1:  # Go's `a, b int`
        for name in names:
            yield Parameter((text_of(name),), name.start_byte, name.end_byte), value
        return
    pattern = first_field(node, "name pattern left") or node
    if node.type == "typed_parameter":
        pattern = node.named_child(0)
    if pattern.type == "this":
        return
    kinds = {node.type, pattern.type}
    parameter = Parameter(
        tuple(name.removeprefix("$") if pattern.type == "variable_name" else name for name in _bound_names(pattern)),
        node.start_byte,
        node.end_byte,
        is_variadic=not kinds.isdisjoint(_VARIADIC),
        takes_keywords=not kinds.isdisjoint(_KEYWORD_VARIADIC),
    )
    yield parameter, UNKNOWN if pattern.type.endswith("_pattern") else value


def _bound_names(pattern: Node) -> Iterator[str]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in _IDENTIFIERS:
            yield text_of(node)
        elif left := node.child_by_field_name("left"):  # the right is a default value
            pending.append(left)
        elif node.type != "modifiers":
            pending += reversed(node.named_children)


def read_destructuring(pattern: Node) -> Iterator[tuple[str, str]]:
    """Yield the key and the variable of each plain part of JavaScript's `{a, b: c}`."""
    for part in pattern.named_children:
        key = first_field(part, "key left") or part
        variable = first_field(part, "value left") or part
        if variable.type in _IDENTIFIERS:
            yield read_chain(key), text_of(variable)


def read_arguments(holder: Node | None) -> tuple[Argument, ...]:
    if holder is None:
        return ()
    if holder.type not in ("arguments", "argument_list"):  # a generator, or a tagged template
        return (Argument(holder.start_byte, holder.end_byte),)
    return tuple(_read_argument(node) for node in holder.named_children if not node.is_extra)


def _read_argument(node: Node) -> Argument:
    field = _KEYWORD_ARGUMENTS.get(node.type)
    keyword = node.child_by_field_name(field) if field else None
    return Argument(node.start_byte, node.end_byte, text_of(keyword).strip(":\"'") if keyword else None)


def parameter_index(call: Call, argument: Argument, function: Function) -> int | None:
    """Return the index in `function.parameters` of the parameter that receives an argument of this call."""
    parameters = function.parameters
    positional = [each for each in call.arguments if each.keyword is None]
    if argument.keyword is not None:
        named = [index for index, parameter in enumerate(parameters) if argument.keyword in parameter.names]
        collecting = [index for index, parameter in enumerate(parameters) if parameter.takes_keywords]
        if named or collecting:
            return (named or collecting)[0]
        position = len(positional)  # Ruby gathers them in a last hash
    elif argument in positional:
        position = positional.index(argument)
    else:
        return None
    is_on_class = call.receiver is not None and call.receiver.rpartition(".")[2] == function.owner
    if function.kind == "method" and is_on_class:
        position -= 1
    elif function.kind == "extension" and not is_on_class:
        position += 1
    for index, parameter in enumerate(parameters):
        if index == position or (parameter.is_variadic and index < position):
            return index
    return None
