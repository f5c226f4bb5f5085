"""The declarations of all files, linked so that a name leads to what it stands for."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from thespider.agent.code_map.declarations.records import Scope
from thespider.agent.code_map.grammars import normalize
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import FunctionRef, Import
from thespider.agent.code_map.routes.syntax import (
    SELF,
    Block,
    Expression,
    Parameter,
    Target,
    count_shared_folders,
    text_of,
)

T = TypeVar("T")

_MAX_NESTING = 40
_MAX_NAMESAKES = 32
_MAX_REBINDINGS = 200


class Program:
    def __init__(self, code_map: CodeMap) -> None:
        self.code_map = code_map
        self.files: dict[str, Block] = {}
        self.blocks: dict[str, list[Block]] = defaultdict(list)  # by language
        self._classes: dict[tuple[str, str], list[Block]] = defaultdict(list)
        self._packages: dict[str, dict[str, list[Target]]] = defaultdict(dict)  # Go's names, by folder
        self._known: dict[Hashable, Any] = {}
        self._nesting = 0
        for path in sorted(code_map.files):
            self._add_file(path, code_map.files[path].declarations.scopes)

    def _add_file(self, path: str, scopes: list[Scope]) -> None:
        blocks: list[Block] = []
        for scope in scopes:
            block = Block(self, path, scope, blocks[scope.parent] if blocks else None, blocks)
            blocks.append(block)
            self.blocks[block.language].append(block)
            if block.parent:
                block.parent.children.append(block)
            if scope.kind == "class":
                self._classes[block.language, scope.name.rpartition(":")[2]].append(block)
        if blocks:
            self.files[path] = blocks[0]
        if blocks and blocks[0].language == "go":
            self._packages[posixpath.dirname(path)].update(blocks[0].names)

    def once(self, key: Hashable, compute: Callable[[], T], fallback: T) -> T:
        """Compute something once. What depends on itself, or on too long a chain, gets the fallback."""
        if key not in self._known:
            if self._nesting >= _MAX_NESTING:
                return fallback
            self._known[key] = fallback
            self._nesting += 1
            self._known[key] = compute()
            self._nesting -= 1
        known: T = self._known[key]
        return known

    def find_class(self, name: str, near: Block) -> Block | None:
        """Find a class by its name. Of several, take the one whose path best fits the qualifier and then `near`."""
        *qualifiers, last = re.split(r"::|[\\.]", name)
        folders = {qualifier.lower() for qualifier in qualifiers}

        def fit(block: Block) -> tuple[int, int, int]:
            named = len(folders.intersection(block.path.lower().split("/")))
            return named, count_shared_folders(block.path, near.path), -block.path.count("/")

        namesakes = self._classes.get((near.language, last), [])[:_MAX_NAMESAKES]
        if near.language == "ruby":  # a class may have the name of its base
            namesakes = [block for block in namesakes if block.path != near.path]
        return max(namesakes, key=fit, default=None)

    def content(self, path: str) -> bytes:
        return self.once(("content", path), lambda: normalize(self.code_map.read(path)), b"")

    def block_of(self, ref: FunctionRef) -> Block | None:
        file = self.files.get(ref.path)
        if file is None:
            return None
        function = ref.function
        if function.end not in file.functions_by_end:  # it lies in a function whose statements were not read
            scope = Scope("function", function.name or "", function.line, function.start, function.end, 0)
            file.functions_by_end[function.end] = Block(self, ref.path, scope, file, file.in_file)
        return file.functions_by_end[function.end]

    def find_function(self, expression: Expression) -> Block | None:
        found = expression.callee() if expression.kind == "call" else expression.follow()
        if isinstance(found, Block):
            return found if found.kind == "function" else self._ask_code_map(expression)
        if isinstance(found, Parameter) or found.kind not in ("name", "call"):
            return None
        if found is expression:
            return self._ask_code_map(expression)
        return found.function()

    def _ask_code_map(self, expression: Expression) -> Block | None:
        """Resolve a name by the map's own links, which know of types and of what all functions assign."""
        *receivers, last = expression.chain()
        steps = [link.name + ("()" if link.kind == "call" else "") for link in receivers]
        found = self.code_map.resolve(expression.path, expression.end - 1, ".".join([*steps, last.name]))
        return self.block_of(found[0]) if found else None

    def follow(self, expression: Expression) -> Target:
        if expression.kind == "function":
            return expression.block.in_file[expression.value.scope]
        if expression.kind == "name":
            return self.follow_name(expression)
        if expression.kind == "call" and expression.name == "require" and expression.block.language == "javascript":
            module = self.find_module(expression.block, text_of(expression.argument(0)) or "")
            return _settle(self._find_export(module, "default") or module) if module else expression
        return expression

    def follow_name(self, expression: Expression) -> Target:
        receiver = expression.receiver
        found = self._find_member(expression, receiver) if receiver else self._find_name(expression)
        return _settle(found) if found else expression

    def find_module(self, importer: Block, module: str) -> Block | None:
        """Return the file of a Python or JavaScript module."""
        modules = self.code_map.modules
        if importer.language == "javascript":
            return self.files.get(modules.find_script(importer.path, module) or "")
        stem = modules.find_python(importer.path, module)
        return None if stem is None else self.files.get(modules.python_files[stem] or "")

    def _find_name(self, expression: Expression) -> Target | None:
        name = expression.name
        home = expression.block
        if name in SELF:
            return home.owner
        for block in home.outward():
            if block.kind == "class" and block is not home and home.language in ("python", "javascript", "php"):
                continue  # there, a method reaches its class's names only through `self`
            found = _choose_binding(block.names.get(name, []), expression, is_local=block is home)
            if found:
                return found
        if home.language in ("python", "javascript"):
            return self._find_imported(home.file, name)
        if home.language == "go":
            return self._find_in_package(posixpath.dirname(home.path), name)
        imported = self._list_imports(home.file).get(name)
        return self.find_class(f"{imported.module}.{imported.name or ''}".strip(".") if imported else name, home)

    def _find_in_package(self, folder: str | None, name: str) -> Target | None:
        found = self._packages[folder].get(name) if folder is not None else None
        return found[0] if found else None

    def _list_imports(self, file: Block) -> dict[str | None, Import]:
        imports = self.code_map.files[file.path].imports
        return self.once(("imports", file), lambda: {entry.local_name: entry for entry in imports}, {})

    def _find_imported(self, file: Block, name: str) -> Target | None:
        imported = self._list_imports(file).get(name)
        if imported is None:
            wildcards: list[Block] = self.once(("wildcards", file), lambda: self._list_wildcards(file), [])
            return next(filter(None, (self._find_export(module, name) for module in wildcards)), None)
        module = self.find_module(file, imported.module)
        if file.language == "javascript":
            return module and (
                self._find_export(module, imported.name or "default") or (None if imported.name else module)
            )
        if imported.name is None:
            return module
        found = module and module is not file and self._find_export(module, imported.name)
        return found or self.find_module(file, f"{imported.module.removesuffix('.')}.{imported.name}")

    def _list_wildcards(self, file: Block) -> list[Block]:
        modules = [entry.module for entry in self.code_map.files[file.path].imports if entry.local_name == "*"]
        return list(filter(None, (self.find_module(file, module) for module in modules[:_MAX_NAMESAKES])))

    def _find_export(self, file: Block, name: str) -> Target | None:
        def find() -> Target | None:
            default = file.member("default")
            if isinstance(default, Expression) and default.kind == "list" and (option := default.option(name)):
                return option
            found = file.member(name) or self._find_imported(file, name)
            if found is None and file.path.endswith("__init__.py"):
                return self.find_module(file, f".{name}")
            return found

        return self.once(("export", file, name), find, None)

    def _find_member(self, expression: Expression, receiver: Expression) -> Target | None:
        name = expression.name
        home = expression.block
        if home.language == "ruby" and name[:1].isupper():
            return self.find_class(expression.dotted, home)
        holder = receiver.follow()
        if (
            home.language == "go"
            and holder is receiver
            and (package := self._list_imports(home.file).get(receiver.name))
        ):
            return self._find_in_package(self.code_map.modules.find_go(package.module), name)
        if isinstance(holder, Expression) and holder.kind == "call":
            holder = holder.callee()  # an instance has the members of its class
        if isinstance(holder, Expression):
            return holder.option(name) if holder.kind == "list" else None
        if isinstance(holder, Parameter):
            return None
        if name == "class":
            return holder
        if holder.kind == "file":
            return self._find_export(holder, name)
        return holder.member(name if holder.kind == "class" else f"this.{name}")


def _settle(target: Target) -> Target:
    return target.follow() if isinstance(target, Expression) else target


def _choose_binding(targets: list[Target], use: Expression, is_local: bool) -> Target | None:
    """Return the last binding before the use. In an outer block, a later one may serve too."""
    for target in reversed(targets[-_MAX_REBINDINGS:]):
        end = target.scope.end if isinstance(target, Block) else target.end
        if end < use.end or (isinstance(target, Block) and target.kind == "function"):
            return target
    return targets[0] if targets and not is_local else None
