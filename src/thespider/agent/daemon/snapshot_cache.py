"""The campaigns whose code a daemon has at hand, and the repositories that it cannot fetch just now."""

import logging
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field

import msgspec

from thespider.agent.audit.saved_runs import temp_workdir
from thespider.agent.daemon.config import Repo, Settings
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.skip_rules import SkipRules, is_usable_name
from thespider.agent.worker.review import SliceReviewer
from thespider.agent.worker.worker import SliceOutcome
from thespider.client.api import Api
from thespider.client.config import Config, Pass
from thespider.client.errors import UsageFailure
from thespider.formats.secrets.masking import mask
from thespider.schemas.claims import Claim, SliceResult
from thespider.schemas.daemons import CampaignBrief
from thespider.schemas.enums import FailureKind
from thespider.schemas.reports import Usage

log = logging.getLogger("thespider")

FETCH_PATIENCE = 10  # seconds for which a claim waits for its code; the fetch goes on without it
LONGEST_PAUSE = 300
IDLE_CAMPAIGNS = 8
IDLE_SECONDS = 60
UNFIT_SECONDS = 5  # after which a missing commit is looked for again


@dataclass
class _Prepared:
    """Once it is done, it has a reviewer, or a problem: the campaign's own if `unfit`, else this machine's."""

    done: threading.Event = field(default_factory=threading.Event)
    reviewer: SliceReviewer | None = None
    problem: str = "its code is still being fetched"
    unfit: bool = False
    used_at: float = 0
    snapshots: ExitStack = field(default_factory=ExitStack)


class SnapshotCache:
    """`review` runs on the worker's threads, and the other methods on the thread that claims."""

    def __init__(self, api: Api, settings: Settings, repos: Mapping[int, Repo], mirrors: Mirrors) -> None:
        self._api = api
        self._settings = settings
        self._repos = repos
        self._mirrors = mirrors
        self._paid = {model.code for model in settings.reviewers if not is_scanner(model)}
        self._prepared: dict[tuple[int, int], _Prepared] = {}
        self._setbacks: dict[int, tuple[int, float]] = {}  # project -> failures in a row, and when to try again
        self._lock = threading.Lock()

    def sound_projects(self) -> list[int]:
        return [project_id for project_id in self._repos if project_id not in self._setbacks]

    def open_projects(self, running: Collection[Claim]) -> list[int]:
        """Those to claim for. One that is being fetched takes no second job, so a slow host holds up nobody else."""
        now, used = time.monotonic(), {(claim.project_id, claim.campaign_id) for claim in running}
        with self._lock:
            idle = {key for key, prepared in self._prepared.items() if prepared.done.is_set()} - used
            dropped = [self._prepared.pop(key) for key in self._worn_out(idle, now)]
            settled = {key for key, prepared in self._prepared.items() if prepared.reviewer or prepared.unfit}
            closed = {project_id for project_id, _ in (used | self._prepared.keys()) - settled}
            closed |= {project_id for project_id, (_, until) in self._setbacks.items() if until > now}
        for prepared in dropped:
            prepared.snapshots.close()
        return [project_id for project_id in self._repos if project_id not in closed]

    def _worn_out(self, idle: set[tuple[int, int]], now: float) -> list[tuple[int, int]]:
        def is_kept(position: int, prepared: _Prepared) -> bool:
            seconds = IDLE_SECONDS if prepared.reviewer else UNFIT_SECONDS if prepared.unfit else 0
            return position < IDLE_CAMPAIGNS and now < prepared.used_at + seconds

        newest_first = sorted(idle, key=lambda key: -self._prepared[key].used_at)
        return [key for position, key in enumerate(newest_first) if not is_kept(position, self._prepared[key])]

    def close(self) -> None:
        for prepared in self._prepared.values():
            if prepared.done.is_set():
                prepared.snapshots.close()

    def review(self, claim: Claim, stop: threading.Event) -> SliceOutcome:
        if claim.model_code in self._paid and not claim.estimate_usd:  # it would pass every budget
            return _untouched(f"it was planned as a free scanner, and {claim.model_code} is a model here", unfit=True)
        key = claim.project_id, claim.campaign_id
        with self._lock:
            if key not in self._prepared:
                self._prepared[key] = _Prepared()
                threading.Thread(target=self._prepare, args=(*key, self._prepared[key]), daemon=True).start()
            prepared = self._prepared[key]
        deadline = time.monotonic() + FETCH_PATIENCE
        while not (prepared.done.wait(0.1) or stop.is_set() or time.monotonic() > deadline):
            pass
        if not prepared.reviewer:
            return _untouched(prepared.problem, unfit=prepared.unfit)
        try:
            return prepared.reviewer.review(claim, stop)
        finally:
            prepared.used_at = time.monotonic()

    def _prepare(self, project_id: int, campaign_id: int, prepared: _Prepared) -> None:
        repo, setback = self._repos[project_id], None
        try:
            brief = self._api.fleet.brief(project_id, campaign_id)
            prepared.reviewer = self._reviewer(repo, brief, prepared.snapshots)
        except (UsageFailure, msgspec.ValidationError) as error:
            prepared.unfit, prepared.problem = True, str(error)
        except Exception as error:  # the network, a login, a full disk: nothing that the slice should pay for
            strikes = self._setbacks.get(project_id, (0, 0))[0] + 1
            pause = min(2**strikes, LONGEST_PAUSE)
            setback, prepared.problem = (strikes, time.monotonic() + pause), str(error)
            log.warning("%s is paused for %d s: %s", repo.project, pause, error)
        with self._lock:
            self._setbacks.pop(project_id, None)
            if setback:
                self._setbacks[project_id] = setback
            prepared.used_at = time.monotonic()
            prepared.done.set()

    def _reviewer(self, repo: Repo, brief: CampaignBrief, snapshots: ExitStack) -> SliceReviewer:
        is_folder = brief.root.endswith("/") and is_usable_name(brief.root[:-1])
        if (brief.root and not is_folder) or not brief.root.startswith(repo.root):
            raise UsageFailure(f"the daemon does not serve the folder {brief.root[:200] or './'!r} of this repository")
        passes = msgspec.convert(msgspec.to_builtins(brief.passes), tuple[Pass, ...])
        config = Config(project=repo.project, models=self._settings.models, notes=brief.notes, passes=passes)
        panel = Reviewers.from_config(config, brief.profile, brief.depth, redact=brief.redact or repo.redact)
        rules = SkipRules(brief.exclude, brief.root, f"{brief.subfolder}/" if brief.subfolder else "")
        with self._mirrors.use(repo.urls) as mirror:
            for commit in (brief.commit or "", *filter(None, [brief.base_commit])):
                mirror.obtain(commit)
            scope = Scope(mirror.repository.root, mirror.repository, rules)
            code = SnapshotPair.freeze(scope, snapshots.enter_context(temp_workdir()), brief.commit, brief.base_commit)
        return SliceReviewer(code, panel, None)


def _untouched(message: str, *, unfit: bool) -> SliceOutcome:
    """No reviewer saw the slice. It fails if it is unfit, and otherwise goes back to be claimed again."""
    failure: FailureKind = "crashed" if unfit else "cancelled"
    return SliceOutcome(
        SliceResult(failure=failure, message=mask(message)[:2000], final=unfit, usage=Usage(cost_usd=0))
    )
