"""A language model as a runner: any question, and the review that is built on one."""

import functools
import time

import msgspec
from msgspec.structs import replace

from thespider.agent.process import scratch_folder
from thespider.agent.prompts import repair_instructions
from thespider.agent.runners.base import Question, ReadFile, Reply, Review, ReviewResult
from thespider.agent.runners.llm import costs, failures
from thespider.agent.runners.llm.answers import Markers, Unreadable
from thespider.agent.runners.llm.command import read_stated_usage
from thespider.agent.runners.llm.driver import Driver, Turn
from thespider.agent.runners.llm.review_parsing import read_review, relative_path, review_question
from thespider.agent.runners.llm.sources import OutOfBounds
from thespider.agent.runners.llm.working_copy import WorkingCopy
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.client.config import Model
from thespider.schemas.enums import Profile

_FRAME_VERSION = 1  # of what we put around a pass's text: the answer format and the tools


class ModelRunner:
    def __init__(self, model: Model, driver: Driver) -> None:
        self.model = model
        self.driver = driver
        self._is_chosen = compile_file_filter(model.files)

    @property
    def whole_program(self) -> bool:
        return False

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
        return self._is_chosen(path)

    def estimate_usd(self, size: int) -> float:
        return costs.estimate_usd(self.model, size, self.driver.requests)

    def review(self, review: Review) -> ReviewResult:
        question = review_question(review, inline=self.model.inline)
        return read_review(replace(review, snapshot=review.snapshot.resolve()), self.ask(question))

    def ask(self, question: Question) -> Reply:
        """Put a question to the model. A `fix` changes the work tree only if it ends without a failure.

        Like `review`, it is safe in threads and reports a failure instead of raising it.
        """
        question = replace(question, folder=question.folder.resolve())
        try:
            return self._fix(question) if question.task == "fix" else self._answer(question)
        except OSError as error:
            return Reply(failure="crashed", message=str(error))

    def _fix(self, question: Question) -> Reply:
        with scratch_folder() as scratch:
            working_copy = WorkingCopy(question.folder, scratch / "code")
            reply = self._answer(replace(question, folder=scratch / "code"))
            if reply.failure:
                return reply
            written = [path for path in reply.written if not failures.SCRATCH_FILE.fullmatch(path)]
            try:
                working_copy.apply(written)
            except OutOfBounds as error:
                failures.record_overstep(reply, str(error)[:600])
        return reply

    def _answer(self, question: Question) -> Reply:
        deadline = time.monotonic() + self.model.timeout_seconds
        reply, garbled = self._exchange(question, self.model.timeout_seconds)
        seconds_left = deadline - time.monotonic()
        if garbled and seconds_left > 1:
            self._repair(question, reply, seconds_left)
        if reply.read is not None:
            paths = {relative_path(path, question.folder) for path in reply.read}
            reply.read = sorted(path for path in paths if not path.startswith(("/", "../")))
        return reply

    def _repair(self, question: Question, reply: Reply, timeout: float) -> None:
        """Ask once for the answer in the right form. It is cheap: the model gets no code this time."""
        instructions = repair_instructions(reply.message or "", reply.text)
        if question.allowance_usd is not None:
            question = replace(question, allowance_usd=question.allowance_usd - (reply.charge_usd or 0))
            if costs.estimate_usd(self.model, len(instructions), 1) > (question.allowance_usd or 0):
                return
        with scratch_folder() as empty:
            again = replace(question, instructions=instructions, closing="", folder=empty, files=[])
            repaired, _ = self._exchange(again, timeout)
        reply.usage = costs.total(reply.usage, repaired.usage)
        reply.charge_usd = (reply.charge_usd or 0) + (repaired.charge_usd or 0)
        reply.raw_output += f"\n--- repair ---\n{repaired.raw_output}"
        if repaired.answer:
            reply.answer = repaired.answer
            reply.failure = None
            reply.message = None
        elif repaired.failure == "cancelled":
            reply.failure = repaired.failure
            reply.message = repaired.message

    def _exchange(self, question: Question, timeout: float) -> tuple[Reply, bool]:
        """Send one prompt. Return the reply, and whether it is a whole answer in the wrong form."""
        turn = Turn(question, Markers.generate(), timeout)
        reply = self.driver.send(turn)
        garbled = False
        if not reply.failure:
            try:
                reply.answer = turn.markers.read_answer(reply.text, bare=not self.model.command)
                reply.message = None
            except Unreadable as error:
                self._record_unreadable(reply, turn, error)
                is_invalid = reply.failure == "invalid_output"
                garbled = is_invalid and error.repairable and not self.model.command and not turn.writes
        if self.model.command and reply.answer:
            reply.usage = read_stated_usage(reply.answer)
        # A request was under way, and nobody counted it.
        unfinished = reply.failure in ("timeout", "cancelled") or reply.charge_usd is not None
        reply.charge_usd = max(reply.charge_usd or 0, costs.counted_usd(self.model, reply.usage))
        reply.usage.cost_usd = None if unfinished else costs.cost_usd(self.model, reply.usage)
        return reply, garbled

    def _record_unreadable(self, reply: Reply, turn: Turn, error: Unreadable) -> None:
        """Complete a reply whose text holds no answer."""
        exited_badly = bool(reply.message)
        if not self.model.command and failures.is_refusal(reply.text):
            failures.record_refusal(reply, f"it declined: {' '.join(reply.text.split())[:300]}")
        elif turn.writes and not exited_badly:  # the edits are a fix's real answer
            reply.answer = {} if self.model.command else {"summary": reply.text}
            reply.message = None
        else:
            reply.failure = "invalid_output"
            reply.message = f"{error} ({reply.message})" if exited_badly else str(error)
