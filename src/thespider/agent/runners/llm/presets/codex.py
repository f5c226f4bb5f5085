"""Codex."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from thespider.agent.process import Finished
from thespider.agent.runners.base import Reply
from thespider.agent.runners.llm import failures
from thespider.agent.runners.llm.driver import Turn
from thespider.agent.runners.llm.presets.logins import Login, folder_from, setting, stored_json, with_link_target
from thespider.agent.runners.llm.presets.preset import Event, Launch, Preset
from thespider.agent.runners.llm.presets.services import Service
from thespider.schemas.reports import Usage

# Never add `-s read-only`: it overrides the permissions below, and makes the whole machine readable.
_ISOLATION = ("--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules")
_SETTINGS = (
    'approval_policy="never"',
    'default_permissions="audit"',
    'shell_environment_policy.inherit="core"',  # or its commands see the API key
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "agents.enabled=false",  # newer models get sub-agents even with the feature below off
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
)
_DISABLED = (
    *("plugins", "apps", "hooks", "shell_snapshot", "image_generation", "view_image", "multi_agent"),
    *("unbounded_connection_retries", "enable_request_compression"),
)
_HOPELESS = re.compile(rb'{"type":"error".{,20}Reconnecting\.\.\. 2/.*(status 401|high demand|Incomplete response)')
_REFUSAL = re.compile(r"(?:sandbox violation: .* reason=|router: error=)(.*)")
_STATUS = re.compile(r'status"?:? ?(\d{3})\b')


def _toml(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


class Codex(Preset):
    name = "codex"
    package = "@openai/codex"
    tested_version = "0.177.4"
    how_to_log_in = "run `codex login`"
    passed_on = ("OPENAI_BASE_URL",)
    login_variables = ("CODEX_HOME",)
    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY")

    @staticmethod
    def login_folder() -> Path:
        return folder_from("CODEX_HOME", ".codex")

    def stored_login(self) -> Login | None:
        stored = stored_json(self.login_folder() / "auth.json")
        if stored.get("tokens"):
            return Login("your ChatGPT subscription")
        key = stored.get("OPENAI_API_KEY")
        return Login("the API key that Codex has stored", key) if key else None

    def own_service(self) -> Service | None:
        path = self.login_folder() / "config.toml"
        try:
            config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            return None
        provider = setting(config, "profiles", str(config.get("profile")), "model_provider")
        provider = provider or config.get("model_provider", "openai")
        if provider != "openai":
            advice = "give its `base_url` and `api_key_env` in a [[model]] table"
            return Service(name=f"the provider {provider}", problem=f"reviews do not load {path}; {advice}")
        if address := config.get("openai_base_url"):
            return Service(name=f"the gateway in {path}", variables={"OPENAI_BASE_URL": str(address)}, has_login=False)
        return None

    @contextlib.contextmanager
    def launch(self, turn: Turn, home: Path, cwd: Path) -> Iterator[Launch]:
        installation = self.installation()
        assert installation
        # Its commands fail, and it still exits 0, if they cannot read its own files. Its patch tool needs `cwd`.
        access = dict.fromkeys((":minimal", *installation.needs, cwd), "read")
        access[turn.question.folder] = "write" if turn.writes else "read"
        settings = list(_SETTINGS)
        if turn.writes:  # or a tool's cache, or a long here-document, would count as a write outside the repository
            access[temporary := home.with_name("tmp")] = "write"
            settings.append(f"shell_environment_policy.set.HOME={_toml(temporary)}")
        entries = ",".join(f"{_toml(path)}={_toml(right)}" for path, right in access.items())
        settings.append(f"permissions.audit.filesystem={{{entries}}}")
        settings += [f"features.{feature}=false" for feature in _DISABLED]
        if self.model.effort:
            settings.append(f"model_reasoning_effort={_toml(self.model.effort)}")
        service = self.service()
        addresses = service.variables if service else os.environ
        if base_url := self.model.base_url or addresses.get("OPENAI_BASE_URL"):
            settings.append(f"openai_base_url={_toml(base_url)}")
        options = (word for setting in settings for word in ("-c", setting))
        launch = Launch(["exec", "--json", f"--model={self.model_name}", *_ISOLATION, *options, "-"], {})
        if turn.writes:  # a command that its sandbox stops gets no event
            launch.variables["RUST_LOG"] = "error,codex_sandboxing::violation=warn"
        login = self.find_login()
        if login and login.key:
            launch.variables["CODEX_API_KEY"] = login.key
        elif login:
            # A refresh token works once, so all runs share the real folder.
            launch.variables["CODEX_HOME"] = str(self.login_folder())
            launch.shared += with_link_target(self.login_folder(), "auth.json")
        yield launch

    def impatience(self) -> Callable[[bytes], bool]:
        return lambda line: bool(_HOPELESS.match(line))

    def refusals(self, finished: Finished) -> str:
        return "\n".join(_REFUSAL.findall(finished.stderr.decode(errors="replace")))

    def read(self, events: list[Event], finished: Finished) -> Reply:
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        texts = [item["text"] for item in items if item["type"] == "agent_message"]
        reply = Reply(text=texts[-1] if texts else "")  # it reads with shell commands, so which files is not known
        last = {event.get("type"): event for event in events}
        if completed := last.get("turn.completed"):
            usage = completed["usage"]
            cached, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens", 0)
            reply.usage = Usage(
                input_tokens=max(usage["input_tokens"] - cached - written, 0),
                output_tokens=usage["output_tokens"],
                cache_read_tokens=cached,
                cache_write_tokens=written,
            )
        elif error := last.get("turn.failed", {}).get("error") or last.get("error"):
            message = re.sub(r"^Reconnecting\.\.\. \d+/\d+ \((.*)\)$", r"\1", error["message"])
            status = _STATUS.search(message)
            if "max_output_tokens" in message:
                failures.record_cut_short(reply)
            else:
                failures.record_error(reply, message, int(status[1]) if status else None)
            if reply.failure in ("auth", "quota") and all(item["type"] == "error" for item in items):
                reply.usage = failures.nothing_used()
        return reply
