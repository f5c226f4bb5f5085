"""Turning an expression of any of the grammars into a `Value`."""

from collections.abc import Callable

from tree_sitter import Node

from thespider.agent.code_map.declarations.records import Value, ValueKind
from thespider.formats.secrets.masking import mask

MAX_DEPTH = 120
_MAX_TEXT = 300
_SHORTEST_TOKEN = 15
_MAX_PLAIN_LIST = 4000  # bytes; a longer one that says nothing of routes is data


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = node_types(
    "function_definition function_declaration function_expression arrow_function method_definition func_literal "
    "method_declaration constructor_declaration lambda lambda_expression anonymous_function local_function_statement "
    "method singleton_method"
)
CALLS = node_types(
    "call call_expression new_expression invocation_expression method_invocation object_creation_expression "
    "function_call_expression member_call_expression scoped_call_expression annotation marker_annotation "
    "composite_literal"
)
_NAMES = node_types(
    "identifier constant name variable_name this self property_identifier shorthand_property_identifier "
    "type_identifier field_identifier package_identifier relative_scope true false boolean boolean_literal "
    "predefined_type instance_variable private_property_identifier qualified_name none nil null"
)
_MEMBERS = node_types(
    "attribute member_expression selector_expression field_access member_access_expression method_reference "
    "class_constant_access_expression scope_resolution qualified_type scoped_identifier scoped_type_identifier"
)
_LISTS = node_types(
    "list tuple set array object dictionary array_creation_expression element_value_array_initializer symbol_array "
    "string_array hash literal_value initializer_expression collection_expression expression_list array_initializer"
)
_PAIRS = node_types(
    "keyword_argument pair element_value_pair keyed_element array_element_initializer argument attribute_argument "
    "assignment_expression"
)
_TEXTS = node_types(
    "string concatenated_string template_string interpreted_string_literal raw_string_literal string_literal "
    "encapsed_string verbatim_string_literal interpolated_string_expression bare_symbol bare_string delimited_symbol"
)
_LITERALS = node_types(
    "string_content string_fragment string_literal_content interpreted_string_literal_content escape_sequence "
    "raw_string_literal_content simple_symbol hash_key_symbol regex"
)
_WRAPPERS = node_types(
    "parenthesized_expression await_expression await as_expression non_null_expression satisfies_expression "
    "unary_expression literal_element spread_element list_splat decorator type expression_element collection_element "
    "variadic_argument interpolation template_substitution generic_name generic_type typeof_expression class_literal "
    "pointer_type primary_constructor_base_type require_expression require_once_expression include_expression"
)
_OPERATORS = node_types("binary_operator binary_expression boolean_operator binary")
_IGNORED = node_types(
    "comment line_comment block_comment string_start string_end interpolation_start interpolation_brace"
)
_ARGUMENT_LISTS = node_types("arguments argument_list annotation_argument_list attribute_argument_list literal_value")


def children_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in _IGNORED]


def field_of(node: Node, *names: str) -> Node | None:
    """Return the first of these fields that the node has."""
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None


class ValueReader:
    def __init__(
        self, content: bytes, is_python: bool, define: Callable[[Node, int], int], is_wanted: Callable[[Node], bool]
    ) -> None:
        self._content = content
        self._is_python = is_python
        self._define = define  # records a function, and returns its scope
        self._is_wanted = is_wanted

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        end = min(node.end_byte, node.start_byte + 2 * _MAX_TEXT)
        text = self._content[node.start_byte : end].decode(errors="ignore")
        # The map is cached and printed. Masking comes before the cut, which could leave half a token.
        return text if node.type in _NAMES or len(text) < _SHORTEST_TOKEN else mask(text)[:_MAX_TEXT]

    def read(self, node: Node, depth: int) -> Value:
        kind = node.type
        depth += 1
        if kind in _NAMES:
            return self._make("name", self.text(node).lstrip("$\\"), node)
        if kind in _LITERALS:
            return self._make("text", self._literal(node), node)
        if depth > MAX_DEPTH:
            return self._make("other", "", node)
        if kind in CALLS or (kind == "attribute" and not self._is_python):
            return self._read_call(node, depth)
        if kind in FUNCTIONS:
            return self._read_function(node, depth)
        if kind in _LISTS and node.end_byte - node.start_byte > _MAX_PLAIN_LIST and not self._is_wanted(node):
            return self._make("other", "", node)
        return self._read_compound(node, children_of(node), depth)

    def _read_compound(self, node: Node, children: list[Node], depth: int) -> Value:
        kind = node.type
        if kind in _LISTS:
            return self._make("list", "", node, items=self._read_all(children, depth))
        if kind in _TEXTS:
            return self._read_text(node, children, depth)
        if not children:
            return self._make("other", self.text(node), node)
        if self._is_python and kind in ("subscript", "generic_type"):  # such as `Annotated[User, Depends(f)]`
            arguments = children[1:] if kind == "subscript" else children_of(children[-1])
            return self._make("call", self.text(children[0]), node, items=self._read_all(arguments, depth))
        if kind in _MEMBERS:
            receiver = self.read(children[0], depth) if len(children) > 1 else None
            return self._make("name", self.text(children[-1]), children[-1], receiver=receiver)
        if kind in _PAIRS:
            value = self.read(children[-1], depth)
            if len(children) > 1:
                value.key = self.read(children[0], depth).name
            return value
        if kind in _WRAPPERS:
            return self.read(children[0], depth)
        if kind in _OPERATORS:
            if self.text(field_of(node, "operator")) in ("||", "??", "or"):  # a setting, or else its default
                return self.read(children[-1], depth)
            return self._make("sum", "", node, items=self._read_all(children, depth))
        return self._make("other", self.text(node)[:60], node)

    def _read_all(self, nodes: list[Node], depth: int) -> tuple[Value, ...]:
        return tuple([self.read(node, depth) for node in nodes])

    def _literal(self, node: Node) -> str:
        text = self.text(node)
        return text.removeprefix(":") if node.type == "simple_symbol" else text

    def _read_text(self, node: Node, children: list[Node], depth: int) -> Value:
        parts = self._read_all(children, depth)
        if any(part.kind != "text" for part in parts):
            return self._make("sum", "", node, items=parts)
        return self._make("text", "".join(part.name for part in parts)[:_MAX_TEXT], node)

    def _read_function(self, node: Node, depth: int) -> Value:
        value = self._make("function", "", node)
        value.line = node.start_point.row + 1
        value.scope = self._define(node, depth)
        if node.type == "method_definition":
            value.key = self.text(field_of(node, "name"))
        return value

    def _read_call(self, node: Node, depth: int) -> Value:
        children = children_of(node)
        callee_node = field_of(node, "function", "constructor", "method", "name", "type") or next(iter(children), None)
        if callee_node is None:
            return self._make("other", "", node)
        callee = self.read(callee_node, depth - 1)
        call = Value("call", callee.name, callee.line, node.end_byte, callee.receiver)
        if callee.kind != "name":  # what another call returned
            call.name = ""
            call.receiver = callee
        elif receiver := field_of(node, "object", "scope", "receiver"):
            call.receiver = self.read(receiver, depth)
        for child in children:
            if child.type in _ARGUMENT_LISTS:
                call.items += self._read_all(children_of(child), depth)
        if block := field_of(node, "block"):
            call.items += (self._read_function(block, depth),)
        return call

    def _make(
        self, kind: ValueKind, name: str, node: Node, receiver: Value | None = None, items: tuple[Value, ...] = ()
    ) -> Value:
        return Value(kind, name, node.start_point.row + 1, node.end_byte, receiver, items)
