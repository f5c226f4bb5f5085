"""A file's declarations as objects that know where they are, so that names can be followed."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Protocol, TypeVar, cast

from thespider.agent.code_map.declarations.records import DeclaredParameter, Scope, Value
from thespider.agent.code_map.grammars import family_of
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import Function, FunctionRef
from thespider.agent.code_map.routes.comments import without_comments

T = TypeVar("T")

UNKNOWN = "{?}"
SELF = ("self", "this", "static")
MAX_CODE = 20_000  # bytes of a function that are searched
_MAX_ELEMENTS = 2000
_MAX_TEXT = 400
_MAX_ANCESTORS = 16


class Linker(Protocol):
    """What `program.Program` does for these objects."""

    code_map: CodeMap
    files: "dict[str, Block]"

    def once(self, key: Hashable, compute: Callable[[], T], fallback: T) -> T: ...
    def content(self, path: str) -> bytes: ...
    def find_class(self, name: str, near: "Block") -> "Block | None": ...
    def follow(self, expression: "Expression") -> "Target": ...
    def follow_name(self, expression: "Expression") -> "Target": ...
    def find_function(self, expression: "Expression") -> "Block | None": ...
    def block_of(self, ref: FunctionRef) -> "Block | None": ...


class Block:
    """A file, class or function."""

    def __init__(
        self, program: Linker, path: str, scope: Scope, parent: "Block | None", in_file: "list[Block]"
    ) -> None:
        self.program = program
        self.path = path
        self.scope = scope
        self.name = scope.name
        self.kind = scope.kind
        self.line = scope.line
        self.parent = parent
        self.in_file = in_file  # all blocks of its file
        self.children: list[Block] = []
        self.language: str = parent.language if parent else family_of(path) or ""

    @property
    def file(self) -> "Block":
        return self.in_file[0]

    @property
    def framework(self) -> str | None:
        return self.program.code_map.files[self.path].declarations.framework

    @cached_property
    def source(self) -> bytes:
        """The start of its code, without its name and comments, which is enough to tell what it does."""
        start = max([self.scope.start, *(decorator.end for decorator in self.scope.decorators)])
        text = self.program.content(self.path)[start : min(self.scope.end, start + MAX_CODE)]
        return without_comments(text, self.language).replace(self.name.encode(), b"", 1)

    @cached_property
    def decorators(self) -> "list[Expression]":
        return [Expression(self.parent or self, value) for value in self.scope.decorators]

    @cached_property
    def bases(self) -> "list[Expression]":
        return [Expression(self.parent or self, value) for value in self.scope.bases]

    @cached_property
    def calls(self) -> "list[Expression]":
        return [Expression(self, value) for value in self.scope.calls]

    @cached_property
    def bindings(self) -> "list[Expression]":
        return [Expression(self, value) for value in self.scope.bindings]

    @cached_property
    def returns(self) -> "list[Expression]":
        return [Expression(self, value) for value in self.scope.returns]

    @cached_property
    def parameters(self) -> "list[Parameter]":
        return [Parameter(self, declared) for declared in self.scope.parameters]

    @cached_property
    def methods(self) -> "list[Block]":
        return [child for child in self.children if child.kind == "function" and child.name]

    @cached_property
    def functions_by_end(self) -> "dict[int, Block]":
        return {block.scope.end: block for block in self.in_file if block.kind == "function"}

    @cached_property
    def names(self) -> "dict[str, list[Target]]":
        """What each name is bound to here, in order. A class also has what its methods assign to `self`."""
        names: dict[str, list[Target]] = defaultdict(list)
        for parameter in self.parameters:
            names[parameter.name].append(parameter)
        for child in self.children:
            if not (child.kind == "function" and child.scope.bases):  # Go's methods are not known by their names alone
                names[child.name].append(child)
        for binding in self.bindings:
            names[binding.key].append(binding)
        for method in self.methods if self.kind == "class" else ():
            for binding in method.bindings:
                owner, _, name = binding.key.partition(".")
                if owner in SELF and name not in names:
                    names[name].append(binding)
        names.pop("", None)
        return dict(names)

    @property
    def owner(self) -> "Block | None":
        """The class that it is, or is in."""
        return next((block for block in self.outward() if block.kind == "class"), None)

    def outward(self) -> "Iterator[Block]":
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    @cached_property
    def lineage(self) -> "list[Block]":
        """It, and then those of its base classes that the code defines."""
        lineage = [self]
        for block in lineage:
            for base in block.bases[:_MAX_ANCESTORS]:
                found = base.follow() if base.kind != "call" else base.callee()
                if isinstance(found, Block) and found not in lineage and len(lineage) < _MAX_ANCESTORS:
                    lineage.append(found)
        return lineage

    def member(self, name: str) -> "Target | None":
        for block in self.lineage if self.kind == "class" else [self]:
            if name in block.names:
                return block.names[name][-1]
        return None

    def as_function(self) -> FunctionRef:
        found = self.program.code_map.function_at(self.path, self.scope.end - 1)
        if found and found.function.end == self.scope.end:
            return found
        return FunctionRef(
            self.path, Function(self.name or None, None, self.line, self.scope.start, self.scope.end, ())
        )


class Parameter:
    def __init__(self, block: Block, declared: DeclaredParameter) -> None:
        self.block = block
        self.name = declared.name
        self.type = declared.type
        self.end = declared.end
        self.marks = [Expression(block.parent or block, mark) for mark in declared.marks]


class Expression:
    """A value in the block where it is written."""

    def __init__(self, block: Block, value: Value) -> None:
        self.block = block
        self.path = block.path
        self.value = value
        self.kind = value.kind
        self.name = value.name
        self.key = value.key or ""
        self.line = value.line
        self.end = value.end

    @cached_property
    def receiver(self) -> "Expression | None":
        return Expression(self.block, self.value.receiver) if self.value.receiver else None

    @cached_property
    def items(self) -> "list[Expression]":
        return [Expression(self.block, item) for item in self.value.items]

    @cached_property
    def arguments(self) -> "list[Expression]":
        """The items that have no keyword."""
        return [item for item in self.items if not item.key]

    @property
    def dotted(self) -> str:
        """Its name after those of its receivers, such as `passport.authenticate`."""
        return ".".join(link.name for link in self.chain() if link.name)

    def chain(self) -> "list[Expression]":
        """Return its receivers and itself, in the order in which they are written."""
        links = [self]
        while links[-1].receiver:
            links.append(links[-1].receiver)
        return links[::-1]

    def argument(self, index: int, *keywords: str) -> "Expression | None":
        return self.arguments[index] if index < len(self.arguments) else self.option(*keywords)

    def option(self, *keywords: str) -> "Expression | None":
        """Return the first item with one of these keys, also from a dictionary among its items."""
        for item in self.items:
            if item.key in keywords:
                return item
        for argument in self.arguments if self.kind == "call" else ():
            for item in argument.items if argument.kind == "list" else ():
                if item.key in keywords:
                    return item
        return None

    def follow(self) -> "Target":
        """Return what a name stands for in the end, or else the name itself."""
        return self.block.program.once(("follow", self), lambda: self.block.program.follow(self), cast("Target", self))

    def callee(self) -> "Target":
        if not self.name and self.receiver:
            return self.receiver.follow()
        return self.block.program.once(
            ("callee", self), lambda: self.block.program.follow_name(self), cast("Target", self)
        )

    def function(self) -> Block | None:
        """Return the function that it stands for, or that it calls."""
        return self.block.program.once(("function", self), lambda: self.block.program.find_function(self), None)

    def followed(self) -> "Expression":
        found = self.follow()
        return found if isinstance(found, Expression) else self

    def text(self) -> str | None:
        """Return the string that it stands for, with `UNKNOWN` for parts that are computed."""
        found = self.followed()
        if found.kind == "text":
            return found.name
        return self.block.program.once(("text", found), found.join_terms, None) if found.kind == "sum" else None

    def join_terms(self) -> str | None:
        parts = [item.text() for item in self.items]
        if all(part is None for part in parts):
            return None
        return "".join(UNKNOWN if part is None else part for part in parts)[:_MAX_TEXT]

    def elements(self) -> "list[Expression]":
        """Return the elements of a list, or of lists that are added or nested. Anything else is its own element."""
        found = self.followed()
        if found.kind != "list" and (found.kind != "sum" or found.text()):
            return [self]
        return self.block.program.once(("elements", found), found.flatten, [])

    def flatten(self) -> "list[Expression]":
        elements: list[Expression] = []
        for item in self.items:
            elements += item.elements()[: _MAX_ELEMENTS - len(elements)]
        return elements


Target = Block | Parameter | Expression


def elements_of(*expressions: Expression | None) -> list[Expression]:
    return [element for expression in filter(None, expressions) for element in expression.elements()]


def texts_of(*expressions: Expression | None) -> list[str]:
    texts = (element.text() for element in elements_of(*expressions))
    return [text for text in texts if text is not None]


def text_of(expression: Expression | None) -> str | None:
    return expression.text() if expression else None


def count_shared_folders(path: str, other: str) -> int:
    return posixpath.commonpath([path, other]).count("/") + (path.partition("/")[0] == other.partition("/")[0])
