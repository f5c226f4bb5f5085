"""What this machine can run, and with which login. Nothing here calls a model or runs a config's command."""

from dataclasses import dataclass

from thespider.agent.runners.llm.api import ModelApi
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.llm.presets import PRESETS
from thespider.agent.runners.llm.presets.preset import Preset
from thespider.agent.runners.llm.providers import NATIVE
from thespider.agent.runners.registry import create_runner, model_from_code
from thespider.client.config import Model
from thespider.client.errors import UsageFailure


@dataclass(kw_only=True)
class Check:
    name: str
    agent: str | None
    version: str | None = None
    login: str | None = None
    problem: str | None = None  # it cannot run
    warnings: tuple[str, ...] = ()


def check_agents() -> list[Check]:
    """Each coding agent and each provider's API, whether or not a config names it."""
    presets = [preset(Model(code="", agent="command")) for preset in PRESETS.values()]
    checks = [_check_preset(preset.name, preset) for preset in presets]
    for check in checks:
        if check.agent == "opencode" and check.version:
            check.login, check.problem = "depends on the model's provider", None
    apis = (ModelApi(Model(code=f"{provider}/", agent="api")) for provider in NATIVE)
    return checks + [_check_api(f"api: {api.model.code.rstrip('/')}", api) for api in apis]


def check_model(model: Model | str) -> Check:
    """A config's model, or a code as `--model` takes it."""
    name, agent = (model, None) if isinstance(model, str) else (model.code, model.agent)
    try:
        runner = create_runner(model_from_code(model) if isinstance(model, str) else model)
    except UsageFailure as failure:
        return Check(name=name, agent=agent, problem=failure.message)
    driver = runner.driver if isinstance(runner, ModelRunner) else None
    if isinstance(driver, Preset):
        return _check_preset(name, driver)
    if isinstance(driver, ModelApi):
        return _check_api(name, driver)
    return Check(name=name, agent=runner.model.agent, login=runner.login())


def _check_api(name: str, api: ModelApi) -> Check:
    problem = api.problem()
    return Check(name=name, agent="api", login=None if problem else api.login(), problem=problem)


def _check_preset(name: str, preset: Preset) -> Check:
    check = Check(name=name, agent=preset.name, problem=preset.problem())
    if installation := preset.installation():
        login = preset.find_login()
        check.version, check.login = installation.version, login.description if login else None
        if installation.version != preset.tested_version:
            check.warnings += (f"its isolation was tested with version {preset.tested_version}",)
        if installation.unconfined:
            check.warnings += (f"no sandbox: {installation.unconfined}",)
    return check
