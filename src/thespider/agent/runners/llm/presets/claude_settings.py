"""Which service Claude Code is set up to use. Reviews load none of its settings, so this carries that choice over."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from thespider.agent.process import CERTIFICATES, PROXIES, environment, run_process
from thespider.agent.runners.llm.presets.logins import configured_folder, read_json
from thespider.agent.runners.llm.presets.services import AWS, AZURE, GOOGLE_CLOUD, Service, is_on, variables_with_prefix

_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("Amazon Bedrock", AWS),
    "CLAUDE_CODE_USE_MANTLE": ("Amazon Bedrock", AWS),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("Claude on AWS", AWS),
    "CLAUDE_CODE_USE_VERTEX": ("Google Vertex AI", GOOGLE_CLOUD),
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", GOOGLE_CLOUD),
    "CLAUDE_CODE_USE_FOUNDRY": ("Microsoft Foundry", AZURE),
}
_SERVICES = ("BEDROCK", "MANTLE", "ANTHROPIC", "VERTEX", "FOUNDRY")
# The prefixes of the variables that are passed on to the agent.
_CARRIED = (
    "ANTHROPIC_",
    "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_USE_GATEWAY",
    *_CLOUDS,
    *PROXIES,
    *CERTIFICATES,
    *(f"CLAUDE_CODE_SKIP_{service}_" for service in _SERVICES),
)
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_HELPER_SECONDS = 60


class Settings(msgspec.Struct, frozen=True):
    variables: dict[str, str]
    key_helper: str | None
    model_overrides: dict[str, Any]


def read_user_settings() -> Settings:
    """Read the user's and the company's settings.

    A checkout's are not obeyed: they could send the code and a key anywhere.
    """
    files = [configured_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"]
    files.append(configured_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
    for folder in _MANAGED:
        files += [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]
    return _read_settings(files)


def find_checkout_service(start: Path) -> Path | None:
    """Find a settings file of the checkout around `start` that names a cloud or a gateway."""
    for folder in (start, *start.parents):
        for path in (folder / ".claude/settings.local.json", folder / ".claude/settings.json"):
            variables = _read_settings([path]).variables
            if variables.get("ANTHROPIC_BASE_URL") or any(is_on(variables.get(switch)) for switch in _CLOUDS):
                return path
        if (folder / ".git").exists():
            break
    return None


def _read_settings(files: list[Path]) -> Settings:
    variables: dict[str, str] = {}
    overrides: dict[str, Any] = {}
    helper = None
    for content in map(read_json, files):
        if isinstance(content.get("env"), dict):
            variables |= {name: str(value) for name, value in content["env"].items()}
        if isinstance(content.get("apiKeyHelper"), str):
            helper = content["apiKeyHelper"]
        if isinstance(content.get("modelOverrides"), dict):
            overrides |= content["modelOverrides"]
    return Settings(variables, helper or None, overrides)


def chosen_service(settings: Settings) -> Service | None:
    """Return the cloud or gateway that the settings and the environment choose, if any."""
    chosen = variables_with_prefix(_CARRIED, settings.variables)
    for switch, (name, cloud) in _CLOUDS.items():
        if is_on(chosen.get(switch)):
            variables = chosen | variables_with_prefix(cloud.prefixes, settings.variables)
            return Service(name=name, variables=variables, login_folder=cloud.login_folder)

    address = chosen.get("ANTHROPIC_BASE_URL")
    name = f"the gateway at {urlsplit(address).hostname}" if address else "the API key of Claude Code's settings"
    if is_on(chosen.get("CLAUDE_CODE_USE_GATEWAY")):
        return Service(name="the company's gateway", variables=chosen)
    if settings.key_helper or any(settings.variables.get(key) for key in _KEYS):
        return Service(name=name, variables=chosen)
    if address and chosen.get("ANTHROPIC_AUTH_TOKEN"):
        return Service(name=name, variables=chosen)
    if settings.variables.get("ANTHROPIC_BASE_URL"):
        return Service(name=name, variables=chosen, has_login=bool(chosen.get("ANTHROPIC_API_KEY")))
    return None


def run_key_helper(settings: Settings) -> str | None:
    """Run `apiKeyHelper`, and return the key that it prints.

    It is the user's own command, and runs outside the sandbox, where its tools are.
    """
    if not settings.key_helper:
        return None
    variables = environment(os.environ) | settings.variables
    argv = ["/bin/sh", "-c", settings.key_helper]
    finished = run_process(argv, cwd=Path.home(), env=variables, timeout=_HELPER_SECONDS)
    return None if finished.exit_code else finished.stdout.decode(errors="replace").strip()
