"""The one thing that differs between a command, a coding agent and an API: how a prompt gets its reply."""

from typing import Protocol

import msgspec

from thespider.agent.runners.base import Question, Reply
from thespider.agent.runners.llm.answers import Markers
from thespider.agent.runners.llm.sources import contents_section
from thespider.schemas.text import storable

MAX_REQUESTS = 80  # for one question


class Turn(msgspec.Struct, frozen=True):
    """One prompt to a model, and the time that it has to reply."""

    question: Question
    markers: Markers
    timeout: float

    def prompt(self, access: str, *, with_contents: bool, marked: bool = True) -> str:
        """Build the whole prompt. `access` tells the model where the code is and how to get at it."""
        return "".join(self.prompt_blocks(access, with_contents=with_contents, marked=marked))

    def prompt_blocks(self, access: str, *, with_contents: bool, marked: bool = True) -> list[str]:
        """Return the prompt in blocks: what all slices share, what one slice's passes share, and the rest."""
        question = self.question
        # Fixed text comes first, because agents take a leading `/` for a command.
        first = f"This is an unattended {question.task} task. Nobody can answer questions, so finish it yourself."
        contents = contents_section(question.folder, question.files) if with_contents and question.files else ""
        blocks = (
            _paragraphs(first, access, question.instructions),
            _paragraphs(contents),
            _paragraphs(question.closing) + self.markers.answer_format(question.schema, marked=marked),
        )
        return [str(storable(block)) for block in blocks if block]

    @property
    def writes(self) -> bool:
        return self.question.task == "fix"

    @property
    def location(self) -> str:
        return f"The code is in the folder {self.question.folder}, and paths are relative to it."


def _paragraphs(*texts: str) -> str:
    return "".join(f"{text}\n\n" for text in texts if text)


class Driver(Protocol):
    @property
    def requests(self) -> int:
        """About how many requests a review takes, for estimates."""

    def version(self) -> str: ...

    def login(self) -> str: ...

    def problem(self) -> str | None:
        """Say why it cannot run here, with the remedy."""

    def send(self, turn: Turn) -> Reply:
        """Send the prompt, and return the reply's text, usage and failure. The caller reads the answer.

        It keeps to the question's allowance as far as it can, and sets `charge_usd` only if the usage misses a request.
        """
