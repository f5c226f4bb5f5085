"""Reads one file into its map, with the queries in `queries/`. Their README says what each capture means."""

import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from tree_sitter import Node

from thespider.agent.code_map import chains
from thespider.agent.code_map.chains import CALL, UNKNOWN, first_field, read_chain, read_type, text_of
from thespider.agent.code_map.declarations.reader import read_declarations
from thespider.agent.code_map.grammars import MAX_PROGRAM_BYTES, Grammar, grammar_of, is_whole, normalize, parse
from thespider.agent.code_map.querying import Captures, find_matches
from thespider.agent.code_map.records import FILE_SCOPE, Binding, Call, Class, FileMap, Function, Import
from thespider.agent.code_map.signatures import read_arguments, read_destructuring, read_parameters
from thespider.agent.code_map.spans import Spans, outermost_first

_EXPORTS = re.compile(r"^(?:module\.)?exports(?:\.|$)")
_GO_VERSION = re.compile(r"[./]v\d+$")


class _Scope(msgspec.Struct):
    """A function or class, with the captures of every pattern that matched it."""

    start: int
    end: int
    captures: Captures


def read_file(path: str, content: bytes) -> FileMap:
    grammar = grammar_of(path)
    if grammar is None:
        return FileMap()
    if len(content) > MAX_PROGRAM_BYTES:
        return FileMap(has_errors=True)
    content = normalize(content)
    tree = parse(grammar, content)
    reader = _Reader(grammar, tree.root_node)
    return FileMap(
        functions=tuple(reader.functions),
        classes=tuple(reader.classes),
        calls=tuple(reader.calls),
        imports=tuple(reader.imports),
        bindings=tuple(reader.bindings),
        namespace=reader.namespace,
        has_errors=not is_whole(tree, content),
        declarations=read_declarations(grammar, tree, content),
    )


class _Reader:
    def __init__(self, grammar: Grammar, root: Node) -> None:
        self.functions: list[Function] = []
        self.classes: list[Class] = []
        self.calls: list[Call] = []
        self.imports: list[Import] = []
        self.bindings: list[Binding] = []
        self.namespace = ""
        self._grammar = grammar
        self._class_names: dict[int, str | None] = {}
        self._assigned_names: dict[str, str] = {}  # of functions and classes that are written in place

        matches = find_matches(grammar, "names", root)
        scopes = _gather_scopes(matches)
        self._scopes = Spans(scopes)
        for match in matches:
            self._read_match(match)
        for scope in scopes:
            if "class" in scope.captures:
                self._read_class(scope)
            else:
                self._read_function(scope)
        self._read_bare_calls(matches)
        self.calls.sort(key=outermost_first)

    def _scope_at(self, offset: int, outside: _Scope | None = None) -> int:
        for scope in self._scopes.holding(offset):
            if scope is not outside:
                return scope.start
        return FILE_SCOPE

    def _read_match(self, match: Captures) -> None:
        if "call" in match:
            self._read_call(match["call"][0], match)
        elif "declared" in match or "assigned" in match or "field" in match:
            self._read_binding(match)
        elif "returned" in match or "exported" in match:
            name, (node, *_) = ("return", match["returned"]) if "returned" in match else ("default", match["exported"])
            value = _read_value(node)
            if value != UNKNOWN:
                self.bindings.append(Binding(self._scope_at(node.start_byte - 1), name, value))
        elif "specifiers" in match:
            self._read_specifiers(match)
        elif "module" in match:
            self.imports.append(_read_import(self._grammar, match))
        elif "namespace" in match and not self.namespace:
            self.namespace = read_chain(match["namespace"][0])

    def _read_specifiers(self, match: Captures) -> None:
        """Read the `{a, b as c}` of an import or an export."""
        for specifier in match["specifiers"][0].named_children:
            if name := specifier.child_by_field_name("name"):
                local = specifier.child_by_field_name("alias") or name
                if "module" in match:
                    self.imports.append(_read_import(self._grammar, {**match, "imported": [name], "local": [local]}))
                elif local != name:
                    self._read_binding({"declared": [local], "value": [name]})

    def _read_call(self, node: Node, match: Captures) -> None:
        if module := chains.required_module(node):
            self.imports.append(Import(module, None, None))
            return
        steps = chains.read_steps(match["callee"][0]) if "callee" in match else chains.read_steps(node)[:-1]
        *receiver, name = steps or [UNKNOWN]
        holder = match["arguments"][0] if "arguments" in match else node.child_by_field_name("arguments")
        self.calls.append(
            Call(
                name,
                chains.join_chain(receiver) or None,
                node.start_point.row + 1,
                node.start_byte,
                node.end_byte,
                read_arguments(holder),
                self._scope_at(node.start_byte),
            )
        )

    def _read_bare_calls(self, matches: list[Captures]) -> None:
        """Add Ruby's calls that look like variables."""
        nodes = [match["variable_or_call"][0] for match in matches if "variable_or_call" in match]
        if not nodes:
            return
        variables = {(each.scope, each.name) for each in self.bindings if each.scope not in self._class_names}
        variables -= {(function.scope, function.name or "") for function in self.functions if function.kind != "lambda"}
        for node in nodes:
            name, start = text_of(node), node.start_byte
            scopes = [*(scope.start for scope in self._scopes.holding(start)), FILE_SCOPE]
            if not any((scope, name) in variables for scope in scopes):
                self.calls.append(Call(name, None, node.start_point.row + 1, start, node.end_byte, (), scopes[0]))

    def _read_binding(self, match: Captures) -> None:
        (target, *_) = match.get("declared") or match.get("assigned") or match["field"]
        value = UNKNOWN
        if "type" in match:
            value = read_type(match["type"][0])
        elif "value" in match:
            value = _read_value(match["value"][0])
        scope = self._scope_at(target.start_byte)
        if target.type == "object_pattern":
            self.bindings += [Binding(scope, name, f"{value}.{key}") for key, name in read_destructuring(target)]
            return
        name = text_of(target).strip("\"'") if target.type == "string" else read_chain(target)
        if "field" in match:
            name = "this." + name.removeprefix("$")
        if self._grammar in ("javascript", "typescript", "tsx"):
            name = name.replace(".prototype", "")
        if name.startswith(UNKNOWN) or CALL in name or (value == UNKNOWN and "." in name):
            return
        if value.isdecimal():
            self._assigned_names.setdefault(value, _EXPORTS.sub("", name))
        self.bindings.append(Binding(scope, name, value, is_declaration="assigned" not in match))

    def _read_class(self, scope: _Scope) -> None:
        captures = scope.captures
        outer = self._scope_at(scope.start, outside=scope)
        name = read_chain(captures["name"][0]) if "name" in captures else None
        if name:
            self.bindings.append(Binding(outer, name, str(scope.start)))
        name = name or self._assigned_names.get(str(scope.start), "").rpartition(".")[2] or None
        self._class_names[scope.start] = name
        bases = tuple(read_type(base).removesuffix(CALL) for base in captures.get("base", []))
        line = captures["class"][0].start_point.row + 1
        self.classes.append(Class(name, bases, line, scope.start, scope.end, outer, is_literal="literal" in captures))

    def _read_function(self, scope: _Scope) -> None:
        captures, start = scope.captures, scope.start
        node = captures["function"][0]
        outer = self._scope_at(start, outside=scope)
        name = text_of(captures["name"][0]).strip("\"'") if "name" in captures else ""
        if "owner" in captures:
            name = f"{read_chain(captures['owner'][0])}.{name}"
        if name:
            self.bindings.append(Binding(outer, name, str(start)))
        holder, _, name = (name or self._assigned_names.get(str(start), "")).rpartition(".")
        parameters = list(read_parameters(node))
        function = Function(name or None, None, node.start_point.row + 1, start, scope.end, (), scope=outer)
        if "lambda" in captures:
            function = msgspec.structs.replace(function, kind="lambda")
        elif "extension" in captures:
            function = msgspec.structs.replace(function, kind="extension")
        elif first_field(node, "body") is None and self._grammar != "ruby":
            function = msgspec.structs.replace(function, kind="abstract")
        elif self._grammar == "python" and outer in self._class_names and parameters and "static" not in captures:
            first = parameters[0][0]
            if not first.is_variadic and first.names:
                del parameters[0]
                is_class = first.names[0] == "cls"
                self.bindings.append(Binding(start, first.names[0], str(outer) if is_class else "this"))
                function = msgspec.structs.replace(function, kind="function" if is_class else "method")
        sigil = "$" if self._grammar == "php" else ""
        for parameter, value in parameters:
            self.bindings += [Binding(start, sigil + each, value) for each in parameter.names]
        if "returns" in captures:
            self.bindings.append(Binding(start, "return", read_type(captures["returns"][0])))
        owner = self._class_names.get(outer) if holder in ("", "this") else holder.rpartition(".")[2]
        if holder == "this" and owner is None:
            owner = self._enclosing_name(outer)
        passed = tuple(parameter for parameter, _ in parameters)
        self.functions.append(msgspec.structs.replace(function, owner=owner, parameters=passed))

    def _enclosing_name(self, offset: int) -> str | None:
        """Name what `this` is: the enclosing class, or else JavaScript's constructor function."""
        named = [scope for scope in self._scopes.holding(offset) if "name" in scope.captures]
        classes = [scope for scope in named if "class" in scope.captures]
        return text_of((classes or named)[0].captures["name"][0]) if named else None


