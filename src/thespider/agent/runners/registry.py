"""Choosing the runner for a model."""

from msgspec import convert

from thespider.agent.runners.api import ModelApi
from thespider.agent.runners.command import Command
from thespider.agent.runners.contract import Runner
from thespider.agent.runners.model_runner import ModelRunner
from thespider.agent.runners.presets import PRESETS
from thespider.agent.runners.providers import provider_of
from thespider.agent.runners.scanners import DEFAULT_SCANNERS, scanner_for
from thespider.client.config import Model
from thespider.client.errors import UsageFailure

_OWN_AGENTS = {"anthropic": "claude", "openai": "codex", "google": "gemini"}


def runner_for(model: Model) -> Runner:
    if model.agent == "scanner":
        return scanner_for(model)
    return model_runner_for(model)


def model_runner_for(model: Model) -> ModelRunner:
    """The runner of a language model, which can also verify, retest and fix."""
    preset = PRESETS[model.agent](model) if model.agent in PRESETS else None
    if model.command:
        return ModelRunner(model, Command(model, model.command, preset))
    if preset:
        return ModelRunner(model, preset)
    if model.agent == "api":
        return ModelRunner(model, ModelApi(model))
    if model.agent == "scanner":
        raise UsageFailure(f"{model.code} is a scanner, and this needs a language model")
    raise UsageFailure(f'the model {model.code} has agent = "command" but no `command`', "invalid_file")


def model_from_code(code: str, *, elsewhere: bool = False) -> Model:
    """The way to run `--model CODE` here: an installed agent's stored login first, then an API key.

    A model that runs `elsewhere` needs nothing on this machine.
    """
    if scanner := next((scanner for scanner in DEFAULT_SCANNERS if scanner.code == code), None):
        return scanner
    provider = provider_of(code)
    if not 0 < len(code) <= 200 or not provider or code.endswith("/") or provider == code:
        raise UsageFailure(f"{code!r} is not a model's code; write it as PROVIDER/NAME, like anthropic/claude-sonnet-5")
    if elsewhere:
        return Model(code=code, agent="api")
    agents = [*filter(None, [_OWN_AGENTS.get(provider)]), "opencode"]
    presets = [PRESETS[agent](convert({"code": code, "agent": agent}, Model)) for agent in agents]
    ready = [preset for preset in presets if not preset.problem()]
    api = ModelApi(Model(code=code, agent="api"))
    for preset in ready:
        if (login := preset.find_login()) and not login.key:
            return preset.model
    if not api.problem():
        return api.model
    if ready:
        return ready[0].model
    remedies = "".join(f"\n  {preset.name}: {preset.problem()}" for preset in presets) + f"\n  api: {api.problem()}"
    raise UsageFailure(f"nothing on this machine can run {code}. Any one of these would do:{remedies}")
