"""Rails's `routes.rb` with its controllers' filters, and Sinatra."""

import re

import msgspec
from msgspec.structs import replace

from thespider.agent.code_map.routes.calls import url_of
from thespider.agent.code_map.routes.guard_kinds import guard_named, guard_of, shared
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, Routers, join_urls, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, text_of, texts_of
from thespider.agent.code_map.routes.templates import TemplateIndex

_VERBS = ("get", "post", "put", "patch", "delete", "options", "match")
_FILTERS = ("before_action", "prepend_before_action", "append_before_action", "before_filter")
_MACROS = (
    "protect_from_forgery",
    "rate_limit",
    "http_basic_authenticate_with",
    "load_and_authorize_resource",
    "authorize_resource",
)
_ACTIONS = {
    "index": (("GET",), False, ""),
    "create": (("POST",), False, ""),
    "new": (("GET",), False, "new"),
    "edit": (("GET",), True, "edit"),
    "show": (("GET",), True, ""),
    "update": (("PUT", "PATCH"), True, ""),
    "destroy": (("DELETE",), True, ""),
}
_ROUTE_FILE = re.compile(r"(?:^|/)config/routes\.rb$")
_MAY_HALT = re.compile(rb"redirect|render|head |raise|den[iy]|require|authori[sz]|authenticat|\w!|\|\| |unless|super")
_MAX_CALLS = 20_000  # concerns and drawn files are read again for each use


class _Context(msgspec.Struct, frozen=True):
    """What the blocks around a line of `routes.rb` have set."""

    root: str  # the application's folder
    url: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""  # the paths of the resource around it
    member: str = ""
    guards: tuple[Guard, ...] = ()
    depth: int = 0


class RailsReader:
    def __init__(self, program: Program, routers: Routers, templates: TemplateIndex) -> None:
        self._program = program
        self._templates = templates
        self._routers = routers
        self._concerns: dict[str, Block] = {}
        self._calls_left = _MAX_CALLS

    def read(self) -> None:
        for path, file in self._program.files.items():
            if _ROUTE_FILE.search(path):
                self._read_block(file, _Context(path.removesuffix("config/routes.rb")))

    def _read_block(self, block: Block | None, context: _Context) -> None:
        for call in block.calls if block and context.depth < 30 else ():
            self._calls_left -= 1
            if self._calls_left > 0:
                self._read_call(call, replace(context, depth=context.depth + 1))

    def _read_call(self, call: Expression, context: _Context) -> None:
        name = call.name
        body = block_of(call)
        first = text_of(call.argument(0)) or ""
        if name in _VERBS or name == "root":
            self._add_verb(call, context)
        elif name in ("resources", "resource"):
            for resource in texts_of(*call.arguments):
                self._add_resource(call, resource, context)
        elif name == "concern" and body:
            self._concerns[first] = body
        elif name == "concerns":
            self._read_concerns(texts_of(*call.arguments), context)
        elif name == "draw" and first:
            self._read_block(self._program.files.get(f"{context.root}config/routes/{first}.rb"), context)
        else:
            self._read_block(body, _enter(call, first, context))

    def _read_concerns(self, names: list[str], context: _Context) -> None:
        for name in names:
            self._read_block(self._concerns.get(name), context)

    def _add_verb(self, call: Expression, context: _Context) -> None:
        """`get "path", to: "users#show"`, `get "path" => "users#show"`, or `get :action`."""
        target = call.option("to")
        if call.name == "root":
            path, target = "", target or call.argument(0)
        elif call.arguments:
            path = url_of(call.arguments[0])
        elif call.items:
            path, target = call.items[0].key or "{?}", call.items[0]
        else:
            return
        if target and target.text() is None:  # a redirect, or a Rack application
            return
        controller, _, action = (text_of(target) or "").rpartition("#")
        folder, _, last = path.strip("/").rpartition("/")
        controller = controller or text_of(call.option("controller")) or context.controller or folder
        action = action or text_of(call.option("action")) or last.replace("-", "_")
        base = {"member": context.member, "collection": context.collection}.get(
            text_of(call.option("on")) or "", context.url
        )
        methods = methods_of(texts_of(call.option("via")) or [call.name.replace("root", "get")])
        self._add(call, context, methods, join_urls(base, path), controller, action)

    def _add_resource(self, call: Expression, name: str, context: _Context) -> None:
        is_plural = call.name == "resources"
        path = call.option("path")
        collection = join_urls(context.url, url_of(path) if path else name)
        key = text_of(call.option("param")) or "id"
        member = join_urls(collection, f":{key}") if is_plural else collection
        controller = text_of(call.option("controller")) or (name if is_plural else _pluralize(name))
        context = replace(context, module=join_urls(context.module, text_of(call.option("module")) or ""))
        for action, (methods, is_member, suffix) in _ACTIONS.items():
            if _is_selected(call, action) and (is_plural or action != "index"):
                url = join_urls(member if is_member else collection, suffix)
                self._add(call, context, methods, url, controller, action, is_implied=True)
        nested = join_urls(collection, f":{_singularize(name)}_{key}") if is_plural else collection
        inner = replace(context, url=nested, controller=controller, collection=collection, member=member)
        self._read_concerns(texts_of(call.option("concerns")), inner)
        self._read_block(block_of(call), inner)

    def _add(
        self,
        call: Expression,
        context: _Context,
        methods: tuple[str, ...],
        url: str,
        name: str,
        action: str,
        is_implied: bool = False,
    ) -> None:
        name = name.lstrip("/") if name.startswith("/") else join_urls(context.module, name)
        controller = self._find_controller(f"{context.root}app/controllers/{name}_controller.rb")
        handler = controller.member(action) if controller else None
        view = f"{context.root}app/views/{name}/{action}"
        if (
            is_implied
            and controller
            and not handler
            and not call.option("only")
            and not self._templates.find(view, view)
        ):
            return  # Rails would answer that there is no such action
        guards = [*context.guards, *(self._list_filters(controller, action) if controller else ())]
        function = handler if isinstance(handler, Block) else None
        self._routers.add(Endpoint(Router(), call, methods, url, function, guards, "rails"))

    def _find_controller(self, path: str) -> Block | None:
        file = self._program.files.get(path)
        classes = (
            [block for block in file.in_file if block.kind == "class" and block.name.endswith("Controller")]
            if file
            else []
        )
        return classes[0] if classes else None

    def _list_filters(self, controller: Block, action: str) -> list[Guard]:
        """Return the filters that run before an action, after each class has added and skipped its own."""
        guards: dict[str, Guard] = {}
        blocks: list[Block] = self._program.once(
            ("filters", controller), lambda: self._list_filter_blocks(controller), []
        )
        for call in (call for block in blocks for call in block.calls[:200]):
            if not _is_selected(call, action):
                if call.name in _FILTERS and call.option("except"):
                    excepted = [_describe_filter(argument, blocks) for argument in call.arguments]
                    guards |= {f"skip {guard.name}": _skip(guard, call) for guard in excepted if guard.controls_access}
                continue
            is_shared = call.option("only") is None
            if call.name in _FILTERS:
                for argument in call.arguments:
                    guard = _describe_filter(argument, blocks)
                    guards[guard.name] = replace(guard, is_shared=is_shared)
            elif call.name in _MACROS:
                guards[call.name] = replace(guard_named(call.name, call), is_shared=is_shared)
            elif call.name.startswith("skip_before_") or call.name == "allow_unauthenticated_access":
                for name in texts_of(*call.arguments) or ["require_authentication"]:
                    skipped = guards.pop(name.replace("verify_authenticity_token", "protect_from_forgery"), None)
                    if skipped and skipped.controls_access:
                        guards[f"skip {name}"] = _skip(skipped, call)
        return list(guards.values())

    def _list_filter_blocks(self, controller: Block) -> list[Block]:
        """Return the controller's classes and the modules that they include, outermost first."""
        blocks = []
        for block in controller.lineage[::-1]:
            for call in block.calls[:200]:
                for module in (argument.follow() for argument in call.arguments if call.name == "include"):
                    if isinstance(module, Block):
                        blocks += [
                            module,
                            *filter(None, (block_of(inner) for inner in module.calls if inner.name == "included")),
                        ]
            blocks.append(block)
        return blocks


