"""Pointing the pinned coding agents and the `api` runner at a scripted model, with an empty home and dummy keys."""

import os
import shutil
from pathlib import Path

import pytest

from thespider.client.config import Model

PROGRAMS = Path(__file__).parents[1] / "agents/node_modules/.bin"
AGENTS = ("claude", "codex", "gemini", "opencode")
APIS = ("api-anthropic", "api-openai", "api-google", "api-compatible")
KEY = "dummy-key-for-tests"

_CODES = {
    "claude": "anthropic/claude-sonnet-5",
    "codex": "openai/gpt-5.5",
    "gemini": "google/gemini-3.8-flash",
    "opencode": "local/coder",
    "api-anthropic": "anthropic/claude-sonnet-5",
    "api-openai": "openai/gpt-5.5",
    "api-google": "google/gemini-3.8-flash",
    "api-compatible": "local/coder",
}


def require(available, what):
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def scripted_environment(service, home, *agents):
    """All the variables that a worker needs. Of the coding agents, only the named ones are on its PATH."""
    programs = home / "bin"
    programs.mkdir(parents=True, exist_ok=True)
    for agent in agents:
        require((PROGRAMS / agent).exists(), "the pinned agents: npm ci --prefix tests/agents")
    found = {name: shutil.which(name) for name in ("node", "bwrap", "git", "sh", "true", "cat", "mkdir", "touch")}
    for name, program in (found | {agent: PROGRAMS / agent for agent in agents}).items():
        if program and not (programs / name).exists():
            (programs / name).symlink_to(program)
    return {
        "HOME": str(home),
        "PATH": str(programs),
        "HTTPS_PROXY": service.url,
        "NO_PROXY": "127.0.0.1",
        "ANTHROPIC_BASE_URL": service.url,
        "OPENAI_BASE_URL": f"{service.url}/v1",
        "GOOGLE_GEMINI_BASE_URL": service.url,
        **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "LOCAL_API_KEY"), KEY),
    }


def scripted_model_config(runner, service, **settings):
    """`runner` is one of AGENTS or APIS."""
    code = _CODES[runner]
    base_url = f"{service.url}/v1" if code.startswith("local/") else None
    return Model(**{"code": code, "agent": runner.split("-")[0], "base_url": base_url} | settings)
