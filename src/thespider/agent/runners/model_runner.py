"""A language model as a runner: any question, and the review that is built on one."""

import functools

import msgspec

from thespider.agent.runners import costs
from thespider.agent.runners.answers import Markers, Unreadable
from thespider.agent.runners.command import stated_usage
from thespider.agent.runners.contract import Outcome, Question, Reply, Review
from thespider.agent.runners.driver import Driver, Turn
from thespider.agent.runners.reviews import review_outcome, review_schema
from thespider.client.config import Model
from thespider.wire.vocabulary import Profile


class ModelRunner:
    def __init__(self, model: Model, driver: Driver) -> None:
        self.model = model
        self.driver = driver

    @functools.cached_property
    def _identity(self) -> str:
        model = self.model
        settings = (model.code, model.agent, model.effort, model.command, model.base_url, model.inline, model.env)
        return msgspec.json.encode((self.driver.version(), *settings)).decode()

    def identity(self) -> str:
        return self._identity

    def login(self) -> str:
        return self.driver.login()

    def takes(self, path: str, profile: Profile) -> bool:
        return True

    def estimate_usd(self, size: int) -> float:
        return costs.estimate_usd(self.model, size, self.driver.requests)

    def review(self, review: Review) -> Outcome:
        question = Question(
            task="review",
            instructions=review.instructions,
            schema=review_schema(review.profile),
            folder=review.snapshot,
            files=review.files,
            stop=review.stop,
        )
        return review_outcome(review, self.ask(question))

    def ask(self, question: Question) -> Reply:
        """Like `review`, it is safe in threads and reports a failure instead of raising it."""
        return self._exchange(question, self.model.timeout_seconds)

    def _exchange(self, question: Question, timeout: float) -> Reply:
        turn = Turn(question, Markers.fresh(), timeout)
        try:
            reply = self.driver.send(turn)
        except OSError as error:
            return Reply(failure="crashed", message=f"it could not be started: {error}")
        if not reply.failure and reply.answer is None:
            try:
                reply.answer = turn.markers.answer_in(reply.text)
            except Unreadable as error:
                reply.failure = "invalid_output"
                reply.message = f"{error} ({reply.message})" if reply.message else str(error)
        if reply.answer is not None:
            reply.message = None
            if self.model.command:
                reply.usage = stated_usage(reply.answer)
        reply.usage.cost_usd = costs.cost_usd(self.model, reply.usage)
        return reply
