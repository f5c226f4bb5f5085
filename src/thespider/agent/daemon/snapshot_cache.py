"""The campaigns whose code a daemon has at hand, and the repositories that it cannot fetch just now."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

import msgspec

from thespider.agent.daemon.config import Repo, Settings
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.git.repository import Repository
from thespider.agent.runners.base import History
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.skip_rules import SkipRules, is_usable_name
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.worker.review import MAX_MESSAGE, SliceReviewer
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

FETCH_WAIT_SECONDS = 10  # seconds for which a claim waits for its code; the fetch goes on without it
LONGEST_PAUSE = 300
IDLE_CAMPAIGNS = 8
IDLE_SECONDS = 60
INVALID_SECONDS = 5  # after which a missing commit is looked for again


CampaignKey = tuple[int, int]  # a project's id and a campaign's


class _Entry:
    """One campaign's code. Once `done`, it has a reviewer or a problem."""

    def __init__(self) -> None:
        self.done = threading.Event()
        self.reviewer: SliceReviewer | None = None
        self.problem = "its code is still being fetched"
        self.is_invalid = False  # the problem is the campaign's own, and not this machine's
        self.used_at = 0.0
        self.cleanup = ExitStack()

    @property
    def expires_at(self) -> float:
        if self.reviewer:
            return self.used_at + IDLE_SECONDS
        if self.is_invalid:
            return self.used_at + INVALID_SECONDS
        return self.used_at


class _Backoff(msgspec.Struct, frozen=True):
    failures: int  # in a row
    retry_at: float


class SnapshotCache:
    """`review` runs on the worker's threads, and the other methods on the thread that claims."""

    def __init__(self, api: Api, settings: Settings, repos: Mapping[int, Repo], mirrors: Mirrors) -> None:
        self._api = api
        self._settings = settings
        self._repos = repos
        self._mirrors = mirrors
        self._paid_models = {model.code for model in settings.reviewers if not is_scanner(model)}
        self._entries: dict[CampaignKey, _Entry] = {}
        self._backoffs: dict[int, _Backoff] = {}  # by project
        self._lock = threading.Lock()

    def healthy_projects(self) -> list[int]:
        return [project_id for project_id in self._repos if project_id not in self._backoffs]

    def open_projects(self, running: Collection[Claim]) -> list[int]:
        """List the projects to claim for. One that is being fetched takes no second job, so it holds up no other."""
        now = time.monotonic()
        in_use = {(claim.project_id, claim.campaign_id) for claim in running}
        with self._lock:
            idle = {key for key, entry in self._entries.items() if entry.done.is_set()} - in_use
            expired = [self._entries.pop(key) for key in self._list_expired(idle, now)]
            ready = {key for key, entry in self._entries.items() if entry.reviewer or entry.is_invalid}
            closed = {project_id for project_id, _ in (in_use | self._entries.keys()) - ready}
            closed |= {project_id for project_id, backoff in self._backoffs.items() if backoff.retry_at > now}
        for entry in expired:
            entry.cleanup.close()
        return [project_id for project_id in self._repos if project_id not in closed]

    def close(self) -> None:
        for entry in self._entries.values():
            if entry.done.is_set():
                entry.cleanup.close()

    def review(self, claim: Claim, stop: threading.Event) -> SliceOutcome:
        if claim.model_code in self._paid_models and not claim.estimate_usd:  # it would pass every budget
            return _unreviewed(f"it was planned as a free scanner, and {claim.model_code} is a model here", final=True)
        key = (claim.project_id, claim.campaign_id)
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                entry = _Entry()
                self._entries[key] = entry
                threading.Thread(target=self._prepare, args=(key, entry), daemon=True).start()
        deadline = time.monotonic() + FETCH_WAIT_SECONDS
        while not entry.done.wait(0.1):
            if stop.is_set() or time.monotonic() > deadline:
                break
        if not entry.reviewer:
            return _unreviewed(entry.problem, final=entry.is_invalid)
        try:
            return entry.reviewer.review(claim, stop)
        finally:
            entry.used_at = time.monotonic()

    def _list_expired(self, idle: set[CampaignKey], now: float) -> list[CampaignKey]:
        newest_first = sorted(idle, key=lambda key: -self._entries[key].used_at)
        too_old = [key for key in newest_first[:IDLE_CAMPAIGNS] if now >= self._entries[key].expires_at]
        return too_old + newest_first[IDLE_CAMPAIGNS:]

    def _prepare(self, key: CampaignKey, entry: _Entry) -> None:
        project_id, campaign_id = key
        repo = self._repos[project_id]
        backoff = None
        try:
            brief = self._api.daemons.brief(project_id, campaign_id)
            entry.reviewer = self._create_reviewer(repo, brief, entry.cleanup)
        except (UsageFailure, msgspec.ValidationError) as error:
            entry.is_invalid = True
            entry.problem = str(error)
        except Exception as error:  # the network, a login, a full disk: nothing that the slice should pay for
            earlier = self._backoffs.get(project_id)
            failures = earlier.failures + 1 if earlier else 1
            pause = min(2**failures, LONGEST_PAUSE)
            backoff = _Backoff(failures, time.monotonic() + pause)
            entry.problem = str(error)
            log.warning("%s is paused for %d s: %s", repo.project, pause, error)
        with self._lock:
            self._backoffs.pop(project_id, None)
            if backoff:
                self._backoffs[project_id] = backoff
            entry.used_at = time.monotonic()
            entry.done.set()

    def _create_reviewer(self, repo: Repo, brief: CampaignBrief, cleanup: ExitStack) -> SliceReviewer:
        is_folder = brief.root.endswith("/") and is_usable_name(brief.root[:-1])
        if (brief.root and not is_folder) or not brief.root.startswith(repo.root):
            raise UsageFailure(f"the daemon does not serve the folder {brief.root[:200] or './'!r} of this repository")
        passes = msgspec.convert(msgspec.to_builtins(brief.passes), tuple[Pass, ...])
        config = Config(project=repo.project, models=self._settings.models, notes=brief.notes, passes=passes)
        reviewers = Reviewers.from_config(config, brief.profile, brief.depth, redact=brief.redact or repo.redact)
        rules = SkipRules(brief.exclude, brief.root, f"{brief.subfolder}/" if brief.subfolder else "")
        with self._mirrors.use(repo.urls) as mirror:
            mirror.ensure_commit(brief.commit or "")
            for commit in filter(None, (brief.base_commit, brief.base_tip)):
                mirror.ensure_commit(commit)
            scope = Scope(mirror.repository.root, mirror.repository, rules, brief.base_tip)
            workdir = cleanup.enter_context(temp_workdir())
            snapshots = SnapshotPair.freeze(scope, workdir, brief.commit, brief.base_commit)
        history = History(open_repository=partial(self._open_mirror, repo, brief.commit or ""), rules=rules)
        return SliceReviewer(snapshots, reviewers, None, history)

    @contextmanager
    def _open_mirror(self, repo: Repo, commit: str) -> Iterator[Repository]:
        with self._mirrors.use(repo.urls) as mirror:
            mirror.ensure_commit(commit)  # the mirror may have made room for another
            yield mirror.repository


def _unreviewed(message: str, *, final: bool) -> SliceOutcome:
    """End a slice that no reviewer saw. It fails if that is `final`, and otherwise goes back to be claimed again."""
    failure: FailureKind = "crashed" if final else "cancelled"
    result = SliceResult(failure=failure, message=mask(message)[:MAX_MESSAGE], final=final, usage=Usage(cost_usd=0))
    return SliceOutcome(result)
