"""Chooses the functions that a call may run."""

from thespider.agent.code_map.chains import CALL, split_chain
from thespider.agent.code_map.grammars import family_of
from thespider.agent.code_map.project import Project, plain_name
from thespider.agent.code_map.records import Call, Class, Function, FunctionRef
from thespider.agent.code_map.resolver import EXTERNAL, TYPED, Resolver, Value, Values, merge

CONSTRUCTORS = {"python": "__init__", "javascript": "constructor", "php": "__construct", "ruby": "initialize"}

_MAX_IMPLEMENTATIONS = 5
_MAX_SUBCLASSES = 60
# Libraries have methods of these names, so such a name alone does not say whose method is called.
_COMMON = """
    add addall all any append apply assign bind build call cancel catch check clear clone close commit compare compile
    concat connect contains copy count create cursor debug decode delete deleteone destroy dispatch dispose dump dumps
    each emit empty encode end endswith entries equals error escape eval evaluate every exec execute executemany
    executequery exists extend fetch fetchall fetchone fill filter find findall findby findbyid findone first flush
    foreach format get getall getattribute getid getitem getmessage getname getstring getvalue group handle has hash
    hashcode head include includes index indexof info init insert insertone invoke isempty items join json keys last
    len length limit list listen load loads lock log login logout lower map match merge name new next off on once open
    order parse patch pipe pop post prepare print process push put query raw read readline redirect reduce register
    reject reload remove render replace request reset resolve reverse rollback run save scan search select send
    serialize set setattribute setheader setitem setvalue shift sign size slice some sort split start startswith status
    stop string strip sub submit subscribe substring sum test text then tojson tolist tos tostring trim type update
    updateone upper use validate value values verify wait warn where write
"""
_COMMON_NAMES = frozenset(_COMMON.split())


