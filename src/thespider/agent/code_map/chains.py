"""Expressions and types as chains of names, which are alike in every language.

`$this->repo->find($id)` is `this.repo.find()`. A chain starts with a name, `this`, `super`, a module in quotes
(`"./db".query`), the offset of a function or class that is written in place, or `?` for anything else.
"""

from tree_sitter import Node

UNKNOWN = "?"
LITERAL = "!"  # a string, number or list, whose methods are the language's own
CALL = "()"

_MAX_STEPS = 16
_MAX_NAME = 200

_NAMES = {
    *("identifier", "type_identifier", "property_identifier", "private_property_identifier", "field_identifier"),
    *("package_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"),
    *("name", "variable_name", "constant", "global_variable", "implicit_parameter"),
    *("dotted_name", "scoped_identifier", "namespace_name", "qualified_name", "scoped_type_identifier"),
}
_KEYWORDS = {"this": "this", "self": "this", "static": "this", "super": "super", "base": "super", "parent": "super"}
_LITERALS = {
    *("string", "string_literal", "template_string", "encapsed_string", "interpreted_string_literal", "regex"),
    *("array", "list", "dictionary", "hash", "set", "list_comprehension", "array_creation_expression"),
    *("predefined_type", "array_type", "slice_type", "map_type"),
}
_IN_PLACE = {
    *("function_expression", "generator_function", "arrow_function", "class", "object", "lambda", "func_literal"),
    *("lambda_expression", "anonymous_function", "anonymous_method_expression", "anonymous_class"),
}
# By node type, the fields that may hold the object and the member's name.
_MEMBERS = {
    "attribute": ("object", "attribute"),
    "member_expression": ("object", "property"),
    "nested_type_identifier": ("module", "name"),
    "selector_expression": ("operand", "field"),
    "qualified_type": ("package", "name"),
    "field_access": ("object", "field"),
    "member_access_expression": ("object expression", "name"),
    "nullsafe_member_access_expression": ("object", "name"),
    "scoped_property_access_expression": ("scope", "name"),
    "scope_resolution": ("scope", "name"),
}
# By node type, the fields that may hold the receiver and what is called.
_CALLS = {
    "call": ("receiver", "function method"),
    "call_expression": ("", "function"),
    "new_expression": ("", "constructor"),
    "composite_literal": ("", "type"),
    "method_invocation": ("object", "name"),
    "explicit_constructor_invocation": ("", "constructor"),
    "object_creation_expression": ("", "type"),
    "function_call_expression": ("", "function"),
    "member_call_expression": ("object", "name"),
    "nullsafe_member_call_expression": ("object", "name"),
    "scoped_call_expression": ("scope", "name"),
    "invocation_expression": ("", "function"),
}
# Nodes that stand for one of their children: that of a field, or else the first.
_WRAPPERS = {
    **dict.fromkeys(("await", "await_expression", "parenthesized_expression", "parenthesized_statements"), ""),
    **dict.fromkeys(("non_null_expression", "as_expression", "satisfies_expression", "postfix_unary_expression"), ""),
    **dict.fromkeys(("type", "type_annotation", "named_type", "optional_type", "nullable_type", "pointer_type"), ""),
    **dict.fromkeys(("generic_type", "generic_name", "union_type", "type_elem", "as_pattern_target"), ""),
    "unary_expression": "operand",
    "assignment_expression": "right",
    "assignment": "right",
    "operator_assignment": "right",
}
# Generic types whose value is used as if it were of their argument's type.
_CONTAINERS = {"Promise", "Task", "ValueTask", "Optional", "Annotated", "Awaitable", "Readonly", "Type", "type"}


def split_chain(chain: str) -> list[str]:
    """Split `a.b().c` into `a`, `b`, `()` and `c`."""
    if chain.startswith('"'):
        end = chain.rindex('"') + 1
        return [chain[:end], *chain[end:].replace(CALL, f".{CALL}").split(".")[1:]]
    return chain.replace(CALL, f".{CALL}").split(".")


def join_chain(steps: list[str]) -> str:
    return ".".join(steps).replace(f".{CALL}", CALL)


def text_of(node: Node) -> str:
    """Return a name's text, or `?` if it is too long to be one."""
    if node.end_byte - node.start_byte > _MAX_NAME:
        return UNKNOWN
    return (node.text or b"").decode(errors="replace")


def first_field(node: Node, fields: str) -> Node | None:
    for field in fields.split():
        if child := node.child_by_field_name(field):
            return child
    return None


def read_chain(node: Node) -> str:
    return join_chain(read_steps(node))


