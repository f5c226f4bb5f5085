"""A user's own shell line as the model."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from thespider.agent.runners.contract import Reply
from thespider.agent.runners.driver import Turn, cut_off, last_words
from thespider.agent.runners.process import CERTIFICATES, PROXIES, environment, run_process, scratch_folder
from thespider.client.config import Model
from thespider.wire.reports import Usage


class Command:
    requests = 1
    repairs = False

    def __init__(self, model: Model, line: str, variables: Sequence[str] = (), *, in_folder: bool = False) -> None:
        """`variables` and `in_folder` are those of the preset that the line replaces."""
        self._line = line
        self._in_folder = in_folder
        self._variables = (*PROXIES, *CERTIFICATES, *variables, *model.env, *filter(None, [model.api_key_env]))

    def version(self) -> str:
        return "command"

    def login(self) -> str:
        return "whatever its command uses"

    def problem(self) -> str | None:
        return None

    def send(self, turn: Turn) -> Reply:
        question = turn.question
        prompt = turn.prompt(f"The code is in the folder {question.folder}. Paths are relative to it.").encode()
        with scratch_folder() as scratch:
            prompt_path, files_path, empty = scratch / "prompt.md", scratch / "files.json", scratch / "empty"
            prompt_path.write_bytes(prompt)
            files_path.write_text(json.dumps(list(dict.fromkeys(part.path for part in question.files))))
            empty.mkdir()
            finished = run_process(
                ["/bin/sh", "-c", self._line.replace("{prompt_path}", str(prompt_path))],
                cwd=question.folder if self._in_folder else empty,
                env=environment(self._variables)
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
        elif finished.exit_code:
            reply.message = f"exit code {finished.exit_code}: {last_words(finished.stderr)}".removesuffix(": ")
        return reply


def stated_usage(answer: dict[str, Any]) -> Usage:
    """The `usage` of a command's answer. A figure that makes no sense is unknown."""
    stated = answer.get("usage")
    if not isinstance(stated, dict):
        return Usage()
    figures = {name: value for name, value in stated.items() if type(value) in (int, float) and 0 <= value <= 10**9}
    tokens = {field.name: int(figures[field.name]) for field in fields(Usage) if field.name in figures}
    return replace(Usage(**tokens), cost_usd=figures.get("cost_usd"))
