"""Which commands, tools and groups of routes a run left out."""

import click
from starlette.routing import compile_path

from thespider.cli.app import program
from thespider.mcp.review_tools import review_tools
from thespider.mcp.stdio import tools
from thespider.server.app import endpoints


def _commands(command, words=()):
    if not isinstance(command, click.Group):
        yield " ".join(words)
        return
    context = click.Context(command)
    for name in command.list_commands(context):
        yield from _commands(command.get_command(context, name), (*words, name))


def _route_groups(requests):
    table = [(endpoint, compile_path(endpoint.path)[0]) for endpoint in endpoints()]
    reached = {
        next(endpoint.handler.__module__ for endpoint, form in table if endpoint.method == method and form.match(path))
        for method, path in requests
    }
    return {endpoint.handler.__module__ for endpoint, _ in table} - reached


def untimed(bench):
    lines = [f"{line} " for line in bench.timed_commands]
    left = {
        "Commands": [name for name in _commands(program) if not any(line.startswith(f"{name} ") for line in lines)],
        "MCP tools": (tools | review_tools(None)).keys() - bench.timed_tools,
        "Route groups": [name.removeprefix("thespider.server.") for name in _route_groups(bench.timed_routes)],
    }
    return [f"{kind} with no row: {', '.join(sorted(names)) or 'none'}." for kind, names in left.items()]
