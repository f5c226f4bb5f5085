"""Starting a repository's daily audit. Every daemon tries, and the server takes one plan a day."""

import logging
import random
import threading
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.service import AuditService
from thespider.agent.audit.target import AuditTarget
from thespider.agent.daemon.config import Repo, Settings
from thespider.agent.daemon.mirrors import Mirror, Mirrors
from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.client.api import Api
from thespider.client.config import CONFIG_PATH, Config, parse_config
from thespider.client.errors import Failure, UsageFailure
from thespider.schemas.enums import PROFILES

log = logging.getLogger("thespider")

PLANS_AT_ONCE = 4
FIRST_PAUSE = 0.5
USUAL_PAUSE = 30
LONGEST_PAUSE = 900


def last_due(schedule: str, now: datetime) -> date:
    """Return the day of the latest audit whose time has come."""
    hours, minutes = map(int, schedule.split(":"))
    return (now.astimezone(UTC) - timedelta(hours=hours, minutes=minutes)).date()


class Scheduler:
    def __init__(self, api: Api, settings: Settings, mirrors: Mirrors, stop: threading.Event) -> None:
        self._api = api
        self._settings = settings
        self._mirrors = mirrors
        self._stop = stop
        self._planning_slots = threading.Semaphore(PLANS_AT_ONCE)

    def follow(self, project_id: int, repo: Repo, schedule: str) -> None:
        """Start each day's audit until the daemon stops. Random pauses have daemons take different repositories."""
        planned_day = None
        retry_count = 0
        pause = FIRST_PAUSE
        while not self._stop.wait(pause * random.uniform(0.5, 1.5)):
            pause = USUAL_PAUSE
            day = last_due(schedule, datetime.now(UTC))
            if day == planned_day:
                continue
            try:
                with self._planning_slots:
                    self._start_audit(project_id, repo, day)
            except Exception as error:
                retry_count += 1
                pause = min(2**retry_count, LONGEST_PAUSE)
                log.warning("%s: the audit of %s is not planned yet: %s", repo.project, day, error)
            else:
                planned_day = day
                retry_count = 0

    def _start_audit(self, project_id: int, repo: Repo, day: date) -> None:
        project = self._api.projects.get(project_id)
        profile = repo.profile or project["mode"]
        if self._api.campaigns.list(project_id, scheduled_for=day, profile=profile):
            return
        if profile not in PROFILES:
            raise Failure(f"this daemon does not know the profile {profile!r}")
        options = AuditOptions(
            profile=profile,
            depth=repo.depth,
            budget_usd=repo.budget_usd,
            redact=repo.redact,
            detach=True,
            resumable=False,
            scheduled_for=day,
        )
        try:
            with self._mirrors.use(repo.urls) as mirror, temp_workdir() as workdir:
                target = self._freeze_branch(repo, mirror, project["default_branch"], workdir)
                campaign = AuditService(self._api, project).submit(target, options)
        except Failure as failure:
            if failure.code != "already_planned":
                raise
        else:
            log.info("%s: planned campaign %d for %s", repo.project, campaign["id"], day)

    def _freeze_branch(self, repo: Repo, mirror: Mirror, branch: str, workdir: Path) -> AuditTarget:
        mirror.update()
        repository = mirror.repository
        commit = mirror.tip(branch)
        config = self._read_config(repo, repository, commit)
        scope = Scope(repository.root, repository, SkipRules(config.exclude, repo.root, repo.root))
        snapshots = SnapshotPair.freeze(scope, workdir, commit)
        if not snapshots.head.files:
            raise UsageFailure(f"there is nothing to review at {commit[:12]}")
        is_personal_clone = Path(repo.url, ".git").is_dir()  # which does not know the team's branches
        live_branches = None if is_personal_clone else branches.all_branches(repository, shared_server=False)
        return AuditTarget(scope=scope, snapshots=snapshots, config=config, branch=branch, live_branches=live_branches)

    def _read_config(self, repo: Repo, repository: Repository, commit: str) -> Config:
        """Return a config with this machine's models. The repository's own only narrows what they look at."""
        name = f"{repo.root}{CONFIG_PATH}"
        own = Config(project=repo.project)
        if entry := repository.entries(commit, name).get(name):
            own = parse_config(repository.run("cat-file", "blob", entry.blob), f"{name} at {commit[:12]}")
        models = self._settings.models
        return Config(project=repo.project, models=models, exclude=own.exclude, buckets=own.buckets, notes=own.notes)
