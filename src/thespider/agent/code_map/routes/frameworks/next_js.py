"""Next.js, where a file's path is the route: `app/**/route.ts` and `pages/api/**`."""

import re

from thespider.agent.code_map.routes.calls import find_handler
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import ANY
from thespider.agent.code_map.routes.routers import METHODS, Endpoint, Router, Routers
from thespider.agent.code_map.routes.syntax import Block, Expression


def read_next(program: Program, routers: Routers) -> None:
    for path, file in program.files.items():
        if file.language != "javascript":
            continue
        stem = "/" + path.rpartition(".")[0]
        if stem.endswith("/route") and "/app/" in stem:
            url = re.sub(r"/\([^/()]*\)", "", "/" + stem.partition("/app/")[2].removesuffix("route")).rstrip("/")
            for method in METHODS:
                _add(routers, file, method, (method,), url)
        elif "/pages/api/" in stem:
            _add(routers, file, "default", ANY, "/api/" + stem.partition("/pages/api/")[2].removesuffix("/index"))


def _add(routers: Routers, file: Block, export: str, methods: tuple[str, ...], url: str) -> None:
    found = file.member(export)
    if isinstance(found, Block):
        routers.add(Endpoint(Router(), found, methods, url, found, (), "nextjs"))
    elif isinstance(found, Expression):
        handler, wrappers = find_handler(found)
        routers.add(Endpoint(Router(), found, methods, url, handler, wrappers, "nextjs"))
