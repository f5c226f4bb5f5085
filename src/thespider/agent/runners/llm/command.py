"""A user's own shell line as the model."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from thespider.agent.process import CERTIFICATES, PROXIES, Finished, environment, run_process, scratch_folder
from thespider.agent.runners import sandbox
from thespider.agent.runners.base import Reply
from thespider.agent.runners.limits import limit_failure
from thespider.agent.runners.llm.driver import Turn
from thespider.agent.runners.llm.failures import record_refused_write
from thespider.agent.runners.llm.presets.preset import Preset
from thespider.client.config import Model
from thespider.schemas.reports import Usage


class Command:
    requests = 1

    def __init__(self, model: Model, line: str, preset: Preset | None) -> None:
        """A line that replaces a preset starts where that would, and gets its keys."""
        self._line = line
        self._preset = preset
        self._variables = [*PROXIES, *CERTIFICATES, *model.env]
        if model.api_key_env:
            self._variables.append(model.api_key_env)
        if preset:
            self._variables += (*preset.key_variables, *preset.service_variables, *preset.login_variables)

    def version(self) -> str:
        return "command"

    def login(self) -> str:
        return "whatever its command uses"

    def problem(self) -> str | None:
        return None

    def send(self, turn: Turn) -> Reply:
        with scratch_folder() as scratch:
            finished = self._run(turn, scratch)
        reply = Reply(text=finished.stdout.decode(errors="replace"), raw_output=finished.output)
        if failure := limit_failure(finished.ending, turn.timeout):
            reply.failure, reply.message = failure
            return reply
        if finished.exit_code:
            reply.message = finished.complaint
        if turn.writes:
            record_refused_write(reply, finished.stderr.decode(errors="replace"))
        return reply

    def _run(self, turn: Turn, scratch: Path) -> Finished:
        question = turn.question
        prompt = turn.prompt(turn.location, with_contents=False).encode()
        prompt_path = scratch / "prompt.md"
        prompt_path.write_bytes(prompt)
        files_path = scratch / "files.json"
        files_path.write_text(json.dumps(list(dict.fromkeys(part.path for part in question.files))))
        empty = scratch / "empty"
        empty.mkdir()

        cwd = question.folder if self._preset and self._preset.starts_in_folder else empty
        argv = ["/bin/sh", "-c", self._line.replace("{prompt_path}", str(prompt_path))]
        variables = environment(self._variables)
        service = self._preset.service() if self._preset else None
        if service:
            variables |= service.variables
        if turn.writes and not sandbox.why_unavailable():
            logins = [self._preset.login_folder()] if self._preset else []
            argv = sandbox.read_only(cwd=cwd, writable=[question.folder, scratch, *logins], network=True) + argv
            variables["TMPDIR"] = str(scratch)
        variables |= {
            "THESPIDER_SNAPSHOT": str(question.folder),
            "THESPIDER_TASK": question.task,
            "THESPIDER_FILES": str(files_path),
            "THESPIDER_BEGIN": turn.markers.begin,
            "THESPIDER_END": turn.markers.end,
        }
        if question.allowance_usd is not None:
            variables["THESPIDER_ALLOWANCE_USD"] = f"{question.allowance_usd:.6f}"
        return run_process(argv, cwd=cwd, env=variables, stdin=prompt, timeout=turn.timeout, stop=question.stop)


def read_stated_usage(answer: dict[str, Any]) -> Usage:
    """Read the `usage` of a command's answer. A figure that makes no sense is unknown."""
    stated = answer.get("usage")
    if not isinstance(stated, dict):
        return Usage()
    figures = {name: value for name, value in stated.items() if type(value) in (int, float) and 0 <= value <= 10**9}
    tokens = {field.name: int(figures[field.name]) for field in fields(Usage) if field.name in figures}
    return replace(Usage(**tokens), cost_usd=figures.get("cost_usd"))
