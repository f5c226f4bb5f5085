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
from dataclasses import dataclass
from typing import NamedTuple, Self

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

_AT_RISK = (
    "%s, and there is no room in %s for a review that you have paid for. "
    "Waiting until you free some or the server is back; Ctrl-C gives it up"
)


class SliceOutcome(NamedTuple):
    result: SliceResult
    resets_at: float | None = None  # for `quota`, in epoch seconds


@dataclass
class Pause:
    """Why a model is not claimed for. After `auth` it never ends."""

    until: float  # epoch seconds
    message: str
    strikes: int = 1


def worker_name() -> str:
    return f"{socket.gethostname()[:200]}:{os.getpid()}"


def concurrency_limits(models: Sequence[Model], jobs: int | None = None) -> dict[str, int]:
    """Each model's slices at once. A scanner gets the processors; `jobs` lifts a model's default."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return {
        model.code: model.concurrency or (processors if model.agent == "scanner" else jobs or MODEL_CONCURRENCY)
        for model in models
    }


class Worker:
    """Enter it, and call `step` for as long as there may be work. Leaving stops the runners and hands back slices.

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
        self._away_since: float | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._spools = {one["id"]: stack.enter_context(Spool.open(self._api, one)) for one in self._projects}
            self._resources = stack.pop_all()
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._resources:
            for _, stop in self._running.values():
                stop.set()
            try:
                if isinstance(error, Failure) and is_retryable(error):
                    self._outwait_full_disk()
            finally:
                self._leaving.set()
                self._await_threads(time.monotonic() + STOP_SECONDS)
                if lost := self._at_risk():
                    log.error(
                        "Neither the disk nor the server took some results. Slices to be reviewed again: %d", lost
                    )

    def _at_risk(self) -> int:
        return sum(len(spool.at_risk) for spool in self._spools.values())

    def _outwait_full_disk(self) -> None:
        """No later worker could send a result that is only in memory."""
        while self._at_risk() and self._running and time.monotonic() < self._deadline:
            self._await_threads(time.monotonic() + 0.1)

    def _await_threads(self, deadline: float) -> None:
        with suppress(queue.Empty):
            while self._running:
                claim, _ = self._ended.get(timeout=max(deadline - time.monotonic(), 0))
                self._running.pop(claim.attempt_id, None)

    def step(self, patience: float, *, claim: bool = True) -> bool:
        """Claim what fits, and wait so many seconds for a slice to end. False at once if there is nothing to do."""
        while claim and (claims := self._claim()):
            for granted in claims:
                self._spools[granted.project_id].begin(granted.attempt_id)
            for granted in claims:
                self._running[granted.attempt_id] = granted, threading.Event()
                threading.Thread(target=self._work, args=self._running[granted.attempt_id], daemon=True).start()
        if not self._running:
            return False
        with suppress(queue.Empty):
            self._settle(*self._ended.get(timeout=patience))
            while True:
                self._settle(*self._ended.get_nowait())
        return True

    def _claim(self) -> list[Claim]:
        running = [claim for claim, _ in self._running.values()]
        busy, now = Counter(claim.model_code for claim in running), time.time()
        project_ids = self._open_projects(running)
        room = {
            code: limit - busy[code]
            for code, limit in self._limits.items()
            if limit > busy[code] and not (code in self.pauses and self.pauses[code].until > now)
        }
        if not (room and project_ids) or len(running) >= self._jobs:
            return []
        request = ClaimRequest(
            worker=worker_name(),
            models=list(room),
            project_ids=project_ids,
            campaign_id=self._campaign_id,
            # The server is fair from one claim to the next, so a daemon takes one slice at a time.
            limit=min(self._jobs - len(running), *room.values(), 100 if self._campaign_id else 1),
            lease_seconds=self._lease_seconds,
        )
        try:
            granted = self._api.claims.take(request)
        except Failure as failure:
            self.outage, self._away_since = failure, self._away_since or time.monotonic()
            if not is_retryable(failure) or time.monotonic() > self._away_since + self._longest_outage:
                raise
            return []
        self.outage = self._away_since = None
        return granted

    def _work(self, claim: Claim, stop: threading.Event) -> None:
        spool = self._spools[claim.project_id]
        try:
            attempt = self._review(claim, stop)
        except Exception as error:  # one slice's trouble, such as a full disk, is not the others'
            attempt = SliceOutcome(SliceResult(failure="crashed", message=f"{type(error).__name__}: {error}"))
        try:
            self._note_pause(claim.model_code, attempt)  # before the server can offer the slice again
            spool.store(claim.attempt_id, attempt.result)
            self._deliver(spool, claim.attempt_id)
            self._ended.put((claim, None))
        except Exception as error:
            self._ended.put((claim, error))

    def _deliver(self, spool: Spool, attempt_id: int) -> None:
        deadline, delay, warned = time.monotonic() + self._longest_outage, 0.1, False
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
                delay = min(delay * 2, 5)

    def _settle(self, claim: Claim, error: Exception | None) -> None:
        del self._running[claim.attempt_id]
        if error:
            raise error

    def _note_pause(self, code: str, attempt: SliceOutcome) -> None:
        """Refusals in a row wait 2, 4, 8… seconds, or until the provider's reset if that is later."""
        failure, now = attempt.result.failure, time.time()
        message, pause = attempt.result.message or str(failure), self.pauses.get(code)
        paused = pause is not None and pause.until > now
        if failure == "auth":
            self.pauses[code] = Pause(math.inf, message)
        elif failure == "quota":
            strikes = (pause.strikes if pause else 0) + (not paused)
            until = max(attempt.resets_at or 0, pause.until if pause and paused else now + min(2**strikes, 900))
            self.pauses[code] = Pause(until, message, strikes)
        elif not (failure or paused):
            self.pauses.pop(code, None)

    def _beat(self) -> None:
        while not self._leaving.wait(HEARTBEAT_SECONDS):
            if running := self._running.copy():
                heartbeat = Heartbeat(attempt_ids=list(running), lease_seconds=self._lease_seconds)
                with suppress(Failure, OSError):  # the next one may get through
                    for lost in self._api.claims.renew(heartbeat):
                        running[lost][1].set()


def is_retryable(failure: Failure) -> bool:
    """A reply without an error code is a proxy's, such as its 404 while no server stands behind it."""
    return (
        isinstance(failure, Unreachable) or failure.http_status == 500 or bool(failure.http_status and not failure.code)
    )
