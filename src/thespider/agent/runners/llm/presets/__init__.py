"""The coding agents: for each, how to start it safely and how to read its events."""

from thespider.agent.runners.llm.presets.claude import Claude
from thespider.agent.runners.llm.presets.codex import Codex
from thespider.agent.runners.llm.presets.gemini import Gemini
from thespider.agent.runners.llm.presets.opencode import OpenCode
from thespider.agent.runners.llm.presets.preset import Preset

PRESETS: dict[str, type[Preset]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}
