"""The `thespider` program. It imports only the command that was asked for."""

import importlib
from pathlib import Path
from typing import Any

import click

from thespider import __version__
from thespider.client.errors import Exit

# Each command's module under `cli.commands`, which has a `command` attribute.
COMMANDS = {
    "campaigns": "audit.campaigns",
    "ci": "ci.ci",
    "completion": "admin.completion",
    "daemon": "audit.daemon",
    "doctor": "audit.doctor",
    "entries": "ledger.entries",
    "findings": "findings.group",
    "gate": "ci.gate",
    "hook": "ledger.hook",
    "import": "findings.import_",
    "inbox": "ledger.inbox",
    "init": "audit.init",
    "install-engine": "audit.install_engine",
    "log": "ledger.log",
    "login": "admin.login",
    "logout": "admin.logout",
    "map": "audit.map",
    "mcp": "admin.mcp",
    "models": "audit.models",
    "open": "findings.open",
    "projects": "admin.projects",
    "refine": "audit.refine",
    "report": "ledger.report",
    "review": "audit.review",
    "run": "audit.run",
    "search": "ledger.search",
    "server": "admin.server",
    "status": "audit.status",
    "threat-model": "audit.threat_model",
    "trust": "audit.trust",
    "wait": "audit.wait",
    "webhooks": "admin.webhooks",
    "workspaces": "admin.workspaces",
}
_ALIASES = {"finding": "findings"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in COMMANDS:
            return None
        module = importlib.import_module(f"thespider.cli.commands.{COMMANDS[name]}")
        command: click.Command = module.command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_gate = "gate" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not is_gate:
                raise
            error.show()
            ctx.exit(Exit.USAGE)  # from `gate`, 2 means "ask again"

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # before a command began or as it ended; click would exit 1, which means findings
            ctx.exit(Exit.INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--auth", type=click.Path(path_type=Path, readable=False), help="Read logins from this auth.toml.")
@click.version_option(__version__, "-V", "--version")
def program(auth: Path | None) -> None:
    """Audit code with several models, and work through one short, ranked list of findings.

    \b
    Examples:
      thespider run .
      thespider review start
      thespider findings list --actionable
      thespider findings show 12
    """
