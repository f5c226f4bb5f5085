"""The coding agents: for each, how to start it safely and how to read its events."""

from thespider.agent.runners.presets.claude import Claude
from thespider.agent.runners.presets.codex import Codex
from thespider.agent.runners.presets.gemini import Gemini
from thespider.agent.runners.presets.opencode import OpenCode
from thespider.agent.runners.presets.preset import Preset

PRESETS: dict[str, type[Preset]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}
