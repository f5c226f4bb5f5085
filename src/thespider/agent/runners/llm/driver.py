"""The one thing that differs between a command, a coding agent and an API: how a prompt gets its reply."""

from dataclasses import dataclass
from typing import Protocol

from thespider.agent.process import Ending, Finished
from thespider.agent.runners.base import Question, Reply
from thespider.agent.runners.llm.answers import Markers
from thespider.agent.runners.llm.sources import contents
from thespider.schemas.enums import FailureKind
from thespider.schemas.text import storable

MAX_REQUESTS = 80  # for one question


@dataclass(frozen=True)
class Turn:
    question: Question
    markers: Markers
    timeout: float

    def prompt(self, access: str, *, with_contents: bool, marked: bool = True) -> str:
        """The whole prompt. `access` tells the model where the code is and how to get at it."""
        question = self.question
        sections = (
            # Fixed text comes first, because agents take a leading `/` for a command.
            f"This is an unattended {question.task} task. Nobody can answer questions, so finish it yourself.",
            access,
            question.instructions,
            contents(question.folder, question.files) if with_contents and question.files else "",
            self.markers.answer_format(question.schema, marked=marked),
        )
        return str(storable("\n\n".join(filter(None, sections))))

    @property
    def writes(self) -> bool:
        return self.question.task == "fix"

    @property
    def location(self) -> str:
        return f"The code is in the folder {self.question.folder}, and paths are relative to it."


class Driver(Protocol):
    @property
    def requests(self) -> int:
        """About how many requests a review takes, for estimates."""

    def version(self) -> str: ...

    def login(self) -> str: ...

    def problem(self) -> str | None:
        """Why it cannot run here, with the remedy."""

    def send(self, turn: Turn) -> Reply:
        """The reply's text, usage and failure. The answer is read from the text afterwards."""


def cut_off(finished: Finished, timeout: float) -> tuple[FailureKind, str] | None:
    """The failure of a process that ran into one of our limits."""
    return limit_failures(timeout).get(finished.ending)


def limit_failures(timeout: float) -> dict[Ending, tuple[FailureKind, str]]:
    return {
        "timeout": ("timeout", f"no answer within {timeout:.0f} s; timeout_seconds sets this limit"),
        "cancelled": ("cancelled", "stopped before it had answered"),
        "overflow": ("invalid_output", "it printed more than 64 MiB"),
    }
