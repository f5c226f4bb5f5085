"""Verify, retest and fix calls: each is within the budget and on the server's record."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any, TypeVar

from thespider.agent.runners.base import Question, Reply
from thespider.agent.runners.llm import costs
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.worker.worker import worker_name
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.formats.secrets.masking import mask
from thespider.schemas.calls import NewCall
from thespider.schemas.campaigns import Project, Spend
from thespider.schemas.claims import SliceResult
from thespider.schemas.reports import Usage

T = TypeVar("T")
R = TypeVar("R")

_LONGEST_PAUSE = 60  # seconds of a rate limit that are worth waiting out
_TRIES = 3


class ModelCallBudget:
    """One command's spending. As with slices, a call reserves its estimate and starts while any budget is left."""

    def __init__(self, api: Api, project: Project, budget_usd: float) -> None:
        self.api, self.project = api, project
        self.campaign_id: int | None = None  # whose usage the next calls join
        self.stop = threading.Event()
        self._budget_usd = budget_usd
        self._charged = 0.0
        self._usages: list[Usage] = []
        self._stopped: dict[str, Reply] = {}  # by model: why asking it again is of no use
        self._lock = threading.Lock()

    @property
    def left_usd(self) -> float:
        return max(round(self._budget_usd - self._charged, 9), 0)

    @property
    def usage(self) -> dict[str, Any]:
        return asdict(costs.total(Usage(cost_usd=0), *self._usages)) | {"charged_usd": round(self._charged, 9)}

    def count(self, spend: Spend) -> None:
        """Add what an audit cost."""
        figures: dict[str, Any] = dict(spend)
        self._charged += figures.pop("charged_usd")
        self._usages.append(Usage(**figures))

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Set `stop` at that reading of `time.monotonic`."""
        timer = threading.Timer(min(deadline - time.monotonic(), threading.TIMEOUT_MAX / 2), self.stop.set)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def check_time(self) -> None:
        if self.stop.is_set():
            raise TimeoutError

    def ask(self, runner: ModelRunner, question: Question) -> Reply:
        """A failure is in the reply, a spent budget too. Raises TimeoutError once `stop` is set."""
        for tries in range(1, _TRIES + 1):
            self.check_time()
            reply = self._stopped.get(runner.model.code) or self._ask_once(runner, question)
            if reply.failure != "quota" or runner.model.code in self._stopped:
                break
            pause = max((reply.resets_at or 0) - time.time(), 2**tries)
            if pause > _LONGEST_PAUSE or tries == _TRIES:
                break
            self.stop.wait(pause)
        if reply.failure in ("auth", "quota"):
            self._stopped[runner.model.code] = reply
        if reply.failure == "cancelled":
            self.check_time()
        return reply

    def side_by_side(self, work: Callable[[T], R], items: Sequence[T], jobs: int) -> Iterator[R]:
        """Starts them in order, and yields each result as it comes. An error or a signal stops the others."""
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for done in as_completed([pool.submit(work, item) for item in items]):
                    yield done.result()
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
        started, reply = time.monotonic(), Reply(failure="cancelled", message="stopped before it had answered")
        try:
            reply = runner.ask(question)
        finally:
            self._settle(attempt_id, estimate, reply, time.monotonic() - started)
        return reply

    def _settle(self, attempt_id: int, estimate: float, reply: Reply, seconds: float) -> None:
        usage = reply.usage
        if reply.failure in ("quota", "auth") and not (usage.input_tokens or usage.output_tokens):
            usage.cost_usd = 0
        with self._lock:
            self._usages.append(usage)
            self._charged += 0 if usage.cost_usd is None else usage.cost_usd - estimate
        reply.message = reply.message and mask(reply.message[:20_000])[:2000]
        ended = SliceResult(failure=reply.failure, message=reply.message, usage=usage, duration_ms=int(seconds * 1000))
        with suppress(Failure):  # the reserved estimate then stands, and the answer is not lost
            self.api.calls.end(self.project["id"], attempt_id, ended)
