"""The one thing that differs between a command, a coding agent and an API: how a prompt gets its reply."""

from dataclasses import dataclass
from typing import Protocol

from thespider.agent.runners.answers import Markers
from thespider.agent.runners.contract import Question, Reply
from thespider.agent.runners.process import Finished
from thespider.wire.vocabulary import FailureKind


@dataclass(frozen=True)
class Turn:
    question: Question
    markers: Markers
    timeout: float

    def prompt(self, access: str, *, marked: bool = True) -> str:
        """The whole prompt. `access` tells the model where the code is and how to get at it."""
        # Fixed text comes first, because agents take a leading `/` for a command.
        return "\n\n".join(
            (
                f"This is an unattended {self.question.task} task. Nobody can answer questions, so finish it yourself.",
                access,
                self.question.instructions,
                self.markers.answer_format(self.question.schema, marked=marked),
            )
        )


class Driver(Protocol):
    @property
    def requests(self) -> int:
        """About how many requests a review takes, for estimates."""

    @property
    def repairs(self) -> bool:
        """Whether an unreadable answer is worth sending back once."""

    def version(self) -> str: ...

    def login(self) -> str: ...

    def problem(self) -> str | None:
        """Why it cannot run here, with the remedy."""

    def send(self, turn: Turn) -> Reply:
        """The reply's text, usage and failure. The answer is read from the text afterwards."""


def cut_off(finished: Finished, timeout: float) -> tuple[FailureKind, str] | None:
    """The failure of a process that ran into one of our limits."""
    failures: dict[str, tuple[FailureKind, str]] = {
        "timeout": ("timeout", f"no answer within {timeout:.0f} s; timeout_seconds sets this limit"),
        "cancelled": ("cancelled", "stopped before it had answered"),
        "overflow": ("invalid_output", "it printed more than 64 MiB"),
    }
    return failures.get(finished.ending)


def last_words(stderr: bytes) -> str:
    return " ".join(stderr.decode(errors="replace").split())[-400:]