def _gather_scopes(matches: list[Captures]) -> list[_Scope]:
    found: dict[tuple[int, int], Captures] = defaultdict(lambda: defaultdict(list))
    for match in matches:
        if nodes := match.get("function") or match.get("class"):
            for name, captured in match.items():
                found[nodes[0].byte_range][name] += captured
    return sorted((_Scope(start, end, dict(match)) for (start, end), match in found.items()), key=outermost_first)


def _read_value(node: Node) -> str:
    """Return a value's chain. `wrap(function)` counts as the function, since that is what calling it runs."""
    if node.type == "call_expression" and node.child(0).type == "identifier":
        for argument in _argument_nodes(node):
            if argument.type in ("arrow_function", "function_expression"):
                return str(argument.start_byte)
    if node.type.endswith("declaration"):
        return str(node.start_byte)
    return read_chain(node)


def _argument_nodes(call: Node) -> Iterator[Node]:
    holder = call.child_by_field_name("arguments")
    if holder and holder.named_child_count == 1:
        yield holder.named_child(0)


def _read_import(grammar: Grammar, match: Captures) -> Import:
    texts = {capture: text_of(nodes[0]).strip("\"'`") for capture, nodes in match.items()}
    module, name, local = texts["module"].replace('"', ""), texts.get("imported"), texts.get("local")
    if "qualified" in match:  # the last part is the name
        module = ".".join(filter(None, [texts.get("prefix"), module])).replace("\\", ".").strip(".")
        if "wildcard" not in match:
            module, _, name = module.rpartition(".")
    if "wildcard" in match or local == ".":
        return Import(module, None, "*")
    if "default" in match:
        return Import(module, "default", texts["default"])
    if grammar == "go":
        local = local or _GO_VERSION.sub("", module).rpartition("/")[2].removeprefix("go-")
    return Import(module, name, local or name)