def read_type(node: Node) -> str:
    """Return the chain of a value that is declared with this type."""
    for _ in range(_MAX_STEPS):
        inner = _inner_type(node)
        if inner is None:
            break
        node = inner
    if node.type == "string":  # Python's forward reference
        name = text_of(node).strip("\"'")
        return name + CALL if name.replace(".", "").isidentifier() else UNKNOWN
    chain = read_chain(node)
    if chain in (UNKNOWN, "var", "Any", "any") or text_of(node) in ("any", "unknown", "dynamic"):
        return UNKNOWN
    return chain + CALL


def _inner_type(node: Node) -> Node | None:
    if not node.named_child_count:
        return None
    first = node.named_child(0)
    if node.type in ("generic_type", "generic_name", "subscript") and text_of(first) in _CONTAINERS:
        arguments = node.named_child(node.named_child_count - 1)
        is_list = arguments.type in ("type_arguments", "type_argument_list", "type_parameter")
        return arguments.named_child(0) if is_list and arguments.named_child_count else arguments
    return first if node.type in _WRAPPERS or node.type in ("binary_operator", "subscript") else None


def read_steps(start: Node) -> list[str]:
    steps: list[str] = []  # from the last to the first
    node: Node | None = start
    for _ in range(_MAX_STEPS):
        if node is None:
            return steps[::-1] if steps and steps[-1] != CALL else [UNKNOWN]
        kind = node.type
        if kind in _NAMES:
            return _read_name(node) + steps[::-1]
        if kind in _MEMBERS:
            holder, member = _MEMBERS[kind]
            steps.append(_member_name(node.child_by_field_name(member)))
            node = first_field(node, holder)
        elif kind in _CALLS:
            if module := required_module(node):
                return [f'"{module}"', *steps[::-1]]
            node = _enter_call(node, steps)
        elif kind in _WRAPPERS and node.named_child_count:
            node = first_field(node, _WRAPPERS[kind]) or node.named_child(0)
        elif kind == "conditional_access_expression":  # C#'s `a?.b`
            steps += _read_conditional_member(node.named_child(node.named_child_count - 1))
            node = node.named_child(0)
        elif kind in ("cast_expression", "type_assertion_expression") and (cast := node.child_by_field_name("type")):
            steps.append(CALL)
            node = cast
        else:
            return _read_root(node) + steps[::-1]
    return [UNKNOWN, *steps[:2][::-1]]


def required_module(call: Node) -> str | None:
    """Return the module of JavaScript's `require("x")` or `import("x")`."""
    if call.type != "call_expression" or text_of(call.child(0)) not in ("require", "import"):
        return None
    arguments = call.child_by_field_name("arguments")
    if arguments is None or not arguments.named_child_count or arguments.named_child(0).type != "string":
        return None
    return text_of(arguments.named_child(0))[1:-1].replace('"', "")


def _enter_call(call: Node, steps: list[str]) -> Node | None:
    """Add a call's own steps, and return the node that precedes them."""
    steps.append(CALL)
    receiver_fields, callee_fields = _CALLS[call.type]
    callee = first_field(call, callee_fields)
    if receiver := first_field(call, receiver_fields):
        steps.append(_member_name(callee))
        return receiver
    return callee or (call.named_child(0) if call.named_child_count else None)


def _read_conditional_member(node: Node) -> list[str]:
    if node.type == "invocation_expression":
        return [CALL, _member_name(node.child(0).child_by_field_name("name"))]
    return [_member_name(node.child_by_field_name("name"))]


def _member_name(node: Node | None) -> str:
    if node is None:
        return UNKNOWN
    if node.type == "generic_name":
        node = node.child(0)
    if node.type not in _NAMES:
        return UNKNOWN
    return text_of(node).removeprefix("$") if node.type == "variable_name" else text_of(node)


def _read_name(node: Node) -> list[str]:
    text = text_of(node)
    if not node.child_count:
        return [text or UNKNOWN]
    if text == "$this":
        return ["this"]
    return "".join(text.partition("<")[0].split()).replace("\\", ".").strip(".").split(".")


def _read_root(node: Node) -> list[str]:
    kind = node.type
    if kind in _IN_PLACE:
        return [str(node.start_byte)]
    if kind in _LITERALS:
        return [LITERAL]
    if kind in ("instance_variable", "class_variable"):
        return ["this", text_of(node).lstrip("@")]
    if kind == "member_binding_expression":
        return [UNKNOWN, _member_name(node.child_by_field_name("name"))]
    return [_KEYWORDS.get(text_of(node) if kind == "relative_scope" else kind, UNKNOWN)]
