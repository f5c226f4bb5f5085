"""`thespider map`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, with_context
from thespider.cli.options import FOLDER
from thespider.cli.output.tables import Cell, Column, Styled, print_table
from thespider.client.config import find_checkout
from thespider.client.transport import JsonObject
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.agent.code_map.routes.records import Route

_COLUMNS = [Column("METHOD"), Column("PATH", shrinks=True), Column("HANDLER"), Column("GUARDS", shrinks=True)]
_WITHOUT_GUARD = {"public": ("public", "dim"), "unclear": ("unclear", "yellow"), "unguarded": ("no guard", "red")}


@click.command("map")
@click.argument("path", type=FOLDER, default=".")
@with_context("map")
def command(context: CommandContext, path: Path) -> None:
    """List the routes of the web application in PATH, with each one's handler and guards.

    A route has no guard if nothing that runs before or in its handler looks like a check of who is calling. The
    command needs no server or project, and runs none of the code.

    \b
    Examples:
      thespider map
      thespider map --json | jq -r '.routes[] | select(.access == "unguarded") | .url'
    """
    from thespider.agent.audit.attack_surface import map_attack_surface
    from thespider.agent.audit.target import project_root
    from thespider.agent.snapshot.scope import Scope

    checkout = find_checkout(path)
    scope = Scope.of(project_root(path, checkout), path, checkout.config.exclude if checkout else ())
    surface = map_attack_surface(scope)
    routes = sorted(surface.routes, key=lambda route: (route.url, route.methods))
    unguarded = sum(_access(route) == "unguarded" for route in routes)
    unclear = sum(_access(route) == "unclear" for route in routes)
    if not routes:
        click.echo("Found no routes of a framework that the map knows.", err=True)
    elif not context.as_json:
        print_table(_COLUMNS, (_row(route, scope.top) for route in routes))
        rest = f", {unclear:,} unclear" if unclear else ""
        click.echo(f"{counted(len(routes), 'route')}, {unguarded:,} with no guard{rest}.", err=True)
    if surface.partly_read:
        files = counted(len(surface.partly_read), "file")
        click.echo(
            f"Routes may be missing: {files} did not parse in full, such as {printable(surface.partly_read[0])}.",
            err=True,
        )
    summary = {"routes": len(routes), "unguarded": unguarded, "unclear": unclear}
    context.finish({"summary": summary, "routes": list(map(_record, routes)), "partly_read": surface.partly_read})


def _access(route: "Route") -> str:
    if route.is_guarded:
        return "guarded"
    if route.is_opted_out:
        return "public"
    return "unclear" if route.find_guard("unclear") else "unguarded"


def _row(route: "Route", top: Path) -> list[Cell]:
    path, line = (route.handler.path, route.handler.function.line) if route.handler else (route.path, route.line)
    return [",".join(route.methods), route.url, f"{os.path.relpath(top / path)}:{line}", _guards_cell(route)]


def _guards_cell(route: "Route") -> Cell:
    """Name what controls access. If nothing does, name the rest, except shared middleware such as a body parser."""
    misplaced = [f"{guard.name} is misplaced" for guard in route.misplaced_guards]
    if route.is_guarded:
        text = ", ".join(guard.name for guard in route.guards if guard.controls_access)
        return Styled(f"{text} [{', '.join(misplaced)}]", "yellow") if misplaced else text
    names = [guard.name for guard in route.guards if guard.kind in ("opt-out", "unclear") or not guard.is_shared]
    names += misplaced
    word, style = _WITHOUT_GUARD[_access(route)]
    return Styled(f"{word} [{', '.join(names)}]" if names else word, style)


def _record(route: "Route") -> JsonObject:
    ref = route.handler
    handler = ref and {"name": ref.function.name, "path": ref.path, "line": ref.function.line}
    parameters = [ref.function.parameters[index] for index in sorted(route.inputs + route.bodies)] if ref else []
    return {
        "methods": route.methods,
        "url": route.url,
        "framework": route.framework,
        "location": {"path": route.path, "line": route.line},
        "handler": handler,
        "access": _access(route),
        "guards": route.guards,
        "misplaced_guards": route.misplaced_guards,
        "templates": route.templates,
        "inputs": [name for parameter in parameters for name in parameter.names],
    }
