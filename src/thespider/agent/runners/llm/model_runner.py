"""A language model as a runner: any question, and the review that is built on one."""

import functools
import time
from dataclasses import replace
from itertools import filterfalse

import msgspec

from thespider.agent.process import scratch_folder
from thespider.agent.prompts import repair_instructions
from thespider.agent.runners.base import Question, ReadFile, Reply, Review, ReviewResult
from thespider.agent.runners.llm import costs, failures
from thespider.agent.runners.llm.answers import Markers, Unreadable
from thespider.agent.runners.llm.command import stated_usage
from thespider.agent.runners.llm.driver import Driver, Turn
from thespider.agent.runners.llm.reviews import relative_path, review_outcome, review_schema
from thespider.agent.runners.llm.sources import OutOfBounds
from thespider.agent.runners.llm.working_copy import Draft
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.agent.source.languages import file_suffix
from thespider.client.config import Model
from thespider.schemas.enums import Profile

_FRAME_VERSION = 1  # of what we put around a pass's text: the answer format and the tools
# Translations and tables: bulky, and the secret scan finds all that a model would.
_NOT_FOR_MODELS = frozenset(["po", "pot", "xlf", "xliff", "csv", "tsv"])


class ModelRunner:
    def __init__(self, model: Model, driver: Driver) -> None:
        self.model = model
        self.driver = driver
        self._chosen = compile_file_filter(model.files)

    def identity(self) -> str:
        return self._identity

    @functools.cached_property
    def _identity(self) -> str:
        model = self.model
        settings = (model.code, model.agent, model.effort, model.command, model.base_url, model.inline, model.env)
        return msgspec.json.encode((self.driver.version(), _FRAME_VERSION, *settings)).decode()

    def login(self) -> str:
        return self.driver.login()

    def takes(self, path: str, profile: Profile, read: ReadFile = bytes) -> bool:
        return self._chosen(path) and bool(self.model.files or file_suffix(path) not in _NOT_FOR_MODELS)

    def estimate_usd(self, size: int) -> float:
        return costs.estimate_usd(self.model, size, self.driver.requests)

    def review(self, review: Review) -> ReviewResult:
        paths = list(dict.fromkeys(part.path for part in review.files))
        question = Question(
            task="review",
            instructions=review.instructions,
            schema=review_schema(review.profile, paths if self.model.inline else ()),
            folder=review.snapshot,
            files=review.files,
            stop=review.stop,
        )
        return review_outcome(replace(review, snapshot=review.snapshot.resolve()), self.ask(question))

    def ask(self, question: Question) -> Reply:
        """Like `review`, it is safe in threads and reports a failure instead of raising it.

        A `fix` changes the work tree only if it ends without a failure.
        """
        question = replace(question, folder=question.folder.resolve())
        try:
            return self._fix(question) if question.task == "fix" else self._answer(question)
        except OSError as error:
            return Reply(failure="crashed", message=str(error))

    def _fix(self, question: Question) -> Reply:
        with scratch_folder() as scratch:
            draft = Draft(question.folder, scratch / "code")
            reply = self._answer(replace(question, folder=scratch / "code"))
            if not reply.failure:
                try:
                    draft.apply(filterfalse(failures.SCRATCH_FILE.fullmatch, reply.written))
                except OutOfBounds as error:
                    failures.record_overstep(reply, str(error)[:600])
        return reply

    def _answer(self, question: Question) -> Reply:
        deadline = time.monotonic() + self.model.timeout_seconds
        reply, garbled = self._exchange(question, self.model.timeout_seconds)
        if garbled and (seconds_left := deadline - time.monotonic()) > 1:
            self._repair(question, reply, seconds_left)
        if reply.read is not None:
            paths = {relative_path(path, question.folder) for path in reply.read}
            reply.read = sorted(path for path in paths if not path.startswith(("/", "../")))
        return reply

    def _repair(self, question: Question, reply: Reply, timeout: float) -> None:
        """One cheap try: the model gets its own message back, without the code."""
        with scratch_folder() as empty:
            instructions = repair_instructions(reply.message or "", reply.text)
            again = replace(question, instructions=instructions, folder=empty, files=[])
            repaired, _ = self._exchange(again, timeout)
        reply.usage = costs.total(reply.usage, repaired.usage)
        reply.raw_output += f"\n--- repair ---\n{repaired.raw_output}"
        if repaired.answer:
            reply.answer, reply.failure, reply.message = repaired.answer, None, None
        elif repaired.failure == "cancelled":
            reply.failure, reply.message = repaired.failure, repaired.message

    def _exchange(self, question: Question, timeout: float) -> tuple[Reply, bool]:
        """The reply, and whether it is a whole answer in the wrong form."""
        turn = Turn(question, Markers.fresh(), timeout)
        reply = self.driver.send(turn)
        garbled = False
        if not reply.failure:
            try:
                reply.answer = turn.markers.answer_in(reply.text, bare=not self.model.command)
                reply.message = None
            except Unreadable as error:
                reply.failure, exited_badly = "invalid_output", bool(reply.message)
                reply.message = f"{error} ({reply.message})" if reply.message else str(error)
                if not self.model.command and failures.declines(reply.text):
                    failures.record_refusal(reply, f"it declined: {' '.join(reply.text.split())[:300]}")
                elif turn.writes and not exited_badly:  # the edits are a fix's real answer
                    reply.answer = {} if self.model.command else {"summary": reply.text}
                    reply.failure = reply.message = None
                else:
                    garbled = error.repairable and not (self.model.command or turn.writes)
        if self.model.command and reply.answer:
            reply.usage = stated_usage(reply.answer)
        unfinished = reply.failure in ("timeout", "cancelled")  # a request was under way, and nobody counted it
        reply.usage.cost_usd = None if unfinished else costs.cost_usd(self.model, reply.usage)
        return reply, garbled
