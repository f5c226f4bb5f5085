"""One file's names, indexed by the scope that holds them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from thespider.agent.code_map.chains import UNKNOWN
from thespider.agent.code_map.grammars import family_of
from thespider.agent.code_map.records import FILE_SCOPE, Binding, Call, Class, FileMap, Function, Import
from thespider.agent.code_map.spans import Spans

# A scope, and the variable in it whose properties are meant: "" for the scope's own names.
Holder = tuple[int, str]

_MAX_BINDINGS = 12  # of one name


def import_chain(imported: Import) -> str:
    return f'"{imported.module}".{imported.name}' if imported.name else f'"{imported.module}"'


class FileScopes:
    def __init__(self, path: str, file: FileMap) -> None:
        self.path = path
        self.file = file
        self.family = family_of(path)
        # A Go package is its folder.
        self.namespace = "/" + path.rpartition("/")[0] if self.family == "go" else file.namespace
        self.definitions: dict[int, Function | Class] = {each.start: each for each in file.functions}
        self.definitions.update((each.start, each) for each in file.classes)

    @cached_property
    def spans(self) -> Spans[Function | Class]:
        return Spans(list(self.definitions.values()))

    @cached_property
    def calls(self) -> Spans[Call]:
        return Spans(self.file.calls)

    @cached_property
    def wildcards(self) -> list[str]:
        return [import_chain(each) for each in self.file.imports if each.local_name == "*"]

    @cached_property
    def names(self) -> dict[Holder, dict[str, list[Binding]]]:
        names: dict[Holder, dict[str, list[Binding]]] = defaultdict(dict)

        def add(holder: Holder, name: str, binding: Binding) -> None:
            bindings = names[holder].setdefault(name, [])
            if len(bindings) < _MAX_BINDINGS:
                bindings.append(binding)

        for each in self.file.imports:
            if each.local_name:
                add((FILE_SCOPE, ""), each.local_name, Binding(FILE_SCOPE, each.local_name, import_chain(each)))
        assignments = []
        for binding in self.file.bindings:
            if binding.is_declaration and "." not in binding.name:
                add((binding.scope, ""), binding.name, binding)
            else:
                assignments.append(binding)
        for binding in assignments:
            root, *properties = binding.name.replace("module.exports", "exports").split(".")
            scope = next((each for each in self.outward(binding.scope) if root in names.get((each, ""), ())), None)
            if scope is None:
                scope = FILE_SCOPE
            elif properties and any(each.value == "this" for each in names[scope, ""][root]):
                root = "this"
            if root == "this" and properties:
                scope = self.this_scope(binding.scope if scope == FILE_SCOPE else scope)
                root, *properties = properties
            if properties:
                names[scope, ""].setdefault(root, [])
                add((scope, root), properties[-1], binding)
            elif binding.value != UNKNOWN:
                add((scope, ""), root, binding)
        return dict(names)

    def scope_at(self, offset: int) -> int:
        return next((each.start for each in self.spans.holding(offset)), FILE_SCOPE)

    def enclosing(self, scope: int) -> Iterator[Function | Class]:
        """Yield a scope's definition and those around it."""
        while definition := self.definitions.get(scope):
            yield definition
            if definition.scope >= scope:  # only in a broken tree
                return
            scope = definition.scope

    def outward(self, scope: int) -> Iterator[int]:
        """Yield the scopes whose variables are seen from this one. Those of a class need `this`."""
        for definition in self.enclosing(scope):
            if isinstance(definition, Function) or (definition.start == scope and self.family == "python"):
                yield definition.start
        yield FILE_SCOPE

    def this_scope(self, scope: int) -> int:
        """Return the class that `this` means, or else the outermost function, which may be a constructor."""
        outermost = FILE_SCOPE
        for definition in self.enclosing(scope):
            if isinstance(definition, Class):
                if outermost != FILE_SCOPE or not definition.is_literal:
                    return definition.start
            elif definition.kind != "lambda" or self.family != "javascript":
                outermost = definition.start
                if self.family == "javascript" and (definition.name or "")[:1].isupper():
                    break
        return outermost

    def qualified_name(self, scope: int) -> str:
        """Return the namespace with the names of the classes around a scope."""
        names = [each.name or UNKNOWN for each in self.enclosing(scope) if isinstance(each, Class)]
        return ".".join(filter(None, [self.namespace, *reversed(names)]))
