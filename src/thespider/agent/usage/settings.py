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


def edit_settings(program: Program, path: Path, *, hooked: bool) -> str:
    """Return what the file should hold, with or without the hook. A file that cannot be understood is refused."""
    edit = _edit_claude_settings if program == "claude" else _edit_codex_config
    try:
        text = edit(_read(path), hooked)
        return text.encode().decode()  # a lone surrogate could not be saved
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageFailure(f"{path} was left alone, because it cannot be read: {error}", "invalid_file") from error


def is_hooked(path: Path) -> bool:
    return path.exists() and SCRIPT_NAME.encode() in path.read_bytes()


def save(path: Path, text: str) -> None:
    """Replace the file in one step and keep its mode. A link, such as dotfile managers make, is followed."""
    if text == _read(path):
        return
    target = path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    target.parent.mkdir(parents=True, exist_ok=True)
    write_private(target, text.encode())
    target.chmod(mode)


def _read(path: Path) -> str:
    return path.read_bytes().decode() if path.exists() else ""


def _edit_claude_settings(text: str, hooked: bool) -> str:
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
        kept = [group for group in map(_remove_our_hook, groups) if group]
        if hooked:
            kept.append(ours)
        if kept:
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


def _remove_our_hook(group: dict[str, Any]) -> dict[str, Any] | None:
    others = [hook for hook in group.get("hooks", []) if SCRIPT_NAME not in hook.get("command", "")]
    if others == group.get("hooks", []):
        return group
    return group | {"hooks": others} if others else None


def _edit_codex_config(text: str, hooked: bool) -> str:
    """Edit the text in place, to keep its comments. Each candidate edit is parsed, as proof that it is right."""
    byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(byte_order_mark)
    settings = tomllib.loads(text)
    notify = settings.pop("notify", [])
    relay = ["/bin/sh", "-c", _RELAY]
    has_ours = notify[: len(relay)] == relay
    users_own = notify[len(relay) + 1 :] if has_ours else notify
    ours = [*relay, str(script_path())] if hooked else []
    wanted = ours + users_own
    if wanted == notify:
        return byte_order_mark + text
    for candidate in _list_notify_edits(text, ours, has_ours):
        try:
            result = tomllib.loads(candidate)
        except ValueError:
            continue
        if result.pop("notify", []) == wanted and result == settings:
            return byte_order_mark + candidate
    raise ValueError("its `notify` is not a plain list")


def _list_notify_edits(text: str, ours: list[str], has_ours: bool) -> list[str]:
    """List the ways to put `ours` at the start of `notify`: add our line, remove it, or edit the user's list."""
    items = json.dumps(ours, ensure_ascii=False)[1:-1]
    newline = "\r\n" if "\r\n" in text else "\n"
    with_our_line = f"notify = [{items}]{_ADDED}{newline}{text}"
    without_our_line = re.sub(rf"(?m)^notify = .*{_ADDED}\r?\n", "", text)
    edits = [with_our_line, without_our_line]
    old_items = rf"{_STRING}(?:,{_STRING}){{3}}(?:, ?)?" if has_ours else ""
    new_items = f"{items}, " if items else ""
    for match in re.finditer(rf"(?m)({_NOTIFY}){old_items}", text):
        edits.append(text[: match.end(1)] + new_items + text[match.end() :])
    return edits
