"""Reading a file's declarations from its tree."""

import bisect
import re

from tree_sitter import Node, Tree

from thespider.agent.code_map.declarations.records import Declarations, DeclaredParameter, Scope, ScopeKind, Value
from thespider.agent.code_map.declarations.values import (
    CALLS,
    FUNCTIONS,
    MAX_DEPTH,
    ValueReader,
    children_of,
    field_of,
    node_types,
)
from thespider.agent.code_map.grammars import Grammar

_CLASSES = node_types(
    "class_definition class_declaration abstract_class_declaration interface_declaration record_declaration class "
    "module trait_declaration"
)
_BINDINGS = node_types(
    "assignment augmented_assignment assignment_expression variable_declarator short_var_declaration var_spec "
    "const_spec assignment_statement const_element property_element public_field_definition field_definition"
)
_DECORATORS = node_types("decorator annotation marker_annotation attribute")
_DECORATOR_LISTS = node_types("modifiers attribute_list attribute_group")
_BASE_LISTS = node_types(
    "argument_list class_heritage extends_clause superclass super_interfaces type_list base_clause base_list"
)
_SKIPPED = node_types("import_statement import_from_statement import_declaration jsx_element type_alias_declaration")
_NOT_PUBLIC = ("private", "protected")

# Only a function whose text, in lower case, has one of these is read further than its signature.
_SIGNS = {
    "python": rb"rout|blueprint|app\b|api\b|url|path\(|handler|middleware|permission|\(r?['\"]/",
    "javascript": rb"rout|app\b|server|fastify|hono|guard|\.use\(|\(\s{0,40}['\"`]/",
    "go": rb"rout|mux|\.group\(|\.use\(|handle(?:func)?\(|gin\.engine|echo\.|fiber\.app|\(\"(?:\w{1,7} )?/",
    "java": rb"httpsecurity|matchers\(|addinterceptor",
    "php": rb"route|middleware|\$app\b|\$group\b|authorizeresource|\(\s{0,40}['\"]/",
    "ruby": rb"(?m)(?:^|\{)[ \t]{0,40}"
    rb"(?:get|post|put|patch|delete|match|resources?|root|draw|concerns|\w{0,9}before)[_( ]",
    "csharp": rb"\.map|fallbackpolicy|authorizefilter",
}
_SIGNS["typescript"] = _SIGNS["tsx"] = _SIGNS["javascript"]
_FRAMEWORKS = {
    "python": rb"(?:from|import) (flask|quart|fastapi|starlette|aiohttp|tornado|django|sanic|bottle)",
    "javascript": rb"(?:from |require\()['\"]@?(express|koa|fastify|hono|hapi|restify)(?:-router|/[\w/-]{1,40})?['\"]",
    "go": rb"\"github\.com/(?:gin-gonic|labstack|go-chi|gofiber|(?=gorilla/mux))/?(gin|echo|chi|fiber|gorilla)\b",
    "php": rb"use (Slim|Illuminate)\\",
    "ruby": rb"(Sinatra)::|require ['\"](sinatra)",
}
_FRAMEWORKS["typescript"] = _FRAMEWORKS["tsx"] = _FRAMEWORKS["javascript"]


def read_declarations(grammar: Grammar, tree: Tree, content: bytes) -> Declarations:
    """Read the tree of this normalized content."""
    found = re.search(_FRAMEWORKS[grammar], content) if grammar in _FRAMEWORKS else None
    framework = found[found.lastindex or 0].decode().lower() if found else None
    return Declarations(_Reader(grammar, content).read(tree.root_node), framework)


