"""Works out what a chain of names may stand for. It takes no notice of the order of statements."""

import posixpath
from collections.abc import Callable, Hashable, Iterable
from itertools import chain as concatenate
from typing import Literal

import msgspec

from thespider.agent.code_map.chains import CALL, LITERAL, UNKNOWN, split_chain
from thespider.agent.code_map.grammars import Grammar
from thespider.agent.code_map.project import NAMESPACED, Project, plain_name
from thespider.agent.code_map.records import FILE_SCOPE, Binding, Class, Function
from thespider.agent.code_map.scopes import FileScopes


class Value(msgspec.Struct, frozen=True, gc=False):
    """What a name stands for. A "variable" has the properties that were assigned through its name."""

    kind: Literal["function", "class", "instance", "variable", "module", "namespace", "external"]
    path: str = ""  # for a namespace, any file of its language
    scope: int = FILE_SCOPE
    name: str = ""  # of a variable or a namespace, or a Python module's stem


Values = tuple[Value, ...]  # empty if nothing is known

EXTERNAL = Value("external")  # from a library or the language

_MAX_VALUES = 12
_MAX_DEPTH = 24
_MAX_WILDCARDS = 200
_IMPLICIT_THIS = ("java", "csharp", "ruby")
TYPED = ("java", "csharp", "go")


def merge(groups: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(concatenate.from_iterable(groups)))[:_MAX_VALUES]


