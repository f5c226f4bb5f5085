"""Connexion, where an OpenAPI file names each route's Python function."""

import re

import yaml

from thespider.agent.code_map.routes.frameworks.python_views import function_guards
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import METHODS, Endpoint, Place, Router, Routers, join_urls
from thespider.agent.code_map.routes.syntax import Block

_SPECIFICATION = re.compile(r"(?i)(?:openapi|swagger|api|spec)[^/]{0,40}(?:/[^/]{1,80})?\.(?:ya?ml|json)$")
_MAX_SIZE = 1_000_000
_MAX_DEPTH = 60

Mapping = dict[str, yaml.Node]


def read_connexion(program: Program, routers: Routers) -> None:
    users = [file for file in program.files.values() if file.language == "python" and _imports_connexion(program, file)]
    for path in filter(_SPECIFICATION.search, program.code_map.paths if users else ()):
        document = _load(program.content(path))
        for url, item in _entries(document.get("paths")).items():
            for method, operation in _entries(item).items():
                if method.upper() in METHODS:
                    _add(program, routers, users[0], path, document, method, url, _entries(operation))


def _imports_connexion(program: Program, file: Block) -> bool:
    return any(entry.module.partition(".")[0] == "connexion" for entry in program.code_map.files[file.path].imports)


def _load(content: bytes) -> Mapping:
    """Read the document as nodes, which have lines and do not expand aliases."""
    if len(content) > _MAX_SIZE or b"operationId" not in content:
        return {}
    try:
        depth = 0
        for event in yaml.parse(content, yaml.CSafeLoader):  # composing recurses, so measure the depth first
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                return {}
        return _entries(yaml.compose(content, yaml.CSafeLoader))
    except yaml.YAMLError:
        return {}


def _entries(node: yaml.Node | None) -> Mapping:
    if not isinstance(node, yaml.MappingNode):
        return {}
    return {_text(key): value for key, value in node.value[:2000]}


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def _add(
    program: Program,
    routers: Routers,
    importer: Block,
    path: str,
    document: Mapping,
    method: str,
    url: str,
    operation: Mapping,
) -> None:
    if "operationId" not in operation:
        return
    controller = _text(operation.get("x-openapi-router-controller") or operation.get("x-swagger-router-controller"))
    module_name, _, name = f"{controller}.{_text(operation['operationId'])}".lstrip(".").rpartition(".")
    module = program.find_module(importer, module_name) if module_name else None
    if module is None and f"/{importer.path}".endswith(f"/{module_name.replace('.', '/')}.py"):
        module = importer  # no import leads a file to itself
    handler = module.member(name) if module else None
    function = handler if isinstance(handler, Block) else None
    guards = _read_security(path, operation.get("security") or document.get("security"))
    guards += function_guards(function, function.decorators) if function else []
    place = Place(path, operation["operationId"].start_mark.line + 1)
    full_url = join_urls(_text(document.get("basePath")), url)
    routers.add(Endpoint(Router(), place, (method.upper(),), full_url, function, guards, "connexion"))


def _read_security(path: str, security: yaml.Node | None) -> list[Guard]:
    if not isinstance(security, yaml.SequenceNode):
        return []
    line = security.start_mark.line + 1
    schemes = [name for requirement in security.value[:20] for name in _entries(requirement)]
    if not schemes:
        return [Guard("security: []", "opt-out", path, line)]
    return [Guard(f"security: {scheme}", "authentication", path, line) for scheme in schemes[:20]]
