"""Claiming slices, working on several at once, keeping their leases alive and handing in the results."""

import logging
import math
import os
import queue
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Self

import msgspec

from thespider.agent.worker.spool import Spool
from thespider.client.api import Api
from thespider.client.config import Model
from thespider.client.errors import Failure, Unreachable
from thespider.client.home import home
from thespider.schemas.campaigns import Project
from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, SliceResult
from thespider.schemas.text import printable

log = logging.getLogger("thespider")

DEFAULT_JOBS = 8
MODEL_CONCURRENCY = 4
HEARTBEAT_SECONDS = 2  # also how soon a cancelled campaign's runners stop
STOP_SECONDS = 10
LONGEST_OUTAGE = 600
_MAX_CLAIMS = 100  # in one request
_LONGEST_RETRY_DELAY = 5
_LONGEST_BACKOFF = 900

_AT_RISK = (
    "%s, and there is no room in %s for a review that you have paid for. "
    "Waiting until you free some or the server is back; Ctrl-C gives it up"
)


class SliceOutcome(msgspec.Struct, frozen=True):
    result: SliceResult
    resets_at: float | None = None  # for `quota`, in epoch seconds


class Pause(msgspec.Struct):
    """Why a model is not claimed for. After `auth` it never ends."""

    until: float  # epoch seconds
    message: str
    retry_count: int = 1


def worker_name() -> str:
    return f"{socket.gethostname()[:200]}:{os.getpid()}"


