"""Verify, retest and fix calls: each is within the budget and on the server's record."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from thespider.agent.runners.base import Question, Reply
from thespider.agent.runners.llm import costs
from thespider.agent.runners.llm.host import HostRunner
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.worker.worker import worker_name
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.formats.secrets.masking import mask
from thespider.schemas.allowances import Balance, PastCosts, rounded
from thespider.schemas.calls import BegunCall, NewCall
from thespider.schemas.campaigns import Campaign, Project, Spend
from thespider.schemas.claims import SliceResult
from thespider.schemas.enums import Task
from thespider.schemas.reports import Usage

T = TypeVar("T")

_LONGEST_PAUSE = 60  # seconds of a rate limit that are worth waiting out
_TRIES = 3
_HELD_SECONDS = 1
_NO_LIMIT_USD = 1e6  # an infinite allowance could not be given back
_MAX_MESSAGE = 2000
_MASKED_LENGTH = 20_000  # masked before the cut, which could otherwise leave half a secret


class ModelCallBudget:
    """One command's spending. As with slices, each call holds an allowance out of what is left, and keeps to it."""

    def __init__(self, api: Api, project: Project, budget_usd: float) -> None:
        self.api = api
        self.project = project
        self.campaign_id: int | None = None  # whose usage the next calls join
        self.stop = threading.Event()
        self._balance = Balance("the budget", budget_usd)
        self._past_costs = defaultdict[tuple[str, Task], PastCosts](PastCosts)  # by model and task
        self._sharers = 1  # how many calls may run at once
        self._usages: list[Usage] = []
        self._refusals: dict[str, Reply] = {}  # by model: why asking it again is of no use
        self._balance_changed = threading.Condition()

    @classmethod
    def left_by(cls, api: Api, project: Project, campaign: Campaign) -> "ModelCallBudget":
        """Return what a campaign has left of its budget. The calls count as its own."""
        budget_usd = campaign["budget_usd"]
        calls = cls(api, project, _NO_LIMIT_USD if budget_usd is None else budget_usd)
        calls.add_spend(campaign["usage"])
        calls.campaign_id = campaign["id"]
        return calls

    @property
    def left_usd(self) -> float:
        return self._balance.left_usd

    @property
    def usage(self) -> Spend:
        total = costs.total(Usage(cost_usd=0), *self._usages)
        return Spend(
            input_tokens=total.input_tokens,
            output_tokens=total.output_tokens,
            cache_read_tokens=total.cache_read_tokens,
            cache_write_tokens=total.cache_write_tokens,
            cost_usd=total.cost_usd,
            charged_usd=rounded(self._balance.spent_usd),
        )

    def add_spend(self, spend: Spend) -> None:
        """Add what an audit cost."""
        figures: dict[str, Any] = dict(spend)
        self._settle(0, figures.pop("charged_usd"))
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
        if isinstance(runner, HostRunner):  # it costs nothing, and takes two commands
            return runner.ask(question)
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
        self._sharers = min(jobs, len(items))
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for done in as_completed([pool.submit(work, item) for item in items]):
                    done.result()
            except BaseException:
                self.stop.set()
                pool.shutdown(cancel_futures=True)
                raise
            finally:
                self._sharers = 1

    def _ask_once(self, runner: ModelRunner, question: Question) -> Reply:
        assert question.task != "review"
        size = sum((question.folder / part.path).stat().st_size for part in question.files)
        estimate = runner.estimate_usd(len(question.instructions) + size)
        call = NewCall(
            task=question.task,
            model_code=runner.model.code,
            worker=worker_name(),
            estimate_usd=estimate,
            campaign_id=self.campaign_id,
        )
        held_usd = self._hold_allowance(call)
        if held_usd is None:
            return Reply(failure="budget", message=self._balance.refusal)
        try:
            begun = self._begin(call)
        except BaseException as error:
            self._settle(held_usd, 0)
            if isinstance(error, Failure) and error.code == "budget_spent":
                return Reply(failure="budget", message=error.message.rpartition(": ")[2])
            raise
        allowance_usd = min(held_usd, begun.allowance_usd or held_usd)
        started = time.monotonic()
        reply = Reply(failure="cancelled", message="stopped before it had answered")
        try:
            reply = runner.ask(replace(question, allowance_usd=allowance_usd))
        finally:
            self._record_end(call, begun.attempt_id, held_usd, reply, time.monotonic() - started)
        return reply

    def _hold_allowance(self, call: NewCall) -> float | None:
        """Take an allowance, if need be once other calls have ended. None if the budget cannot cover the call."""
        with self._balance_changed:
            while True:
                self.check_time()
                past = self._past_costs[call.model_code, call.task]
                allowance_usd = self._balance.allowance(call.estimate_usd, past, self._sharers)
                if allowance_usd is not None:
                    self._balance = self._balance.holding(allowance_usd)
                    return allowance_usd
                if not self._balance.held_usd:
                    return None
                self._balance_changed.wait()

    def _begin(self, call: NewCall) -> BegunCall:
        """Begin the call on the server, and wait while others hold the rest of the monthly budget."""
        while True:
            try:
                return self.api.calls.begin(self.project["id"], call)
            except Failure as failure:
                if failure.code != "budget_held":
                    raise
            self.stop.wait(_HELD_SECONDS)
            self.check_time()

    def _settle(self, held_usd: float, charged_usd: float) -> None:
        with self._balance_changed:
            self._balance = replace(self._balance.holding(-held_usd), spent_usd=self._balance.spent_usd + charged_usd)
            self._balance_changed.notify_all()

    def _record_end(self, call: NewCall, attempt_id: int, held_usd: float, reply: Reply, seconds: float) -> None:
        """Replace the allowance with the real cost, here and on the server."""
        usage = reply.usage
        if reply.failure in ("quota", "auth") and not (usage.input_tokens or usage.output_tokens):
            usage.cost_usd = 0
        if reply.message:
            reply.message = mask(reply.message[:_MASKED_LENGTH])[:_MAX_MESSAGE]
        ended = SliceResult(
            failure=reply.failure,
            message=reply.message,
            usage=usage,
            charge_usd=reply.charge_usd,
            duration_ms=int(seconds * 1000),
        )
        try:
            with suppress(Failure):  # the estimate then stands there, and the answer is not lost
                self.api.calls.end(self.project["id"], attempt_id, ended)
        finally:
            with self._balance_changed:
                self._usages.append(usage)
                if usage.cost_usd is not None and not reply.failure:
                    key = (call.model_code, call.task)
                    self._past_costs[key] = self._past_costs[key].including(call.estimate_usd, usage.cost_usd)
                unknown_usd = max(call.estimate_usd, reply.charge_usd or 0)
                self._settle(held_usd, unknown_usd if usage.cost_usd is None else usage.cost_usd)
