"""`thespider mcp`."""

import signal

import click

from thespider.cli.commands.ledger.context import choose_server, server_option
from thespider.cli.context import CommandContext
from thespider.client.connect import connect
from thespider.client.errors import Failure


@click.command("mcp")
@server_option
def command(server: str | None) -> None:
    """Serve findings and the ledger to a coding agent, over MCP on stdin and stdout.

    \b
    Examples:
      claude mcp add thespider -- thespider mcp
      codex mcp add thespider -- thespider mcp
    """
    context = CommandContext("mcp", as_json=False)
    try:
        server, config = choose_server(server, context.logins)
        api = connect(server, context.logins, client="mcp")
    except Failure as failure:
        context.fail(failure)
    for number in (signal.SIGINT, signal.SIGTERM):  # an exception would wait for the thread that reads stdin
        signal.signal(number, signal.SIG_DFL)
    from thespider.mcp.stdio import serve

    serve(api, config.project if config else None)
