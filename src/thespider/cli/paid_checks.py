"""What the commands that verify, retest and fix share: the project, the named models, consent to pay, the cost."""

from collections.abc import Sequence
from pathlib import Path

import click

from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.registry import model_from_code
from thespider.cli.context import CommandContext
from thespider.cli.output.streams import print_stderr
from thespider.cli.prompts import in_terminal, require_trust
from thespider.client.config import Config, Model, require_checkout
from thespider.client.errors import UsageFailure
from thespider.schemas.money import format_usd

_USUAL_BYTES = 20_000  # of a finding and its file


def open_as_user(context: CommandContext, *, trust: bool) -> None:
    """Refuses, before anything is paid for, a token whose results the server would not take."""
    checkout = require_checkout(Path.cwd())
    require_trust(checkout, trusted_by_flag=trust)
    context.open_project(checkout)
    login = context.api.auth.current_login()
    if login["kind"] != "personal" or "write" not in login["scopes"]:
        raise UsageFailure("this can close findings, so it needs a person's token with the write scope")


def named_model(config: Config, code: str) -> Model:
    return next((model for model in config.models if model.code == code), None) or model_from_code(code)


def agree_to_spend(runners: Sequence[ModelRunner], work: str, budget_usd: float, *, yes: bool) -> None:
    for runner in {runner.model.code: runner for runner in runners}.values():
        each = format_usd(runner.estimate_usd(_USUAL_BYTES))
        print_stderr(f"  {runner.model.code}: about {each} a call, billed to {runner.login()}")
    if runners:
        print_stderr(f"  {work}; budget {format_usd(budget_usd)}")
        if in_terminal() and not yes:
            click.confirm("Go on?", default=True, abort=True, err=True)


def cost_in_words(calls: ModelCallBudget) -> str | None:
    usage = calls.usage
    return (
        f"{'about ' * (usage['cost_usd'] is None)}{format_usd(usage['charged_usd'])}" if usage["charged_usd"] else None
    )
