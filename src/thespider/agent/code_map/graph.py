"""The map of a whole tree, and the links between its files."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.code_map.chains import CALL, UNKNOWN, split_chain
from thespider.agent.code_map.dispatch import CONSTRUCTORS, Dispatcher
from thespider.agent.code_map.grammars import family_of, grammar_of
from thespider.agent.code_map.modules import read_go_module
from thespider.agent.code_map.project import NAMESPACED, Project
from thespider.agent.code_map.reading import read_file
from thespider.agent.code_map.records import FILE_SCOPE, Call, CallSite, FileMap, Function, FunctionRef
from thespider.agent.code_map.scopes import import_chain
from thespider.agent.code_map.signatures import parameter_index

__all__ = ["CodeMap", "parameter_index", "read_file"]

_MAX_RENAMES = 4


@cache
def _source_digest() -> str:
    folder = Path(__file__).parent
    return digest_files([*folder.rglob("*.py"), *folder.rglob("*.scm")])


class CodeMap:
    """Links are worked out when they are asked for."""

    def __init__(
        self,
        files: dict[str, FileMap],
        go_modules: Mapping[str, str] | None = None,
        paths: Sequence[str] = (),
        read: Callable[[str], bytes] = lambda _: b"",
    ) -> None:
        self.files = files
        self.paths = paths  # with those of the files that have no grammar
        self.read = read
        self._project = Project(files, go_modules or {})
        self.modules = self._project.modules
        self._dispatcher = Dispatcher(self._project)
        self._callers: dict[tuple[str, int], list[CallSite]] = defaultdict(list)
        self._linked_names: set[str] = set()

    @classmethod
    def build(cls, blobs: Mapping[str, str], read: Callable[[str], bytes]) -> "CodeMap":
        """Map the files that have a grammar. `blobs` gives each path's blob hash, and should include `go.mod` files."""
        keys = {path: f"{blobs[path]}:{grammar_of(path)}:{_source_digest()}" for path in blobs if grammar_of(path)}
        store = BlobCache("code_map", FileMap)
        known = store.read(set(keys.values()))
        new = {}
        for path, key in keys.items():
            if key not in known:
                known[key] = new[key] = read_file(path, read(path))
        store.write(new)
        go_modules = {}
        for path in blobs:
            if posixpath.basename(path) == "go.mod" and (module := read_go_module(read(path))):
                go_modules[module] = posixpath.dirname(path)
        return cls({path: known[keys[path]] for path in sorted(keys)}, go_modules, sorted(blobs), read)

    def function_at(self, path: str, offset: int) -> FunctionRef | None:
        """Return the innermost function that holds an offset."""
        if path in self.files:
            for definition in self._project.scopes(path).spans.holding(offset):
                if isinstance(definition, Function):
                    return FunctionRef(path, definition)
        return None

    def calls_at(self, path: str, offset: int) -> list[CallSite]:
        """Return the calls that hold an offset, innermost first."""
        if path not in self.files:
            return []
        return [CallSite(path, call) for call in self._project.scopes(path).calls.holding(offset)]

    def callees(self, site: CallSite) -> list[FunctionRef]:
        return self._dispatcher.callees(site.path, site.call)

    def callers(self, ref: FunctionRef) -> list[CallSite]:
        for name in self._names_of(ref) - self._linked_names:
            self._linked_names.add(name)
            for path, call in self._calls_by_name.get(name, []):
                for callee in self._dispatcher.callees(path, call):
                    self._callers[callee.path, callee.function.start].append(CallSite(path, call))
        sites = self._callers.get((ref.path, ref.function.start), [])
        return sorted(sites, key=lambda site: (site.path, site.call.start, site.call.end))

    def resolve(self, path: str, offset: int, dotted_name: str) -> list[FunctionRef]:
        """Return the functions that a name means at an offset, such as `views.index` or `Admin::Users.show`."""
        if path not in self.files or not dotted_name:
            return []
        chain = dotted_name.replace("$this", "this")
        if not chain.startswith('"'):
            for separator in ("::", "->", "\\"):
                chain = chain.replace(separator, ".")
        *receiver, name = split_chain(chain.strip("."))
        scope = self._project.scopes(path).scope_at(offset)
        return self._dispatcher.functions(path, scope, ".".join(receiver).replace(f".{CALL}", CALL) or None, name)

    def resolve_import(self, path: str, local_name: str) -> str | None:
        """Return the file that an imported name comes from, past any files that only pass it on."""
        found = None
        name: str | None = local_name
        for _ in range(_MAX_RENAMES):
            if name is None or (source := self._import_source(found or path, name)) is None:
                break
            found, name = source
        return found

    def _import_source(self, path: str, name: str) -> tuple[str, str | None] | None:
        """Return the file that a name is imported from, and its name there."""
        if path not in self.files:
            return None
        scopes = self._project.scopes(path)
        chains = [import_chain(each) for each in scopes.file.imports if each.local_name == name]
        chains += [each.value for each in scopes.file.bindings if each.name == name and each.value.startswith('"')]
        if not chains and name not in scopes.names.get((FILE_SCOPE, ""), ()):
            chains = [f"{wildcard}.{name}" for wildcard in scopes.wildcards]
        evaluate = self._dispatcher.resolver.evaluate
        for chain in chains:
            module, *steps = split_chain(chain)
            for value in evaluate(path, FILE_SCOPE, chain):
                if value.path and value.kind == ("class" if scopes.family in NAMESPACED else "module"):
                    return value.path, None
            for value in evaluate(path, FILE_SCOPE, module):
                is_named = any(each.local_name == name for each in scopes.file.imports) or not scopes.wildcards
                if value.kind == "module" and value.path and (is_named or evaluate(path, FILE_SCOPE, chain)):
                    return value.path, steps[0] if steps else None
        return None

    @cached_property
    def _calls_by_name(self) -> dict[str, list[tuple[str, Call]]]:
        found = defaultdict(list)
        for path, file in self.files.items():
            for call in file.calls:
                name = call.name
                if name.startswith('"'):  # `require("./x")(...)`
                    name = self._project.modules.find_script(path, name[1:-1]) or name
                elif name.isdecimal():  # a function that is called where it is written
                    name = f"{path}:{name}"
                found[name].append((path, call))
        return found

    @cached_property
    def _renames(self) -> dict[str, set[str]]:
        """By a name, the other names that its value gets. A module's default export is named by the module's path."""
        renames = defaultdict(set)
        for path, file in self.files.items():
            pairs = [(each.local_name, import_chain(each)) for each in file.imports if each.local_name]
            pairs += [(each.name, each.value) for each in file.bindings if each.value != UNKNOWN]
            is_script = family_of(path) == "javascript"
            for name, value in pairs:
                value = value.removesuffix(".bind()")
                if name == "return":
                    continue
                module = value.removesuffix(".default")
                if is_script and module.endswith('"'):
                    value = self._project.modules.find_script(path, module[1:-1]) or UNKNOWN
                else:
                    value = f"{path}:{value}" if value.isdecimal() else value.rpartition(".")[2]
                name = name.rpartition(".")[2]
                renames[value].add(path if is_script and name in ("exports", "default") else name)
        return renames

    def _names_of(self, ref: FunctionRef) -> set[str]:
        """Return the names by which a function may be called."""
        function, family = ref.function, family_of(ref.path)
        names = {function.name or UNKNOWN, f"{ref.path}:{function.start}"}
        if function.name in (CONSTRUCTORS.get(family or ""), function.owner) and function.owner:
            heirs = [function.owner]
            for _ in range(_MAX_RENAMES):
                names.update(heirs)
                subclasses = [each for heir in heirs for _, each in self._project.subclasses.get((family, heir), [])]
                heirs = list({each.name for each in subclasses if each.name} - names)
            names |= {"super", "this", "new", "cls", "self", "static", f"{ref.path}:{function.scope}"}
        if function.name in ("__call__", "__invoke"):
            names |= {CALL, f"{function.owner}{CALL}"}
        if family == "ruby":
            names.add("super")
        added = names
        for _ in range(_MAX_RENAMES):
            added = {other for name in added for other in self._renames.get(name, ())} - names
            names = names | added
        if family == "python":
            names |= {"delay", "apply_async"}
        return names