class _Reader:
    def __init__(self, grammar: Grammar, content: bytes) -> None:
        self._grammar = grammar
        self._signs = [match.start() for match in re.finditer(_SIGNS[grammar], content.lower())]
        self._values = ValueReader(content, grammar == "python", self._define_function, self._is_wanted)
        self._scopes: list[Scope] = []
        self._current = 0

    def read(self, root: Node) -> list[Scope]:
        self._scopes.append(Scope("file", "", 1, 0, root.end_byte, -1))
        self._read_statements(children_of(root), 0, 0)
        return self._scopes

    def _is_wanted(self, node: Node) -> bool:
        index = bisect.bisect_left(self._signs, node.start_byte)
        return index < len(self._signs) and self._signs[index] < node.end_byte

    def _read_statements(self, nodes: list[Node], index: int, depth: int) -> None:
        """Read the statements of a scope, whatever conditions and loops they are in."""
        if depth > MAX_DEPTH:
            return
        outer, self._current = self._current, index
        scope = self._scopes[index]
        pending = nodes[::-1]
        decorators: list[Value] = []  # in Python and TypeScript they come before what they decorate
        is_public = True
        while pending:
            node = pending.pop()
            kind = node.type
            if kind == "decorator":
                decorators.append(self._values.read(node, depth))
            elif kind in FUNCTIONS or kind in _CLASSES:
                define = self._define_function if kind in FUNCTIONS else self._define_class
                defined = self._scopes[define(node, depth + 2)]
                defined.decorators[:0] = decorators
                defined.is_public &= is_public
                decorators = []
            elif kind in _BINDINGS:
                self._bind(node, scope, depth)
                decorators = []
            elif kind in CALLS:
                scope.calls.append(self._values.read(node, depth))
            elif kind == "return_statement":
                scope.returns += [self._read_first(child, depth) for child in children_of(node)]
            elif kind == "identifier" and self._grammar == "ruby":
                is_public &= self._values.text(node) not in _NOT_PUBLIC
            elif kind == "export_statement":
                pending += self._read_export(node, scope, depth)[::-1]
            elif kind not in _SKIPPED:
                pending += children_of(node)[::-1]
        self._current = outer

    def _read_export(self, node: Node, scope: Scope, depth: int) -> list[Node]:
        """Bind a default export. Return what is left to read."""
        children = children_of(node)
        if not (children and any(child.type in ("default", "=") for child in node.children)):
            return children
        name = field_of(children[-1], "name")
        value = self._values.read(name or children[-1], depth)
        value.key = "default"
        scope.bindings.append(value)
        return children if name else []

    def _bind(self, node: Node, scope: Scope, depth: int) -> None:
        children = children_of(node)
        source = field_of(node, "right", "value", "default_value")
        if source is None and self._grammar in ("php", "csharp") and len(children) > 1:
            source = children[-1]
        if source is None:
            return
        target = field_of(node, "left", "name", "property") or children[0]
        value = self._read_first(source, depth)
        name = self._values.text(target).partition(",")[0].replace("$", "").replace("->", ".")
        value.key = "default" if name == "module.exports" else name.removeprefix("module.").removeprefix("exports.")
        scope.bindings.append(value)

    def _read_first(self, node: Node, depth: int) -> Value:
        """Read a value, or in Go the first of several."""
        is_list = node.type == "expression_list" and self._grammar == "go"
        return self._values.read((is_list and node.named_child(0)) or node, depth)

    def _open(self, kind: ScopeKind, node: Node, depth: int) -> int:
        name = field_of(node, "name")
        line = (name or node).start_point.row + 1
        scope = Scope(kind, self._values.text(name), line, node.start_byte, node.end_byte, self._current)
        self._scopes.append(scope)
        index = len(self._scopes) - 1
        scope.decorators = self._read_decorators(node, depth)
        return index

    def _read_decorators(self, node: Node, depth: int) -> list[Value]:
        decorators = []
        for child in node.named_children:
            if child.type in _DECORATOR_LISTS:
                decorators += self._read_decorators(child, depth)
            elif child.type in _DECORATORS and self._grammar != "python":
                decorators.append(self._values.read(child, depth))
        return decorators

    def _define_class(self, node: Node, depth: int) -> int:
        index = self._open("class", node, depth)
        scope = self._scopes[index]
        scope.bases = self._read_bases(node, depth)
        scope.is_public = "abstract" not in self._list_modifiers(node)
        if body := field_of(node, "body"):
            self._read_statements(children_of(body), index, depth)
        return index

    def _read_bases(self, node: Node, depth: int) -> list[Value]:
        bases = []
        for child in children_of(node):
            if child.type in _BASE_LISTS:
                bases += self._read_bases(child, depth)
            elif node.type in _BASE_LISTS:
                bases.append(self._values.read(child, depth))
        return bases

    def _define_function(self, node: Node, depth: int) -> int:
        index = self._open("function", node, depth)
        scope = self._scopes[index]
        modifiers = self._list_modifiers(node)
        scope.is_public = "public" in modifiers if self._grammar == "csharp" else modifiers.isdisjoint(_NOT_PUBLIC)
        if parameters := field_of(node, "parameters", "parameter"):
            for parameter in children_of(parameters) if parameters.child_count else [parameters]:
                scope.parameters += self._read_parameter(parameter, depth)
        if receiver := field_of(node, "receiver"):
            scope.bases.append(self._values.read(receiver, depth))
        body = field_of(node, "body")
        if body and self._is_wanted(node):
            self._read_statements([body], index, depth)
        return index

    def _list_modifiers(self, node: Node) -> set[str]:
        words: set[str] = set()
        for child in node.named_children:
            if child.type == "modifiers":
                words.update(word.type for word in child.children)
            elif child.type.endswith("modifier"):
                words.add(self._values.text(child))
        return words

    def _read_parameter(self, node: Node, depth: int) -> list[DeclaredParameter]:
        """Read a parameter, or in Go several of one type."""
        type_node = field_of(node, "type")
        marks = self._read_decorators(node, depth)
        if self._grammar == "python":
            marks = [self._values.read(part, depth) for part in (type_node, field_of(node, "value")) if part]
        names = node.children_by_field_name("name") or [
            field_of(node, "pattern", "left") or node.named_child(0) if node.named_child_count else node
        ]
        type_name = self._values.text(type_node).removeprefix(":").strip()
        parameters = []
        for name in filter(None, names):
            parameters.append(
                DeclaredParameter(self._values.text(name).lstrip("$"), type_name, name.end_byte, tuple(marks))
            )
        return parameters
