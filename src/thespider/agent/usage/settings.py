"""Adding the hook to a coding agent's settings and taking it out, with all else left as it was."""

import json
import re
import shlex
import stat
import tomllib
from pathlib import Path
from typing import Any

from thespider.agent.usage.installation import SCRIPT_NAME, program_folder, script_path
from thespider.agent.usage.transcripts import Program
from thespider.client.errors import UsageFailure
from thespider.client.home import write_private

_CLAUDE_EVENTS = ("Stop", "StopFailure", "SessionEnd")
# Codex has one `notify` program, which gets the payload as its last argument. Ours goes before the user's own, and
# runs that one even if our script is gone.
_RELAY = 'for last do :; done; printf %s "$last" | "$0" codex 2>/dev/null; [ $# -lt 2 ] || exec "$@"'
_ADDED = "  # added by `thespider hook install`"
_STRING = r"""\s*(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')\s*"""
_NOTIFY = r"""^[ \t]*["']?notify["']?[ \t]*=[ \t]*\["""


def settings_path(program: Program) -> Path:
    return program_folder(program) / ("settings.json" if program == "claude" else "config.toml")


def edited(program: Program, path: Path, *, hooked: bool) -> str:
    """What the file should hold. A file that cannot be understood is refused."""
    try:
        text = (_claude if program == "claude" else _codex)(_read(path), hooked)
        return text.encode().decode()  # a lone surrogate could not be saved
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageFailure(f"{path} was left alone, because it cannot be read: {error}", "invalid_file") from error


def is_hooked(path: Path) -> bool:
    return path.exists() and SCRIPT_NAME.encode() in path.read_bytes()


def save(path: Path, text: str) -> None:
    """In one step, through a link such as dotfile managers make, and with the mode that it had."""
    if text == _read(path):
        return
    target = path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    target.parent.mkdir(parents=True, exist_ok=True)
    write_private(target, text.encode())
    target.chmod(mode)


def _read(path: Path) -> str:
    return path.read_bytes().decode() if path.exists() else ""


def _claude(text: str, hooked: bool) -> str:
    settings = json.loads(text.removeprefix("\ufeff").strip() or "{}")
    before = json.dumps(settings)
    hooks = settings.setdefault("hooks", {}) if hooked else settings.get("hooks", {})
    ours = {"hooks": [{"type": "command", "command": f"{shlex.quote(str(script_path()))} claude 2>/dev/null || true"}]}
    for event in _CLAUDE_EVENTS:
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} is not a list")
        if hooked and ours in groups:
            continue
        if kept := [*filter(None, map(_without_ours, groups)), *[ours] * hooked]:
            hooks[event] = kept
        elif groups:
            del hooks[event]
    if json.dumps(settings) == before:
        return text
    if not hooks:
        del settings["hooks"]
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _without_ours(group: dict[str, Any]) -> dict[str, Any] | None:
    others = [hook for hook in group.get("hooks", []) if SCRIPT_NAME not in hook.get("command", "")]
    if others == group.get("hooks", []):
        return group
    return group | {"hooks": others} if others else None


def _codex(text: str, hooked: bool) -> str:
    """The text is edited in place, to keep its comments, and the result is read back as proof."""
    mark, text = text[: text.startswith("\ufeff")], text.removeprefix("\ufeff")
    settings = tomllib.loads(text)
    notify = settings.pop("notify", [])
    has_ours = notify[:3] == ["/bin/sh", "-c", _RELAY]
    ours = ["/bin/sh", "-c", _RELAY, str(script_path())] * hooked
    wanted = ours + notify[4 * has_ours :]
    if wanted == notify:
        return mark + text
    items = json.dumps(ours, ensure_ascii=False)[1:-1]
    newline = "\r\n" if "\r\n" in text else "\n"
    candidates = [f"notify = [{items}]{_ADDED}{newline}{text}", re.sub(rf"(?m)^notify = .*{_ADDED}\r?\n", "", text)]
    old = rf"{_STRING}(?:,{_STRING}){{3}}(?:, ?)?" if has_ours else ""
    for found in re.finditer(rf"(?m)({_NOTIFY}){old}", text):
        candidates.append(text[: found.end(1)] + (items and f"{items}, ") + text[found.end() :])
    for candidate in candidates:
        try:
            result = tomllib.loads(candidate)
        except ValueError:
            continue
        if result.pop("notify", []) == wanted and result == settings:
            return mark + candidate
    raise ValueError("its `notify` is not a plain list")
