"""The daemon's life: finding its projects, working until a signal comes, and draining."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

from thespider.agent.daemon.config import Settings, hide_credentials
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.daemon.schedule import Scheduler
from thespider.agent.daemon.snapshot_cache import SnapshotCache
from thespider.agent.runners.diagnostics import check_model
from thespider.agent.runners.registry import create_runner
from thespider.agent.runners.reviewers import Reviewers, runner_key
from thespider.agent.worker.worker import SliceOutcome, Worker, concurrency_limits, is_retryable
from thespider.client.api import Api
from thespider.client.config import Config
from thespider.client.errors import Failure, Interrupted
from thespider.schemas.campaigns import Project
from thespider.schemas.claims import Claim
from thespider.schemas.daemons import Presence

log = logging.getLogger("thespider")

T = TypeVar("T")

POLL_SECONDS = 1
PRESENCE_SECONDS = 60


def check_reviewers(settings: Settings) -> None:
    """Refuse a bad [[model]] table, and log each model's login or why it may not work."""
    Reviewers.from_config(Config(project="none/none", models=settings.models), "security", "quick")
    for model in settings.reviewers:
        check = check_model(model)
        if check.problem:
            log.warning("%s may not work: %s", check.name, check.problem)
        elif check.login:
            log.info("%s is billed to %s", check.name, check.login)


class Daemon:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api = api
        self._settings = settings
        self._signal_count = 0
        self._ended = threading.Event()
        self._mirrors = Mirrors(settings.mirrors_mb, self._ended)
        self._outage: str | None = None

    def serve(self, drain_seconds: float) -> None:
        """Work until SIGTERM or SIGINT, then finish the slices, unless a second signal comes or time runs out."""
        settings = self._settings
        limits = concurrency_limits(settings.reviewers, settings.jobs)
        with ExitStack() as stack, suppress(Interrupted):
            projects = self._with_retries(self._find_projects)
            by_selector = {repo.project: repo for repo in settings.repos}
            self._repos = {project["id"]: by_selector[project["selector"]] for project in projects}
            self._cache = SnapshotCache(self._api, settings, self._repos, self._mirrors)
            stack.callback(self._cache.close)
            worker = Worker(
                self._api,
                projects,
                limits,
                self._review,
                jobs=settings.jobs,
                lease_seconds=settings.lease_seconds,
                open_projects=self._cache.open_projects,
            )
            self._with_retries(lambda: stack.enter_context(worker))
            stack.callback(self._ended.set)
            self._with_retries(lambda: self._announce(worker))
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, self._count_signal)
            log.info("serving %s with %s", ", ".join(repo.project for repo in self._repos.values()), ", ".join(limits))
            self._follow_schedules()
            self._work(worker)
            self._drain(worker, time.monotonic() + drain_seconds)
        log.info("stopped")

    def _count_signal(self, number: int, frame: object) -> None:
        self._signal_count += 1

    def _find_projects(self) -> list[Project]:
        reachable = {project["selector"]: project for project in self._api.projects.list()}
        for repo in self._settings.repos:
            if repo.project not in reachable:
                log.warning(
                    "%s is not served: the token reaches no project %s", hide_credentials(repo.url), repo.project
                )
        projects = [reachable[repo.project] for repo in self._settings.repos if repo.project in reachable]
        if not projects:
            raise Failure(f"the token reaches none of this daemon's projects on {self._api.url}", "project_not_found")
        return projects

    def _with_retries(self, request: Callable[[], T]) -> T:
        while True:
            try:
                return request()
            except Failure as failure:
                if not is_retryable(failure):
                    raise
                self._note_outage(failure)
                time.sleep(POLL_SECONDS)

    def _note_outage(self, failure: Failure | None) -> None:
        if failure and not self._outage:
            log.warning("%s; trying again until the server is back", failure.message)
        elif self._outage and not failure:
            log.info("the server is back")
        self._outage = failure.message if failure else None

    def _follow_schedules(self) -> None:
        scheduler = Scheduler(self._api, self._settings, self._mirrors, self._ended)
        for project_id, repo in self._repos.items():
            if repo.schedule:
                threading.Thread(target=scheduler.follow, args=(project_id, repo, repo.schedule), daemon=True).start()

    def _announce(self, worker: Worker) -> None:
        """Tell the server what is served. A model that waits for its quota counts; one with a refused login not."""
        stopped = {code for code, pause in worker.pauses.copy().items() if pause.until == math.inf}
        models = [model for model in self._settings.reviewers if model.code not in stopped]
        runners = {model.code: runner_key(create_runner(model)) for model in models}
        self._api.daemons.announce(Presence(project_ids=self._cache.healthy_projects(), runners=runners))

    def _work(self, worker: Worker) -> None:
        announced_at = time.monotonic()
        while not self._signal_count:
            if not self._step(worker, claim=True):
                time.sleep(POLL_SECONDS)
            self._note_outage(worker.outage)
            if time.monotonic() > announced_at + PRESENCE_SECONDS:
                announced_at = time.monotonic()
                with suppress(Failure):  # claims meet the same trouble, and deal with it
                    self._announce(worker)

    def _drain(self, worker: Worker, deadline: float) -> None:
        log.info("finishing the slices that are under way; a second signal hands them back")
        while self._signal_count < 2 and time.monotonic() < deadline and self._step(worker, claim=False):
            pass

    def _step(self, worker: Worker, *, claim: bool) -> bool:
        try:
            return worker.step(POLL_SECONDS / 2, claim=claim)
        except Failure as failure:
            if failure.code != "project_not_found":
                raise
            log.warning("a result stays in the spool, since its project is out of reach: %s", failure.message)
            return True

    def _review(self, claim: Claim, stop: threading.Event) -> SliceOutcome:
        outcome = self._cache.review(claim, stop)
        result = outcome.result
        project = self._repos[claim.project_id].project
        name = f"{project}: campaign {claim.campaign_id}, {claim.bucket_code} ({claim.pass_code}) by {claim.model_code}"
        if result.failure:
            log.warning("%s: %s: %s", name, result.failure, result.message)
        else:
            log.info("%s: %d reported in %.1f s", name, len(result.reports), result.duration_ms / 1000)
        if result.failure == "auth":
            log.error("%s has stopped on this machine; mend its login and restart the daemon", claim.model_code)
        return outcome
