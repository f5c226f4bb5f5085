"""Indexes over every file of the map. Each is built when it is first used."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from thespider.agent.code_map.grammars import Grammar, family_of
from thespider.agent.code_map.modules import Modules
from thespider.agent.code_map.records import FILE_SCOPE, Binding, Class, FileMap, FunctionRef
from thespider.agent.code_map.scopes import FileScopes

Name = tuple[Grammar | None, str]  # a language's family, and a name in it

# In the other languages a name is found through the file that holds it.
NAMESPACED = ("go", "java", "php", "ruby", "csharp")


def plain_name(name: str) -> str:
    """Fold `$user_service`, `_userService` and `UserService` into one."""
    return name.replace("_", "").lstrip("$").lower()


class Project:
    def __init__(self, files: Mapping[str, FileMap], go_modules: Mapping[str, str]) -> None:
        self.files = files
        self.modules = Modules(files, go_modules)
        self._scopes: dict[str, FileScopes] = {}

    def scopes(self, path: str) -> FileScopes:
        if path not in self._scopes:
            self._scopes[path] = FileScopes(path, self.files[path])
        return self._scopes[path]

    @cached_property
    def qualified(self) -> dict[Name, list[tuple[str, Binding]]]:
        """Classes and top-level names, by their qualified names."""
        found: dict[Name, list[tuple[str, Binding]]] = defaultdict(list)
        for path, file in self.files.items():
            family = family_of(path)
            if family not in NAMESPACED:
                continue
            scopes = self.scopes(path)
            for each in file.classes:
                if each.scope != FILE_SCOPE:
                    binding = Binding(each.scope, each.name or "", str(each.start))
                    found[family, scopes.qualified_name(each.start)].append((path, binding))
            for binding in file.bindings:
                if binding.scope == FILE_SCOPE and (family in ("go", "php") or binding.value.isdecimal()):
                    found[family, f"{scopes.namespace}.{binding.name}".lstrip(".")].append((path, binding))
        return found

    @cached_property
    def namespaces(self) -> set[Name]:
        found: set[Name] = set()
        for family, name in self.qualified:
            while (name := name.rpartition(".")[0]) and (family, name) not in found:
                found.add((family, name))
        return found

    @cached_property
    def classes(self) -> dict[Name, list[tuple[str, Class]]]:
        """By their plain names."""
        found = defaultdict(list)
        for path, file in self.files.items():
            family = family_of(path)
            for each in file.classes:
                if each.name:
                    found[family, plain_name(each.name.rpartition(".")[2])].append((path, each))
        return found

    @cached_property
    def subclasses(self) -> dict[Name, list[tuple[str, Class]]]:
        """By the last name of each of their bases."""
        found = defaultdict(list)
        for path, file in self.files.items():
            family = family_of(path)
            for each in file.classes:
                for base in each.bases:
                    found[family, base.rpartition(".")[2]].append((path, each))
        return found

    @cached_property
    def methods(self) -> dict[Name, list[FunctionRef]]:
        """Those that have a body, by name."""
        found = defaultdict(list)
        for path, file in self.files.items():
            family = family_of(path)
            for function in file.functions:
                if function.name and function.owner and function.kind != "abstract":
                    found[family, function.name].append(FunctionRef(path, function))
        return found

    @cached_property
    def extensions(self) -> dict[str, list[FunctionRef]]:
        """C#'s extension methods, by name."""
        found = defaultdict(list)
        for path, file in self.files.items():
            for function in file.functions:
                if function.kind == "extension":
                    found[function.name or ""].append(FunctionRef(path, function))
        return found