def _skip(guard: Guard, call: Expression) -> Guard:
    return Guard(f"skip {guard.name}", "opt-out", call.path, call.line)


def _describe_filter(argument: Expression, blocks: list[Block]) -> Guard:
    name = argument.text()
    if name is None:
        return guard_of(argument)
    methods = (block.names.get(name, [None])[-1] for block in blocks[::-1])
    method = next((method for method in methods if isinstance(method, Block)), None)
    if method and b"@" in method.source and not _MAY_HALT.search(method.source):  # it only looks something up
        return Guard(name, "other", argument.path, argument.line)
    return guard_named(name, argument, method)


def _enter(call: Expression, first: str, context: _Context) -> _Context:
    """Return the context inside the block of `namespace`, `scope` and their like."""
    if call.name in ("member", "collection"):
        return replace(context, url=context.member if call.name == "member" else context.collection)
    if call.name == "controller":
        return replace(context, controller=first)
    if call.name in ("authenticate", "authenticated", "constraints"):
        guards = [guard_of(call)] if call.name != "constraints" else list(map(guard_of, call.arguments[:-1]))
        return replace(context, guards=(*context.guards, *shared(guards)))
    if call.name not in ("namespace", "scope"):
        return context
    path = text_of(call.option("path"))
    module = text_of(call.option("module")) or (first if call.name == "namespace" else "")
    url = join_urls(context.url, first if path is None else path)
    controller = text_of(call.option("controller")) or context.controller
    return replace(context, url=url, module=join_urls(context.module, module), controller=controller)


def _is_selected(call: Expression, action: str) -> bool:
    only = call.option("only")
    return (only is None or action in texts_of(only)) and action not in texts_of(call.option("except"))


def _pluralize(name: str) -> str:
    if re.search(r"[^aeiou]y$", name):
        return name[:-1] + "ies"
    if name.endswith(("ss", "us", "x", "ch", "sh")):
        return name + "es"
    return name.removesuffix("s") + "s"


def _singularize(name: str) -> str:
    if name.endswith(("sses", "uses", "xes", "ches", "shes")):
        return name[:-2]
    return name[:-3] + "y" if name.endswith("ies") else name.removesuffix("s")


def block_of(call: Expression) -> Block | None:
    last = call.items[-1] if call.items else None
    return last.function() if last and last.kind == "function" and not last.key else None


def read_sinatra(program: Program, routers: Routers) -> None:
    """Add each `get "/path" do`, with the `before` blocks and `namespace` around it."""
    for block in program.blocks["ruby"]:
        if "config/routes" in block.path:
            continue
        router = routers.at(block)
        for call in block.calls:
            body = block_of(call)
            url = text_of(call.argument(0)) or ""
            if body is None or call.receiver:
                continue
            if call.name in _VERBS and url.startswith("/"):
                conditions = [guard_named(item.key, item) for item in call.items if item.key]
                routers.add(Endpoint(router, call, methods_of([call.name]), url, body, conditions, "sinatra"))
            elif call.name == "before":
                router.use([guard_named("before", call, body)], prefix=url)
            elif call.name == "namespace":
                routers.at(body).mount_on(router, call, url)
