"""Choosing the runner for a model."""

from thespider.agent.runners.command import Command
from thespider.agent.runners.contract import Runner
from thespider.agent.runners.model_runner import ModelRunner
from thespider.client.config import Model
from thespider.client.errors import UsageFailure


def runner_for(model: Model) -> Runner:
    if model.agent == "scanner":
        from thespider.agent.runners.scanners import scanner_for

        return scanner_for(model)
    return model_runner_for(model)


def model_runner_for(model: Model) -> ModelRunner:
    """The runner of a language model, which can also verify, retest and fix."""
    if model.command:
        return ModelRunner(model, Command(model, model.command, in_folder=model.agent == "claude"))
    raise UsageFailure(f"the model {model.code} needs a `command`", "invalid_file")


def model_from_code(code: str) -> Model:
    """The way to run `--model CODE` on this machine."""
    raise UsageFailure(f"nothing here can run {code}; describe it in a [[model]] table")
