"""OpenCode."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from thespider.agent.process import Finished
from thespider.agent.runners.base import Reply
from thespider.agent.runners.llm import costs, failures
from thespider.agent.runners.llm.driver import MAX_REQUESTS, Turn
from thespider.agent.runners.llm.presets.logins import Login, folder_from, setting, stored_json
from thespider.agent.runners.llm.presets.preset import Event, Launch, Preset
from thespider.agent.runners.llm.providers import NATIVE, endpoint, is_gateway, key_variables, provider_of
from thespider.schemas.reports import Usage

# These do not stop a checkout's plugins. Starting in an empty folder does.
_DISABLED = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
_STREAM_ERROR = re.compile(
    rb'timestamp=.* message="stream error" .* error\.error="?(?:AI_\w+: )?(.*?)"?$', re.MULTILINE
)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:\w+ File|Move to): *(.+)", re.MULTILINE)
_API_VERSIONS = {"anthropic": "/v1", "google": "/v1beta"}  # which its addresses include
_KEY = "THESPIDER_MODEL_KEY"


class OpenCode(Preset):
    name = "opencode"
    package = "opencode-ai"
    tested_version = "1.19.5"
    how_to_log_in = "run `opencode auth login`"
    login_variables = ("XDG_DATA_HOME", "XDG_CONFIG_HOME")

    @property
    def key_variables(self) -> tuple[str, ...]:
        return key_variables(self.model)

    @staticmethod
    def login_folder() -> Path:
        return folder_from("XDG_DATA_HOME", ".local/share") / "opencode"

    def stored_login(self) -> Login | None:
        provider = provider_of(self.model.code)
        stored = stored_json(self.login_folder() / "auth.json").get(provider)
        if provider == "openai" and setting(stored, "type") == "oauth" and is_gateway(self.address()):
            return None  # with ChatGPT's login it sends to ChatGPT, whatever the address
        return Login(f"your {provider} login in OpenCode") if stored else None

    def find_login(self) -> Login | None:
        keyless = self.model.base_url and not self.model.api_key_env
        return super().find_login() or (Login(f"no key, at {self.model.base_url}", "none") if keyless else None)

    def address(self) -> str | None:
        """The address that the user's own config, or the provider's usual variable, gives the provider."""
        name = provider_of(self.model.code)
        config = stored_json(folder_from("XDG_CONFIG_HOME", ".config") / "opencode/opencode.json")
        if address := setting(config, "provider", name, "options", "baseURL"):
            return str(address)
        if name in NATIVE and (address := endpoint(self.model)):
            version = _API_VERSIONS.get(name, "")
            return address.rstrip("/").removesuffix(version) + version
        return None

    @contextlib.contextmanager
    def launch(self, turn: Turn, home: Path, cwd: Path) -> Iterator[Launch]:
        name = provider_of(self.model.code)
        provider: dict[str, Any] = {"models": {self.model_name: {}}, "options": {}}
        if self.model.base_url:
            provider |= {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": self.model.base_url}}
        elif gateway := self.address():
            provider["options"]["baseURL"] = gateway
        permission = {
            "*": "deny",
            **dict.fromkeys(("read", "grep", "glob", *(["edit"] if turn.writes else [])), "allow"),
            "external_directory": {"*": "deny", f"{turn.question.folder}/*": "allow"},
        }
        launch = Launch(
            [
                *("run", "--pure", "--format", "json", f"--model={name}/{self.model_name}", "--title", "audit"),
                *("--print-logs", "--log-level", "ERROR"),
                *([f"--variant={self.model.effort}"] if self.model.effort else []),
            ],
            {f"OPENCODE_DISABLE_{feature}": "1" for feature in _DISABLED}
            | {"OPENCODE_PERMISSION": json.dumps(permission), "npm_config_offline": "true"},
        )
        # It runs the plugins of every folder above its own, /tmp included, up to a repository's root.
        repository = cwd / ".git"
        for part in ("objects", "refs"):
            (repository / part).mkdir(parents=True)
        (repository / "HEAD").write_text("ref: refs/heads/main\n")
        launch.variables["GIT_DIR"] = str(repository)
        login = self.find_login()
        if login and login.key:
            provider["options"]["apiKey"] = f"{{env:{_KEY}}}"
            launch.variables[_KEY] = login.key
        elif login:
            # It rewrites this file in place, so through a link a refreshed token reaches the user's own.
            original, link = (self.login_folder() / "auth.json").resolve(), home / ".local/share/opencode/auth.json"
            link.parent.mkdir(parents=True)
            link.symlink_to(original)
            launch.shared.append(original)
        config: dict[str, Any] = {"provider": {name: provider}, "agent": {"build": {"steps": MAX_REQUESTS}}}
        # A formatter or language server would run the checkout's own programs after an edit.
        config |= {"formatter": False, "lsp": False, "snapshot": False, "share": "disabled"}
        launch.variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        yield launch

    def impatience(self) -> Callable[[bytes], bool]:
        errors_in_a_row = 0

        def gives_up(line: bytes) -> bool:
            nonlocal errors_in_a_row
            if line.startswith(b'{"type":"step_finish"'):
                errors_in_a_row = 0
            errors_in_a_row += bool(_STREAM_ERROR.match(line))
            return errors_in_a_row >= 2

        return gives_up

    def read(self, events: list[Event], finished: Finished) -> Reply:
        def parts(kind: str) -> list[Event]:
            return [event["part"] for event in events if event.get("type") == kind]

        texts, steps = parts("text"), parts("step_finish")
        reply = Reply(
            text=texts[-1]["text"] if texts else "",
            read=[str(call["state"]["input"].get("filePath")) for call in parts("tool_use") if call["tool"] == "read"],
            written=[path for call in parts("tool_use") for path in _written(call["tool"], call["state"]["input"])],
            usage=costs.total(*map(_usage, steps)),
        )
        error = next((event["error"] for event in events if event.get("type") == "error"), None)
        reason = steps[-1]["reason"] if steps else None
        if reason == "content-filter":
            failures.record_refusal(reply)
        elif reason == "length":
            failures.record_cut_short(reply)
        elif error:
            data = error.get("data", {})
            failures.record_error(reply, data.get("message") or error["name"], data.get("statusCode"))
        elif finished.ending == "aborted":
            failures.record_error(reply, _STREAM_ERROR.findall(finished.stderr)[-1].decode(errors="replace"))
        if reply.failure in ("auth", "quota") and not steps:
            reply.usage = failures.nothing_used()
        return reply


def _written(tool: str, arguments: Event) -> list[str]:
    if tool in ("write", "edit"):
        return [str(arguments.get("filePath"))]
    return _PATCHED_FILE.findall(arguments.get("patchText", ""))


def _usage(step: Event) -> Usage:
    tokens = step["tokens"]
    if not tokens["input"] and not tokens["output"]:
        return Usage()  # the service gave no counts
    return Usage(
        input_tokens=tokens["input"],
        output_tokens=tokens["output"] + tokens["reasoning"],
        cache_read_tokens=tokens["cache"]["read"],
        cache_write_tokens=tokens["cache"]["write"],
        cost_usd=step["cost"] or None,  # it says 0 for a model without a price
    )