def _own(values: Values) -> Values:
    return tuple(value for value in values if value != EXTERNAL)


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[Hashable, Values] = {}
        self._depth = 0

    def _once(self, key: Hashable, compute: Callable[[], Values]) -> Values:
        """Remember an answer. A question that leads back to itself, or too deep, has none."""
        if key in self._known:
            return self._known[key]
        if self._depth >= _MAX_DEPTH:
            return ()
        self._known[key] = ()
        self._depth += 1
        self._known[key] = compute()
        self._depth -= 1
        return self._known[key]

    def definition(self, value: Value) -> Function | Class | None:
        is_defined = value.kind in ("function", "class", "instance")
        return self._project.scopes(value.path).definitions.get(value.scope) if is_defined else None

    def evaluate(self, path: str, scope: int, chain: str) -> Values:
        file = self._project.scopes(path)
        root, *steps = split_chain(chain.replace("module.exports", "exports"))
        values = self._root(file, scope, root)
        previous = root
        for step in steps:
            if step == CALL:
                # A library's class makes one of its own, but its function may return anything.
                is_opaque = file.family in TYPED or previous[:1].isupper() or previous == LITERAL
                values = merge(self.result(value) for value in (values if is_opaque else _own(values)))
            else:
                values = merge(self.member(value, step) for value in values)
            previous = step
        return values

    def _root(self, file: FileScopes, scope: int, root: str) -> Values:
        if root == UNKNOWN:
            return ()
        if root == LITERAL:
            return (EXTERNAL,)
        if root.isdecimal():
            definition = file.definitions.get(int(root))
            kind: Literal["function", "class"] = "function" if isinstance(definition, Function) else "class"
            return (Value(kind, file.path, int(root)),) if definition else ()
        if root.startswith('"'):
            return self._once((file.path, root), lambda: self._module(file, root[1:-1]))
        if root == "this" or (file.family == "php" and root in ("self", "static")):
            return self._this(file, scope)
        if root == "super":
            return self.bases(Value("class", file.path, file.this_scope(scope))) or (EXTERNAL,)
        return self._once((file.path, scope, root), lambda: self._look_up(file, scope, root))

    def _this(self, file: FileScopes, scope: int) -> Values:
        start = file.this_scope(scope)
        definition = file.definitions.get(start)
        this = (Value("instance", file.path, start),)
        if isinstance(definition, Function) and file.family == "javascript":
            # `Name.prototype.method = function`, or a constructor function
            named = self.evaluate(file.path, definition.scope, definition.owner or definition.name or UNKNOWN)
            return merge([this, *(self.result(each) for each in named)])
        if definition and file.family in ("ruby", "csharp"):  # a class may be written in several parts
            return merge([this, *(self.result(each) for each in self._qualified(file, file.qualified_name(start)))])
        return this if definition else ()

    def _look_up(self, file: FileScopes, scope: int, name: str) -> Values:
        for outer in file.outward(scope):
            if outer == FILE_SCOPE and file.family in _IMPLICIT_THIS:
                for definition in file.enclosing(scope):
                    if isinstance(definition, Class):
                        members = merge(self.member(each, name) for each in self._this(file, definition.start))
                        if _own(members) or name in file.names.get((definition.start, ""), ()):
                            return members
            if name in file.names.get((outer, ""), ()):
                values = self._held(file, outer, "", name)
                is_reopened = outer == FILE_SCOPE and file.family in ("ruby", "csharp", "go")
                return merge([values, self._in_namespaces(file, scope, name)]) if is_reopened else values
        if file.family in NAMESPACED and (values := self._in_namespaces(file, scope, name)):
            return values
        if values := self._in_wildcards(file, name):
            return values
        if file.family in ("csharp", "php"):  # global usings, and aliases that a framework sets up
            classes = self._project.classes.get((file.family, plain_name(name)), [])
            if len(classes) == 1 and classes[0][1].name == name:
                return (Value("class", classes[0][0], classes[0][1].start),)
        return (EXTERNAL,) if name[:1].isupper() or file.family in ("go", "python") else ()

    def _held(self, file: FileScopes, scope: int, variable: str, name: str) -> Values:
        """Return the values of a name that a scope has, or of a property of one of its variables."""

        def compute() -> Values:
            bindings = file.names.get((scope, variable), {}).get(name, [])
            has_properties = not variable and (scope, name) in file.names
            properties = (Value("variable", file.path, scope, name),) if has_properties else ()
            return merge([properties, *(self._bound(file.path, binding) for binding in bindings)])

        return self._once((file.path, scope, variable, name), compute)

    def _bound(self, path: str, binding: Binding) -> Values:
        return self.evaluate(path, binding.scope, binding.value)

    def _in_namespaces(self, file: FileScopes, scope: int, name: str) -> Values:
        prefixes = [file.namespace, ""]
        if file.family in ("ruby", "csharp"):
            parts = file.qualified_name(scope).split(".")
            prefixes = [".".join(parts[:count]) for count in range(len(parts), -1, -1)]
        for prefix in prefixes:
            if values := self._qualified(file, f"{prefix}.{name}".lstrip(".")):
                return values
        return ()

    def _in_wildcards(self, file: FileScopes, name: str) -> Values:
        for wildcard in file.wildcards[:_MAX_WILDCARDS]:
            if values := _own(self.evaluate(file.path, FILE_SCOPE, f"{wildcard}.{name}")):
                return values
        return ()

    def _qualified(self, file: FileScopes, name: str) -> Values:
        def compute() -> Values:
            found = self._project.qualified.get((file.family, name), [])
            if file.family in ("php", "java") and len(found) > 1:
                found = _nearest(file, found[:200])
            values = merge(self._bound(path, binding) for path, binding in found[:_MAX_VALUES])
            is_namespace = (file.family, name) in self._project.namespaces
            return values or ((Value("namespace", file.path, name=name),) if is_namespace else ())

        return self._once((file.path, "qualified", name), compute)

    def _module(self, file: FileScopes, module: str) -> Values:
        modules = self._project.modules
        if file.family == "python":
            stem = modules.find_python(file.path, module)
            return (EXTERNAL,) if stem is None else (self._python_module(stem),)
        if file.family == "javascript":
            path = modules.find_script(file.path, module)
            if path is None:
                return () if module.startswith(".") else (EXTERNAL,)
            return merge([(Value("module", path),), self._held(self._project.scopes(path), FILE_SCOPE, "", "exports")])
        if file.family == "go":
            folder = modules.find_go(module)
            return (EXTERNAL,) if folder is None else (Value("namespace", file.path, name=f"/{folder}"),)
        if not module:
            return (Value("namespace", file.path),)
        return self._qualified(file, module) or (EXTERNAL,)

    def _python_module(self, stem: str) -> Value:
        return Value("module", self._project.modules.python_files[stem] or "", name=stem or ".")

    def member(self, value: Value, name: str) -> Values:
        if value == EXTERNAL:
            return (EXTERNAL,)
        return self._once((value, name), lambda: self._member(value, name))

    def _member(self, value: Value, name: str) -> Values:
        if value.kind == "module":
            return self._module_member(value, name)
        file = self._project.scopes(value.path)
        if value.kind == "namespace":
            return self._qualified(file, f"{value.name}.{name}".lstrip(".")) or (EXTERNAL,)
        if name == "prototype" or (name == "new" and file.family == "ruby" and value.kind == "class"):
            return (value,)
        if value.kind == "variable":
            return self._held(file, value.scope, value.name, name)
        if value.kind == "function":
            if name in ("bind", "delay", "apply_async"):
                return (value,) if name != "bind" else (Value("variable", value.path, value.scope, CALL),)
            is_called = file.family in ("ruby", "python")  # without brackets, or as a property
            return merge(self.member(each, name) for each in self.result(value)) if is_called else ()
        if name in file.names.get((value.scope, ""), ()):
            return self._held(file, value.scope, "", name)
        if file.family in NAMESPACED and (found := self._qualified(file, f"{file.qualified_name(value.scope)}.{name}")):
            return found
        return next(filter(None, (_own(self.member(base, name)) for base in self.bases(value))), ())

    def _module_member(self, module: Value, name: str) -> Values:
        values: Values = ()
        if module.path:
            file = self._project.scopes(module.path)
            if name == "default" and name not in file.names.get((FILE_SCOPE, ""), ()):
                return merge([(module,), self._held(file, FILE_SCOPE, "", "exports")])
            if "exports" not in file.names.get((FILE_SCOPE, ""), ()) or file.family == "python":
                values = self._held(file, FILE_SCOPE, "", name) or self._in_wildcards(file, name)
        stem = posixpath.normpath(f"{module.name}/{name}")
        if module.name and not values and stem in self._project.modules.python_files:
            return (self._python_module(stem),)
        return values

    def result(self, value: Value) -> Values:
        """Return what calling a value gives."""
        if value.kind == "class":
            return (Value("instance", value.path, value.scope),)
        if value.kind == "variable" and value.name == CALL:  # `function.bind`
            return (Value("function", value.path, value.scope),)
        if value.kind != "function":
            return (value,) if value.kind != "module" else ()
        file = self._project.scopes(value.path)
        returned = self._held(file, value.scope, "", "return")
        is_constructor = file.family == "javascript" and (file.definitions[value.scope].name or "")[:1].isupper()
        return merge([(Value("instance", value.path, value.scope),), returned]) if is_constructor else returned

    def bases(self, value: Value) -> Values:
        definition = self.definition(value)
        if not isinstance(definition, Class):
            return ()

        def compute() -> Values:
            return merge(self.evaluate(value.path, definition.scope, base) for base in definition.bases)

        return self._once((value.path, value.scope), compute)

    def family(self, value: Value) -> Grammar | None:
        return self._project.scopes(value.path).family if value.path else None


def _nearest(file: FileScopes, found: list[tuple[str, Binding]]) -> list[tuple[str, Binding]]:
    """Choose among definitions of one name: those in a file that is included, or else those in the closest folder."""
    included = tuple("/" + each.module.lstrip("./") for each in file.file.imports[:50] if each.local_name is None)

    def closeness(path: str) -> tuple[bool, int]:
        return f"/{path}".endswith(included), len(posixpath.commonprefix([path.split("/"), file.path.split("/")]))

    best = max(closeness(path) for path, _ in found)
    return [(path, binding) for path, binding in found if closeness(path) == best]
