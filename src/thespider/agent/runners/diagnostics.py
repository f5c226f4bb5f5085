"""What this machine can run, and with which login. Nothing here calls a model or runs a config's command."""

import msgspec

from thespider.agent.runners.llm.api import ModelApi
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.llm.presets import PRESETS
from thespider.agent.runners.llm.presets.preset import Preset
from thespider.agent.runners.llm.providers import NATIVE_PROVIDERS
from thespider.agent.runners.registry import create_runner, model_from_code
from thespider.agent.runners.scanners.registry import SAST
from thespider.agent.runners.scanners.sast import install
from thespider.client.config import Model
from thespider.client.errors import Failure, UsageFailure


class Check(msgspec.Struct, kw_only=True):
    """What `thespider doctor` shows of one agent or model."""

    name: str
    agent: str | None
    version: str | None = None
    login: str | None = None
    problem: str | None = None  # it cannot run
    warnings: tuple[str, ...] = ()


def check_agents() -> list[Check]:
    """Check each coding agent and each provider's API, whether or not a config names it."""
    checks = []
    for name, preset_class in PRESETS.items():
        check = _check_preset(name, preset_class(Model(code="", agent="command")))
        if name == "opencode" and check.version:
            check.login = "depends on the model's provider"
            check.problem = None
        checks.append(check)
    for provider in NATIVE_PROVIDERS:
        api = ModelApi(Model(code=f"{provider}/", agent="api"))
        checks.append(_check_api(f"api: {provider}", api))
    return checks


def check_engine() -> Check:
    """Check the engine of the `sast` scanner, without installing it."""
    check = Check(name=SAST, agent="semgrep", version=install.VERSION)
    if not install.is_installed():
        try:
            install.choose_wheel()
            check.warnings = ("it is not installed yet; the first run or `thespider install-engine` downloads it",)
        except Failure as failure:
            check.problem = failure.message
    return check


def check_model(model: Model | str) -> Check:
    """Check a config's model, or a code as `--model` takes it."""
    name = model if isinstance(model, str) else model.code
    agent = None if isinstance(model, str) else model.agent
    try:
        runner = create_runner(model_from_code(model) if isinstance(model, str) else model)
    except UsageFailure as failure:
        return Check(name=name, agent=agent, problem=failure.message)
    if name == SAST and not runner.model.command:
        return Check(name=name, agent=runner.model.agent, problem=check_engine().problem)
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
        check.version = installation.version
        check.login = login.description if login else None
        if installation.version != preset.tested_version:
            check.warnings += (f"its isolation was tested with version {preset.tested_version}",)
        if installation.unconfined:
            check.warnings += (f"no sandbox: {installation.unconfined}",)
    return check