def concurrency_limits(models: Sequence[Model], jobs: int | None = None) -> dict[str, int]:
    """Return how many slices each model works on at once. A scanner gets the processors; `jobs` lifts the default."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = {}
    for model in models:
        default = processors if model.agent == "scanner" else jobs or MODEL_CONCURRENCY
        limits[model.code] = model.concurrency or default
    return limits


class Worker:
    """Claims slices and reviews them, several at once.

    Enter it, and call `step` for as long as there may be work. Leaving stops the runners and hands back slices.

    `review` runs on a thread for each claim, and ends early once its event is set. `limits` names the models to claim
    for. Without a campaign, it claims from the detached campaigns of the projects, or of those that `open_projects`
    gives for the claims that are running, and it outlasts any outage. `deadline` is a reading of `time.monotonic`.
    """

    def __init__(
        self,
        api: Api,
        projects: Sequence[Project],
        limits: Mapping[str, int],
        review: Callable[[Claim, threading.Event], SliceOutcome],
        *,
        jobs: int | None = None,
        campaign_id: int | None = None,
        deadline: float = math.inf,
        lease_seconds: int = 60,
        open_projects: Callable[[Collection[Claim]], list[int]] | None = None,
    ) -> None:
        self.pauses: dict[str, Pause] = {}
        self.outage: Failure | None = None  # what the last claim met
        self._api = api
        self._projects = projects
        self._limits = limits
        self._review = review
        self._jobs = jobs or DEFAULT_JOBS
        self._campaign_id = campaign_id
        self._deadline = deadline
        self._lease_seconds = lease_seconds
        self._open_projects = open_projects or (lambda _: list(self._spools))
        self._longest_outage = LONGEST_OUTAGE if campaign_id else math.inf
        self._running: dict[int, tuple[Claim, threading.Event]] = {}
        self._ended = queue.SimpleQueue[tuple[Claim, Exception | None]]()
        self._leaving = threading.Event()
        self._outage_since: float | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._spools = {
                project["id"]: stack.enter_context(Spool.open(self._api, project)) for project in self._projects
            }
            self._resources = stack.pop_all()
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._resources:
            for _, stop in self._running.values():
                stop.set()
            try:
                if isinstance(error, Failure) and is_retryable(error):
                    self._await_unsaved_results()
            finally:
                self._leaving.set()
                self._await_threads(time.monotonic() + STOP_SECONDS)
                if lost := self._count_at_risk():
                    log.error(
                        "Neither the disk nor the server took some results. Slices to be reviewed again: %d", lost
                    )

    def _count_at_risk(self) -> int:
        return sum(len(spool.at_risk) for spool in self._spools.values())

    def _await_unsaved_results(self) -> None:
        """Wait for the results that are only in memory, because no later worker could send them."""
        while self._count_at_risk() and self._running and time.monotonic() < self._deadline:
            self._await_threads(time.monotonic() + 0.1)

    def _await_threads(self, deadline: float) -> None:
        with suppress(queue.Empty):
            while self._running:
                claim, _ = self._ended.get(timeout=max(deadline - time.monotonic(), 0))
                self._running.pop(claim.attempt_id, None)

    def step(self, timeout: float, *, claim: bool = True) -> bool:
        """Claim what fits, and wait so many seconds for a slice to end. False at once if there is nothing to do."""
        if claim:
            while claims := self._claim():
                self._start(claims)
        if not self._running:
            return False
        with suppress(queue.Empty):
            self._finish(*self._ended.get(timeout=timeout))
            while True:
                self._finish(*self._ended.get_nowait())
        return True

    def _start(self, claims: list[Claim]) -> None:
        for claim in claims:
            self._spools[claim.project_id].begin(claim.attempt_id)
        for claim in claims:
            stop = threading.Event()
            self._running[claim.attempt_id] = claim, stop
            threading.Thread(target=self._work, args=(claim, stop), daemon=True).start()

    def _free_slots(self, running: list[Claim]) -> dict[str, int]:
        """Return how many more slices each model can take, leaving out those that are full or paused."""
        busy = Counter(claim.model_code for claim in running)
        free = {}
        for code, limit in self._limits.items():
            pause = self.pauses.get(code)
            is_paused = pause is not None and pause.until > time.time()
            if limit > busy[code] and not is_paused:
                free[code] = limit - busy[code]
        return free

    def _claim(self) -> list[Claim]:
        running = [claim for claim, _ in self._running.values()]
        project_ids = self._open_projects(running)
        free_slots = self._free_slots(running)
        if not free_slots or not project_ids or len(running) >= self._jobs:
            return []
        request = ClaimRequest(
            worker=worker_name(),
            models=list(free_slots),
            project_ids=project_ids,
            campaign_id=self._campaign_id,
            # The server is fair from one claim to the next, so a daemon takes one slice at a time.
            limit=min(self._jobs - len(running), *free_slots.values(), _MAX_CLAIMS if self._campaign_id else 1),
            lease_seconds=self._lease_seconds,
        )
        try:
            claims = self._api.claims.take(request)
        except Failure as failure:
            self.outage = failure
            self._outage_since = self._outage_since or time.monotonic()
            if not is_retryable(failure) or time.monotonic() > self._outage_since + self._longest_outage:
                raise
            return []
        self.outage = None
        self._outage_since = None
        return claims

    def _work(self, claim: Claim, stop: threading.Event) -> None:
        spool = self._spools[claim.project_id]
        try:
            outcome = self._review(claim, stop)
        except Exception as error:  # one slice's trouble, such as a full disk, is not the others'
            outcome = SliceOutcome(SliceResult(failure="crashed", message=f"{type(error).__name__}: {error}"))
        try:
            self._update_pause(claim.model_code, outcome)  # before the server can offer the slice again
            spool.store(claim.attempt_id, outcome.result)
            self._deliver(spool, claim.attempt_id)
            self._ended.put((claim, None))
        except Exception as error:
            self._ended.put((claim, error))

    def _deliver(self, spool: Spool, attempt_id: int) -> None:
        """Send the result, and try again while the server is unreachable."""
        deadline = time.monotonic() + self._longest_outage
        delay = 0.1
        warned = False
        while True:
            try:
                return spool.send(attempt_id)
            except Failure as failure:
                is_over = time.monotonic() > deadline and attempt_id not in spool.at_risk
                gives_up = not is_retryable(failure) or is_over or self._leaving.wait(delay)
                spool.save(attempt_id)
                if gives_up:
                    raise
                if attempt_id in spool.at_risk and not warned:
                    log.warning(_AT_RISK, printable(failure.message), home())
                    warned = True
                delay = min(delay * 2, _LONGEST_RETRY_DELAY)

    def _finish(self, claim: Claim, error: Exception | None) -> None:
        del self._running[claim.attempt_id]
        if error:
            raise error

    def _update_pause(self, code: str, outcome: SliceOutcome) -> None:
        """Pause a model whose provider refused the slice, or end its pause.

        Refusals in a row wait 2, 4, 8… seconds, or until the provider's reset if that is later.
        """
        failure = outcome.result.failure
        message = outcome.result.message or str(failure)
        now = time.time()
        pause = self.pauses.get(code)
        is_paused = pause is not None and pause.until > now
        if failure == "auth":
            self.pauses[code] = Pause(math.inf, message)
        elif failure == "quota":
            if pause and is_paused:  # a slice that was already under way does not lengthen the wait
                retry_count = pause.retry_count
                until = pause.until
            else:
                retry_count = pause.retry_count + 1 if pause else 1
                until = now + min(2**retry_count, _LONGEST_BACKOFF)
            self.pauses[code] = Pause(max(outcome.resets_at or 0, until), message, retry_count)
        elif not failure and not is_paused:
            self.pauses.pop(code, None)

    def _send_heartbeats(self) -> None:
        """Renew the leases, and stop the work on any that is lost."""
        while not self._leaving.wait(HEARTBEAT_SECONDS):
            running = self._running.copy()
            if not running:
                continue
            heartbeat = Heartbeat(attempt_ids=list(running), lease_seconds=self._lease_seconds)
            with suppress(Failure, OSError):  # the next one may get through
                for attempt_id in self._api.claims.renew(heartbeat):
                    _, stop = running[attempt_id]
                    stop.set()


def is_retryable(failure: Failure) -> bool:
    """Return whether the same request may succeed later."""
    # A reply without an error code is a proxy's, such as its 404 while no server stands behind it.
    is_from_proxy = bool(failure.http_status) and not failure.code
    return isinstance(failure, Unreachable) or failure.http_status == 500 or is_from_proxy
