"""Planning a repository's daily audit. Every daemon tries, and the server takes one plan a day."""

import logging
import random
import threading
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from thespider.agent.audit.planning import Planner
from thespider.agent.audit.saved_runs import temp_workdir
from thespider.agent.daemon.config import Repo, Settings
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.client.api import Api
from thespider.client.config import CONFIG_PATH, Config, parse_config
from thespider.client.errors import Failure, UsageFailure
from thespider.schemas.campaigns import Project
from thespider.schemas.enums import PROFILES
from thespider.schemas.plans import CampaignPlan

log = logging.getLogger("thespider")

PLANS_AT_ONCE = 4
LONGEST_PAUSE = 900


def last_due(schedule: str, now: datetime) -> date:
    """The day of the latest audit whose time has come."""
    hours, minutes = map(int, schedule.split(":"))
    return (now.astimezone(UTC) - timedelta(hours=hours, minutes=minutes)).date()


class Scheduler:
    def __init__(self, api: Api, settings: Settings, mirrors: Mirrors, stop: threading.Event) -> None:
        self._api = api
        self._settings = settings
        self._mirrors = mirrors
        self._stop = stop
        self._turn = threading.Semaphore(PLANS_AT_ONCE)

    def follow(self, project_id: int, repo: Repo, schedule: str) -> None:
        """Until the daemon stops. The pauses are random so that the daemons of a fleet take different repositories."""
        planned, strikes, pause = None, 0, 0.5
        while not self._stop.wait(pause * random.uniform(0.5, 1.5)):
            pause, day = 30, last_due(schedule, datetime.now(UTC))
            if day == planned:
                continue
            try:
                with self._turn:
                    self._start_audit(project_id, repo, day)
                planned, strikes = day, 0
            except Exception as error:
                strikes += 1
                pause = min(2**strikes, LONGEST_PAUSE)
                log.warning("%s: the audit of %s is not planned yet: %s", repo.project, day, error)

    def _start_audit(self, project_id: int, repo: Repo, day: date) -> None:
        project = self._api.projects.get(project_id)
        if self._api.campaigns.list(project_id, scheduled_for=day, profile=repo.profile or project["mode"]):
            return
        plan = self._plan(project, repo)
        plan.detached, plan.scheduled_for, plan.budget_usd = True, day, repo.budget_usd
        try:
            campaign = self._api.campaigns.create(project_id, plan)
        except Failure as failure:
            if failure.code != "already_planned":
                raise
        else:
            log.info("%s: planned campaign %d for %s", repo.project, campaign["id"], day)

    def _plan(self, project: Project, repo: Repo) -> CampaignPlan:
        if (profile := repo.profile or project["mode"]) not in PROFILES:
            raise Failure(f"this daemon does not know the profile {profile!r}")
        with self._mirrors.use(repo.urls) as mirror, temp_workdir() as folder:
            mirror.update()
            repository, commit = mirror.repository, mirror.tip(project["default_branch"])
            config = self._narrowed(repo, repository, commit)
            scope = Scope(repository.root, repository, SkipRules(config.exclude, repo.root, repo.root))
            code = SnapshotPair.freeze(scope, folder, commit)
            if not code.head.files:
                raise UsageFailure(f"there is nothing to review at {commit[:12]}")
            planner = Planner(
                scope, code, Reviewers.from_config(config, profile, repo.depth, redact=repo.redact), repo.depth
            )
            planner.plan.head.branch = project["default_branch"]
            if not Path(repo.url, ".git").is_dir():  # someone's clone does not know the team's branches
                planner.plan.branches = branches.all_branches(repository, shared_server=False)
            planner.follow_findings(self._api, project)
        return planner.plan

    def _narrowed(self, repo: Repo, repository: Repository, commit: str) -> Config:
        """This machine's models. The repository's own config only narrows what they look at."""
        name, own = f"{repo.root}{CONFIG_PATH}", Config(project=repo.project)
        if entry := repository.entries(commit, name).get(name):
            own = parse_config(repository.run("cat-file", "blob", entry.blob), f"{name} at {commit[:12]}")
        models = self._settings.models
        return Config(project=repo.project, models=models, exclude=own.exclude, buckets=own.buckets, notes=own.notes)
