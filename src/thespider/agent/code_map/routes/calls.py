"""Routes that are set up by calling a router's methods. Each language has a table of what those calls do."""

from collections.abc import Callable, Mapping
from functools import partial

from thespider.agent.code_map.routes.guard_kinds import guard_of, guards_of
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, Routers
from thespider.agent.code_map.routes.syntax import UNKNOWN, Block, Expression

# It records what a call does, and returns the router that the call returns. None means that it is some other call.
Operation = Callable[["CallReader", Expression], Router | None]

_MAX_WRAPPERS = 8


class CallReader:
    def __init__(self, program: Program, routers: Routers, operations: Mapping[str, Operation]) -> None:
        self.program = program
        self.routers = routers
        self._operations = operations
        self._deferred: list[Callable[[], None]] = []
        self._passed: list[tuple[Router, Router, Expression]] = []  # parameter, argument, call
        self._results: dict[Expression, Router] = {}

    def read(self, language: str) -> None:
        for block in self.program.blocks[language]:
            for expression in (*block.bindings, *block.calls, *block.returns):
                if expression.kind == "call":
                    self._run_chain(expression)

    def finish(self) -> None:
        """Do what had to wait until it was known which values are routers."""
        for parameter, argument, _ in self._passed:
            if parameter.is_known:
                argument.mark_known()
        for action in self._deferred:
            action()
        for parameter, argument, call in self._passed[::-1]:  # middleware that a function adds holds for its caller too
            if argument.is_known:
                for use in list(parameter.uses):
                    argument.use([use.guard], call if use.after else None, use.prefix)

    def defer(self, action: Callable[[], None]) -> None:
        self._deferred.append(action)

    def set_result(self, call: Expression, router: Router) -> None:
        self._results[call] = router

    def router_of(self, expression: Expression | None) -> Router:
        """Return the router that the expression stands for. If it is something else, nothing will be added to it."""
        if expression is None:
            return Router()
        origin = expression.follow()
        if not isinstance(origin, Expression):
            return self.routers.at(origin)
        if origin.kind == "call":
            return self._run_chain(origin)
        if origin.kind != "name":
            return self.routers.at(origin)
        if origin.block.language == "php" and origin.name.endswith(("Route", "this")):  # the group around it
            return self.routers.at(origin.block)
        if origin.block.language == "go":  # a field or variable of the package
            return self.routers.at((origin.path.rpartition("/")[0], origin.name))
        return self.routers.at((origin.path, origin.dotted))

    def _run_chain(self, call: Expression) -> Router:
        if call not in self._results:
            for link in call.chain():
                if link.kind == "call" and link not in self._results:
                    self._results[link] = self.program.once(("run", link), partial(self._run, link), Router())
        return self._results[call]

    def _run(self, call: Expression) -> Router:
        operation = self._operations.get(call.name)
        if router := operation and operation(self, call):
            return router
        callee = call.function() if call.name != "require" else None
        if callee:
            given = self._pass_arguments(call, callee)
            if callee.returns:
                returned = self.router_of(callee.returns[-1])
                return given.get(returned, returned)
        if fallback := self._operations.get("*"):
            return fallback(self, call) or Router()
        receiver = self.router_of(call.receiver)
        return receiver if receiver.is_known else Router()  # routers are configured by chains of calls

    def _pass_arguments(self, call: Expression, callee: Block) -> dict[Router, Router]:
        """Mount each of the function's parameters on its argument, and return those pairs."""
        given: dict[Router, Router] = {}
        scope = callee.scope
        if not (scope.calls or scope.bindings or scope.returns or callee.children):
            return given
        parameters = [parameter for parameter in callee.parameters if parameter.name not in ("self", "cls")]
        arguments = call.arguments
        if callee.language == "csharp" and call.receiver and len(arguments) < len(parameters):  # an extension method
            arguments = [call.receiver, *arguments]
        for parameter, argument in zip(parameters, arguments, strict=False):
            if argument.kind in ("name", "call"):
                inner = self.routers.at(parameter)
                outer = self.router_of(argument)
                inner.mount_on(outer, call)
                self._passed.append((inner, outer, call))
                given[inner] = outer
        return given

    def enter(self, callback: Expression | None, router: Router, call: Expression) -> bool:
        """Make the router that of a callback which sets up a group. Return whether there is such a function."""
        function = callback.function() if callback else None
        if function is None:
            return False
        for origin in (function, *function.parameters[:1]):
            self.routers.at(origin).mount_on(router, call)
        return True

    def add_route(
        self, router: Router, call: Expression, methods: tuple[str, ...], url: str, handlers: list[Expression]
    ) -> None:
        """Add a route whose last handler is the handler proper, and whose others are middleware."""
        handler, wrappers = find_handler(handlers[-1]) if handlers else (None, [])
        self.routers.add(Endpoint(router, call, methods, url, handler, [*guards_of(handlers[:-1]), *wrappers]))

    def single(self, call: Expression) -> Router:
        """Return a router for the one route that this call declares."""
        router = self.router_of(call.receiver).branch(call)
        router.is_single = True
        return router


def url_of(expression: Expression | None) -> str:
    """Return a path or prefix: empty if none is given, and `UNKNOWN` if it is computed."""
    if expression is None:
        return ""
    text = expression.text()
    return UNKNOWN if text is None else text


def find_handler(expression: Expression) -> tuple[Block | None, list[Guard]]:
    """Find the function or class that serves a route, and the wrappers around it, as in `login_required(view)`."""
    wrappers: list[Guard] = []
    for _ in range(_MAX_WRAPPERS):
        found = expression.follow()
        if isinstance(found, Block):
            return found if found.kind != "file" else expression.function(), wrappers
        if not isinstance(found, Expression) or found.kind != "call":
            return expression.function(), wrappers
        if found.name in ("bind", "as_view") and found.receiver:
            expression = found.receiver
            continue
        inner = next(filter(_may_be_handler, found.arguments[::-1]), None)
        guard = guard_of(found)
        if inner is None and guard.controls_access and found.arguments and found.arguments[0].kind == "name":
            inner = found.arguments[0]
        if inner is None:
            return _made_by(found), wrappers + ([guard] if guard.controls_access and not found.function() else [])
        wrappers.append(_without_argument(guard, inner))
        expression = inner
    return None, wrappers


def _may_be_handler(argument: Expression) -> bool:
    found = argument.follow()
    if isinstance(found, Expression) and found.kind == "call":
        return argument.kind == "call"
    return isinstance(found, Block) or (argument.kind == "name" and argument.function() is not None)


def _without_argument(wrapper: Guard, argument: Expression) -> Guard:
    name = wrapper.name.replace(f"({argument.dotted})", "").replace(f"({argument.dotted}, ", "(")
    if wrapper.kind == "other":
        name = name.partition("(")[0]
    return Guard(name, wrapper.kind, wrapper.path, wrapper.line)


def _made_by(factory_call: Expression) -> Block | None:
    """Return the function that a factory returns, or else the factory."""
    factory = factory_call.function()
    inner = [child for child in factory.children if child.kind == "function"] if factory else []
    return inner[-1] if inner else factory
