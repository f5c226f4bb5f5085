"""The prefixes that a NestJS application gives its controllers from outside: `setGlobalPrefix` and `RouterModule`."""

from thespider.agent.code_map.routes.calls import url_of
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.routers import join_urls
from thespider.agent.code_map.routes.syntax import Block, Expression, Target

_MAX_APPLICATIONS = 50
_MAX_ENTRIES = 2000


class NestPrefixes:
    def __init__(self, program: Program) -> None:
        blocks = program.blocks["javascript"]
        calls = (call for block in blocks for call in block.calls)
        self._global = [call for call in calls if call.name == "setGlobalPrefix"][:_MAX_APPLICATIONS]
        self._by_controller: dict[Target, str] = {}
        self._entries_left = _MAX_ENTRIES
        for module in blocks:
            for imported in _list_metadata(module, "imports"):
                if imported.dotted == "RouterModule.register":
                    self._read_routes(imported.argument(0))

    def find(self, controller: Block) -> str:
        """A global prefix holds for the folder of the file that sets it."""
        above = [call for call in self._global if controller.path.startswith(call.path[: call.path.rfind("/") + 1])]
        return join_urls(url_of(above[-1].argument(0)) if above else "", self._by_controller.get(controller, ""))

    def _read_routes(self, routes: Expression | None) -> None:
        """Read a list of `{path, module, children}`, in which a child may also be a bare module."""
        pending = [("", entry) for entry in _list_items(routes)]
        while pending and self._entries_left:
            self._entries_left -= 1
            outer, entry = pending.pop()
            prefix = join_urls(outer, url_of(entry.followed().option("path")))
            module = (entry.followed().option("module") or entry).follow()
            for controller in _list_metadata(module, "controllers") if isinstance(module, Block) else ():
                self._by_controller[controller.follow()] = prefix
            pending += [(prefix, child) for child in _list_items(entry.followed().option("children"))]


def _list_metadata(module: Block, key: str) -> list[Expression]:
    decorators = (decorator for decorator in module.decorators if decorator.name == "Module")
    return [item for decorator in decorators for item in _list_items(decorator.option(key))]


def _list_items(expression: Expression | None) -> list[Expression]:
    return expression.followed().items if expression else []
