"""A user's own shell line as the model."""

import json
import re
from dataclasses import fields, replace
from typing import Any

from thespider.agent.runners import sandbox
from thespider.agent.runners.contract import Reply
from thespider.agent.runners.driver import Turn, cut_off, last_words
from thespider.agent.runners.presets.preset import Preset
from thespider.agent.runners.process import CERTIFICATES, PROXIES, environment, run_process, scratch_folder
from thespider.client.config import Model
from thespider.wire.reports import Usage


class Command:
    requests = 1

    def __init__(self, model: Model, line: str, preset: Preset | None) -> None:
        """A line that replaces a preset starts where that would, and gets its keys."""
        self._line = line
        self._preset = preset
        self._variables = [*PROXIES, *CERTIFICATES, *model.env, *filter(None, [model.api_key_env])]
        if preset:
            self._variables += (*preset.key_variables, *preset.passed_on, *preset.login_variables)

    def version(self) -> str:
        return "command"

    def login(self) -> str:
        return "whatever its command uses"

    def problem(self) -> str | None:
        return None

    def send(self, turn: Turn) -> Reply:
        question = turn.question
        prompt = turn.prompt(turn.location, with_contents=False).encode()
        with scratch_folder() as scratch:
            prompt_path, files_path, empty = scratch / "prompt.md", scratch / "files.json", scratch / "empty"
            prompt_path.write_bytes(prompt)
            files_path.write_text(json.dumps(list(dict.fromkeys(part.path for part in question.files))))
            empty.mkdir()
            cwd = question.folder if self._preset and self._preset.starts_in_folder else empty
            argv = ["/bin/sh", "-c", self._line.replace("{prompt_path}", str(prompt_path))]
            variables = environment(self._variables)
            if turn.writes and not sandbox.why_unavailable():
                logins = [self._preset.login_folder()] if self._preset else []
                argv[:0] = sandbox.read_only(cwd=cwd, writable=[question.folder, scratch, *logins], network=True)
                variables["TMPDIR"] = str(scratch)
            finished = run_process(
                argv,
                cwd=cwd,
                env=variables
                | {
                    "THESPIDER_SNAPSHOT": str(question.folder),
                    "THESPIDER_TASK": question.task,
                    "THESPIDER_FILES": str(files_path),
                    "THESPIDER_BEGIN": turn.markers.begin,
                    "THESPIDER_END": turn.markers.end,
                },
                stdin=prompt,
                timeout=turn.timeout,
                stop=question.stop,
            )
        reply = Reply(text=finished.stdout.decode(errors="replace"), raw_output=finished.output)
        if failure := cut_off(finished, turn.timeout):
            reply.failure, reply.message = failure
        elif turn.writes and (refused := _refused_write(finished.stderr)):
            reply.failure, reply.overstepped = "invalid_output", True
            reply.message = f"the sandbox stopped a write outside the repository: {refused}"
        elif finished.exit_code:
            reply.message = f"exit code {finished.exit_code}: {last_words(finished.stderr)}".removesuffix(": ")
        return reply


def _refused_write(stderr: bytes) -> str | None:
    """The complaint of a program that ran into the sandbox. Tools that merely miss their cache carry on."""
    lines = (line for line in stderr.splitlines() if b"read-only file system" in line.lower())
    return next((last_words(line) for line in lines if not re.search(rb"(?i)cache|^bwrap:", line)), None)


def stated_usage(answer: dict[str, Any]) -> Usage:
    """The `usage` of a command's answer. A figure that makes no sense is unknown."""
    stated = answer.get("usage")
    if not isinstance(stated, dict):
        return Usage()
    figures = {name: value for name, value in stated.items() if type(value) in (int, float) and 0 <= value <= 10**9}
    tokens = {field.name: int(figures[field.name]) for field in fields(Usage) if field.name in figures}
    return replace(Usage(**tokens), cost_usd=figures.get("cost_usd"))
