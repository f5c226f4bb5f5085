"""What the commands that retest and fix share: opening the project as a person, and consent to pay."""

from collections.abc import Sequence
from pathlib import Path

import click

from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.cli.context import CommandContext
from thespider.cli.output.streams import print_stderr
from thespider.cli.prompts import in_terminal, require_trust
from thespider.client.config import require_checkout
from thespider.client.errors import UsageFailure
from thespider.schemas.money import format_usd

_USUAL_BYTES = 25_000  # of a prompt with a finding and its file


def open_project_as_user(context: CommandContext, *, trust: bool, folder: Path | None = None) -> None:
    """Open the project, and refuse, before anything is paid for, a token whose results the server would not take."""
    checkout = require_checkout(folder or Path.cwd())
    require_trust(checkout, trusted_by_flag=trust)
    context.open_project(checkout)
    login = context.api.auth.current_login()
    if login["kind"] != "personal" or "write" not in login["scopes"]:
        raise UsageFailure("this can close findings, so it needs a person's token with the write scope")


def confirm_calls(runners: Sequence[ModelRunner], work: str, budget_usd: float, *, yes: bool) -> None:
    """Say what a call to each model costs, and in a terminal ask whether to go on."""
    if not runners:
        return
    by_code = {runner.model.code: runner for runner in runners}
    for code, runner in by_code.items():
        cost = format_usd(runner.estimate_usd(_USUAL_BYTES))
        print_stderr(f"  {code}: about {cost} a call, billed to {runner.login()}")
    print_stderr(f"  {work}; budget {format_usd(budget_usd)}")
    if in_terminal() and not yes:
        click.confirm("Go on?", default=True, abort=True, err=True)