class Dispatcher:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.resolver = Resolver(project)
        self._implemented: dict[tuple[str, int, str], list[FunctionRef]] = {}
        self._guessed: dict[tuple[str | None, str, str], list[FunctionRef]] = {}

    def callees(self, path: str, call: Call) -> list[FunctionRef]:
        found = self.functions(path, call.scope, call.receiver, call.name)
        if not found or family_of(path) not in ("java", "csharp"):
            return found
        exact = [ref for ref in found if _count_spare_parameters(call, ref.function) == 0]
        if exact or found[0].function.kind != "extension":
            return exact or found
        # A library may have the same method with other parameters.
        is_common = plain_name(call.name) in _COMMON_NAMES
        return [ref for ref in found if _count_spare_parameters(call, ref.function) > 0 and not is_common]

    def functions(self, path: str, scope: int, receiver: str | None, name: str) -> list[FunctionRef]:
        """Return the functions that calling `receiver.name` may run."""
        family = family_of(path)
        if receiver is None and name in ("super", "this") and family in ("python", "ruby"):
            enclosing = self._project.scopes(path).enclosing(scope)
            method = next((each for each in enclosing if isinstance(each, Function) and each.kind != "lambda"), None)
            if family == "python" or method is None or method.name is None:
                return []
            receiver, name = "super", method.name
        if name == CALL:
            return self._run(self.resolver.evaluate(path, scope, f"{receiver}{CALL}"))
        if receiver is None:
            values = self.resolver.evaluate(path, scope, name)
            if name in ("this", "self", "static"):
                values = tuple(Value("class", each.path, each.scope) for each in values if each.kind == "instance")
            found = self._run(values)
            if family in ("java", "csharp", "ruby") and any(each.kind == "function" for each in values):
                found += self._overrides(self.resolver.evaluate(path, scope, "this"), name)
            return list(dict.fromkeys(found))
        holders = self.resolver.evaluate(path, scope, receiver)
        found = self._run(merge(self.resolver.member(holder, name) for holder in holders))
        if not receiver.startswith("super"):
            found += self._overrides(holders, name)
        if not found and family == "csharp":
            found = self._project.extensions.get(name, [])[:_MAX_IMPLEMENTATIONS]
        if not found and all(holder.kind in ("variable", "function") for holder in holders):
            found = self._guess(path, receiver, name)
        elif not found and holders == (EXTERNAL,) and family not in TYPED and _is_compound(name):
            # A library's field may hold one of the project's objects: `owner = ForeignKey(User)`.
            is_field = EXTERNAL not in self.resolver.evaluate(path, scope, split_chain(receiver)[0])
            guessed = self._guess(path, receiver, name)
            found = [ref for ref in guessed if is_field or (ref.function.owner or "").lower() == receiver]
        return list(dict.fromkeys(found))

    def _run(self, values: Values) -> list[FunctionRef]:
        found = []
        for value in merge(self._callable(value) for value in values):
            function = self.resolver.definition(value)
            if value.kind == "function" and isinstance(function, Function) and function.kind != "abstract":
                found.append(FunctionRef(value.path, function))
        return found

    def _callable(self, value: Value) -> Values:
        definition = self.resolver.definition(value)
        if not isinstance(definition, Class):
            return (value,)
        family = self.resolver.family(value)
        if value.kind == "instance":
            return self.resolver.member(value, "__invoke" if family == "php" else "__call__")
        if family in ("java", "csharp"):
            names = self._project.scopes(value.path).names.get((value.scope, ""), {})
            bindings = names.get(definition.name or "", [])
            return merge(self.resolver.evaluate(value.path, value.scope, each.value) for each in bindings)
        return self.resolver.member(value, CONSTRUCTORS.get(family or "", ""))

    def _overrides(self, holders: Values, name: str) -> list[FunctionRef]:
        """Return the methods that stand in for those of a class or an interface, if they are few."""
        found = []
        for holder in holders:
            definition = self.resolver.definition(holder)
            if holder.kind != "instance" or not isinstance(definition, Class):
                continue
            key = (holder.path, holder.scope, name)
            if key not in self._implemented:
                if self.resolver.family(holder) == "go":
                    methods = self._go_implementations(holder, name)
                else:
                    methods = self._run(merge(self.resolver.member(each, name) for each in self._subclasses(holder)))
                methods = [ref for ref in methods if not _is_test(ref.path)] or methods
                self._implemented[key] = methods if len(methods) <= _MAX_IMPLEMENTATIONS else []
            found += self._implemented[key]
        return found

    def _subclasses(self, base: Value) -> list[Value]:
        found = [Value("class", base.path, base.scope)]
        for parent in found:
            definition = self.resolver.definition(parent)
            name = (definition.name or "" if definition else "").rpartition(".")[2]
            candidates = self._project.subclasses.get((self.resolver.family(base), name), [])
            if len(found) + len(candidates) > _MAX_SUBCLASSES:
                return []
            for path, candidate in candidates:
                child = Value("class", path, candidate.start)
                if child not in found and parent in self.resolver.bases(child):
                    found.append(child)
        return found[1:]

    def _go_implementations(self, interface: Value, name: str) -> list[FunctionRef]:
        """Return the method of each type that has all the methods of an interface."""
        declared = [self.resolver.definition(each) for each in self.resolver.member(interface, name)]
        if not declared or not isinstance(declared[0], Function) or declared[0].kind != "abstract":
            return []
        required = list(self._project.scopes(interface.path).names.get((interface.scope, ""), {}))[:_MAX_SUBCLASSES]
        found = []
        for ref in self._project.methods.get(("go", name), [])[:_MAX_SUBCLASSES]:
            if len(ref.function.parameters) == len(declared[0].parameters):
                owners = self.resolver.evaluate(ref.path, ref.function.scope, ref.function.owner or "")
                if any(all(self.resolver.member(owner, each) for each in required) for owner in owners):
                    found.append(ref)
        return found

    def _guess(self, path: str, receiver: str, name: str) -> list[FunctionRef]:
        """Find the method of an unknown receiver: in the class that it is named after, or the only one with it."""
        family = family_of(path)
        variable = plain_name(receiver.removesuffix(CALL).rpartition(".")[2])
        key = (family, variable, name)
        if key not in self._guessed:
            methods = self._project.methods.get((family, name), [])
            methods = [ref for ref in methods[:_MAX_SUBCLASSES] if not _is_test(ref.path)]
            named = [ref for ref in methods if plain_name(ref.function.owner or "") == variable]
            # In Ruby every attribute is a method, so one word says little.
            is_telling = _is_compound(name) if family == "ruby" else not name.startswith("__")
            if not named and is_telling and plain_name(name) not in _COMMON_NAMES:
                named = methods
            is_one_class = len({(ref.path, ref.function.owner) for ref in named}) == 1
            self._guessed[key] = named if is_one_class else []
        return self._guessed[key]


def _count_spare_parameters(call: Call, function: Function) -> int:
    takes_receiver = function.kind == "extension" and call.receiver != function.owner
    return len(function.parameters) - len(call.arguments) - takes_receiver


def _is_compound(name: str) -> bool:
    return "_" in name.strip("_") or not name[1:].islower()


def _is_test(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if not {"test", "tests", "__tests__", "spec", "mocks", "__mocks__"}.isdisjoint(folders):
        return True
    return name.startswith(("test_", "mock_")) or any(mark in name for mark in ("_test.", ".test.", ".spec.", "_spec."))
