"""Verify, retest and fix calls: each is within the budget and on the server's record."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from thespider.agent.runners.base import Question, Reply
from thespider.agent.runners.llm import costs
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.worker.worker import worker_name
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.formats.secrets.masking import mask
from thespider.schemas.calls import NewCall
from thespider.schemas.campaigns import Campaign, Project, Spend
from thespider.schemas.claims import SliceResult
from thespider.schemas.reports import Usage

T = TypeVar("T")

_LONGEST_PAUSE = 60  # seconds of a rate limit that are worth waiting out
_TRIES = 3
_MAX_MESSAGE = 2000
_MASKED_LENGTH = 20_000  # masked before the cut, which could otherwise leave half a secret


class ModelCallBudget:
    """One command's spending. As with slices, a call reserves its estimate and starts while any budget is left."""

    def __init__(self, api: Api, project: Project, budget_usd: float) -> None:
        self.api = api
        self.project = project
        self.campaign_id: int | None = None  # whose usage the next calls join
        self.stop = threading.Event()
        self._budget_usd = budget_usd
        self._charged = 0.0
        self._usages: list[Usage] = []
        self._refusals: dict[str, Reply] = {}  # by model: why asking it again is of no use
        self._lock = threading.Lock()

    @classmethod
    def left_by(cls, api: Api, project: Project, campaign: Campaign) -> "ModelCallBudget":
        """Return what a campaign has left of its budget. The calls count as its own."""
        budget_usd = campaign["budget_usd"]
        calls = cls(api, project, math.inf if budget_usd is None else budget_usd)
        calls.add_spend(campaign["usage"])
        calls.campaign_id = campaign["id"]
        return calls

    @property
    def left_usd(self) -> float:
        return max(round(self._budget_usd - self._charged, 9), 0)

    @property
    def usage(self) -> Spend:
        total = costs.total(Usage(cost_usd=0), *self._usages)
        return Spend(
            input_tokens=total.input_tokens,
            output_tokens=total.output_tokens,
            cache_read_tokens=total.cache_read_tokens,
            cache_write_tokens=total.cache_write_tokens,
            cost_usd=total.cost_usd,
            charged_usd=round(self._charged, 9),
        )

    def add_spend(self, spend: Spend) -> None:
        """Add what an audit cost."""
        figures: dict[str, Any] = dict(spend)
        self._charged += figures.pop("charged_usd")
        self._usages.append(Usage(**figures))

    @contextmanager
    def stop_at(self, deadline: float) -> Iterator[None]:
        """Set `stop` at that reading of `time.monotonic`."""
        timer = threading.Timer(min(deadline - time.monotonic(), threading.TIMEOUT_MAX / 2), self.stop.set)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def check_time(self) -> None:
        """Raise TimeoutError once `stop` is set."""
        if self.stop.is_set():
            raise TimeoutError

    def ask(self, runner: ModelRunner, question: Question) -> Reply:
        """Ask a model. A failure is in the reply, a spent budget too. Raises TimeoutError once `stop` is set."""
        for tries in range(1, _TRIES + 1):
            self.check_time()
            reply = self._refusals.get(runner.model.code) or self._ask_once(runner, question)
            if reply.failure != "quota" or runner.model.code in self._refusals:
                break
            pause = max((reply.resets_at or 0) - time.time(), 2**tries)
            if pause > _LONGEST_PAUSE or tries == _TRIES:
                break
            self.stop.wait(pause)
        if reply.failure in ("auth", "quota"):
            self._refusals[runner.model.code] = reply
        if reply.failure == "cancelled":
            self.check_time()
        return reply

    def run_in_parallel(self, work: Callable[[T], None], items: Sequence[T], jobs: int) -> None:
        """Work on the items, starting them in order. An error or a signal stops the others."""
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for done in as_completed([pool.submit(work, item) for item in items]):
                    done.result()
            except BaseException:
                self.stop.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _ask_once(self, runner: ModelRunner, question: Question) -> Reply:
        assert question.task != "review"
        size = sum((question.folder / part.path).stat().st_size for part in question.files)
        estimate = runner.estimate_usd(len(question.instructions) + size)
        with self._lock:
            if not self.left_usd:
                return Reply(failure="budget", message=f"the budget of ${self._budget_usd:.2f} is spent")
            self._charged += estimate
        call = NewCall(
            task=question.task,
            model_code=runner.model.code,
            worker=worker_name(),
            estimate_usd=estimate,
            campaign_id=self.campaign_id,
        )
        try:
            attempt_id = self.api.calls.begin(self.project["id"], call)
        except Failure as failure:
            with self._lock:
                self._charged -= estimate
            if failure.code != "budget_spent":
                raise
            return Reply(failure="budget", message=failure.message.rpartition(": ")[2])
        started = time.monotonic()
        reply = Reply(failure="cancelled", message="stopped before it had answered")
        try:
            reply = runner.ask(question)
        finally:
            self._record_end(attempt_id, estimate, reply, time.monotonic() - started)
        return reply

    def _record_end(self, attempt_id: int, estimate: float, reply: Reply, seconds: float) -> None:
        """Replace the reserved estimate with the real cost, here and on the server."""
        usage = reply.usage
        if reply.failure in ("quota", "auth") and not (usage.input_tokens or usage.output_tokens):
            usage.cost_usd = 0
        with self._lock:
            self._usages.append(usage)
            if usage.cost_usd is not None:
                self._charged += usage.cost_usd - estimate
        if reply.message:
            reply.message = mask(reply.message[:_MASKED_LENGTH])[:_MAX_MESSAGE]
        ended = SliceResult(failure=reply.failure, message=reply.message, usage=usage, duration_ms=int(seconds * 1000))
        with suppress(Failure):  # the reserved estimate then stands, and the answer is not lost
            self.api.calls.end(self.project["id"], attempt_id, ended)
