"""`refine` from start to end: choose the models, audit the user's branch, and hand its findings to the loop."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

import msgspec

from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.options import EXAMPLE_MODEL, AuditOptions
from thespider.agent.audit.target import choose_reviewers
from thespider.agent.checks.common import fetch_detail, language_models, list_findings, resolve_model
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.git import branches
from thespider.agent.refine.attempts import FixAttempt, Round
from thespider.agent.refine.audits import Auditor
from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.loop import FixLoop, Obstacle
from thespider.agent.refine.messages import pull_request
from thespider.agent.refine.options import RefineOptions
from thespider.agent.refine.test_runner import Suite
from thespider.agent.runners import sandbox
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.registry import create_model_runner
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.time_limit import StopReason, TimeLimit
from thespider.agent.workdirs import project_folder
from thespider.client.api import Api
from thespider.client.config import Checkout, Model
from thespider.client.endpoints.findings import FindingFilters
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import write_private
from thespider.schemas.campaigns import Campaign, Project, Spend
from thespider.schemas.counts import counted
from thespider.schemas.enums import Profile
from thespider.schemas.findings import FindingRecord

_OBSTACLES: dict[Obstacle, str] = {
    "failing_tests": "the tests fail before any fix, so no fix can be verified",
    "budget": "the budget is spent",
    "model_unavailable": "a model's login or quota was refused",
}


class RefineResult(msgspec.Struct, frozen=True, kw_only=True):
    reason: StopReason
    obstacle: Obstacle | None
    problems: list[str]  # in words, everything that makes the result incomplete
    failing_tests: str | None  # their output, if they failed before any fix
    branch: FixBranch
    fixer_code: str
    rounds: list[Round]
    fixed: list[FixAttempt]
    remaining: list[FixAttempt]
    summary: str | None  # a pull request's description, if anything was fixed
    summary_path: Path | None
    usage: Spend


class _Models(msgspec.Struct, frozen=True, kw_only=True):
    fixer: ModelRunner
    reviewers: Reviewers  # who retests
    added: list[Model]  # reviewers besides the config's
    audit_options: AuditOptions


def require_sandbox(test: str | None) -> None:
    """Refuse to run the tests with no sandbox, unless the user has turned it off."""
    cause = sandbox.why_unavailable() if test else None
    if cause and not sandbox.is_turned_off():
        raise UsageFailure(
            f"the tests would run code that a model wrote with all your rights, because {cause}. "
            "Use a machine with bubblewrap, or set THESPIDER_SANDBOX=off to allow that"
        )


class RefineService:
    """Fixes a checkout's findings on a branch.

    `confirm` sees the models and the budget before anything is spent, and refuses by raising.
    """

    def __init__(
        self,
        api: Api,
        project: Project,
        checkout: Checkout,
        options: RefineOptions,
        *,
        listener: AuditListener,
        on_attempt: Callable[[FixAttempt], None],
        confirm: Callable[[Sequence[ModelRunner], float], None],
        time_limit: TimeLimit,
    ) -> None:
        require_sandbox(options.test)
        self._scope = Scope.of(checkout.root, checkout.root, checkout.config.exclude)
        repository = self._scope.repository
        head = repository.commit("HEAD") if repository else None
        if not (repository and head):
            raise UsageFailure("refine makes a branch, so it needs a git repository with a commit")
        self._repository = repository
        self._head = head
        self._api = api
        self._project = project
        self._config = checkout.config
        self._options = options
        self._listener = listener
        self._on_attempt = on_attempt
        self._confirm = confirm
        self._time_limit = time_limit
        self._calls = ModelCallBudget(api, project, options.budget_usd)
        self.named_campaign = api.campaigns.get(project["id"], options.campaign_id) if options.campaign_id else None

    def run(self, profile: Profile) -> RefineResult:
        models = self._choose_models(profile)
        self._require_actionable(self._options.finding_ids)
        source = branches.current_branch(self._repository, self._head, self._project["default_branch"])
        branch = FixBranch.newest(self._repository, source, self._head)
        self._announce(models, branch)
        self._confirm([models.fixer, *language_models(models.reviewers.runners)], self._calls.left_usd)

        auditor = self._create_auditor(models)
        with temp_workdir() as workdir, self._calls.stop_at(self._time_limit.deadline):
            loop = FixLoop(
                calls=self._calls,
                scope=self._scope,
                reviewers=models.reviewers,
                fixer=models.fixer,
                suite=self._create_suite(),
                branch=branch,
                workdir=workdir,
                auditor=auditor,
                on_message=self._listener.on_message,
                on_attempt=self._on_attempt,
            )
            reason = self._audit_and_fix(loop, auditor, models.reviewers, workdir)
        return self._summarize(loop, reason, auditor.campaigns)

    def _choose_models(self, profile: Profile) -> _Models:
        """Choose the fixer and the reviewers. The audits are like the last run, so that its slices are reused."""
        added = [resolve_model(self._config, code) for code in self._options.model_codes]
        fixer = create_model_runner(self._choose_fixer(added))
        last_run = self._find_last_run(profile)
        audit_options = AuditOptions(profile=profile, resumable=False)
        if last_run:
            slices = self._api.campaigns.slices(self._project["id"], last_run["id"])
            fixer_reviewed = any(part["model_code"] == fixer.model.code for part in slices)
            if fixer_reviewed and fixer.model not in self._config.models:
                added.append(fixer.model)
            audit_options = msgspec.structs.replace(
                audit_options, depth="deep" if last_run["depth"] == "deep" else "quick", redact=last_run["redact"]
            )
        reviewers = choose_reviewers(self._config, added, audit_options)
        return _Models(fixer=fixer, reviewers=reviewers, added=added, audit_options=audit_options)

    def _choose_fixer(self, added: Sequence[Model]) -> Model:
        if self._options.fixer:
            return resolve_model(self._config, self._options.fixer)
        for model in (*self._config.models, *added):
            if not is_scanner(model):
                return model
        raise UsageFailure(f"name the model that fixes, as in --fixer {EXAMPLE_MODEL}")

    def _find_last_run(self, profile: Profile) -> Campaign | None:
        if self.named_campaign and self.named_campaign["kind"] != "import":
            return self.named_campaign
        runs = self._api.campaigns.list(self._project["id"], kind="run", profile=profile, limit=1)
        return runs[0] if runs else None

    def _require_actionable(self, finding_ids: Sequence[int]) -> None:
        if not finding_ids:
            return
        actionable = {finding["id"] for finding in self._list_actionable()}
        for finding_id in finding_ids:
            if finding_id in actionable:
                continue
            finding = fetch_detail(self._calls, finding_id)["finding"]
            if keeper := finding["merged_into_finding_id"]:
                message = f"finding {finding['id']} was merged into finding {keeper}; name that one"
                raise UsageFailure(message, "merged_finding_not_triageable")
            raise UsageFailure(f"finding {finding['id']} is {finding['status']}, so there is nothing to fix")

    def _announce(self, models: _Models, branch: FixBranch) -> None:
        say = self._listener.on_message
        fixer = models.fixer.model
        say(f"Refining {branch.source} at {branch.head[:7]}, with {fixer.code} as the fixer")
        if all(runner.model.code == fixer.code for runner in language_models(models.reviewers.runners)):
            say("  With no other model, it retests its own fixes of what models found; --model adds one")
        if not self._options.test:
            say("warning: without --test, no fix counts as verified")
        elif cause := sandbox.why_unavailable():
            say(f"warning: the tests will run code that a model wrote with no sandbox, because {cause}")
        cause = sandbox.why_unavailable() if fixer.command else None
        if cause:
            say(f"warning: the command of {fixer.code} will run with no sandbox, because {cause}")

    def _create_auditor(self, models: _Models) -> Auditor:
        scanners_only = self._options.scanners_only
        return Auditor(
            calls=self._calls,
            scope=self._scope,
            config=self._config,
            added_models=[] if scanners_only else models.added,
            options=msgspec.structs.replace(models.audit_options, scanners_only=scanners_only),
            listener=self._listener,
            time_limit=self._time_limit,
        )

    def _create_suite(self) -> Suite | None:
        if not self._options.test:
            return None
        return Suite(
            command=self._options.test,
            repository=self._repository,
            subfolder=self._scope.rules.root,
            stop=self._calls.stop,
            network=self._options.test_network,
            variables=self._options.test_env,
            hidden=self._options.hidden_paths,
        )

    def _audit_and_fix(self, loop: FixLoop, auditor: Auditor, reviewers: Reviewers, workdir: Path) -> StopReason:
        try:
            if self.named_campaign:
                auditor.wait_for(self.named_campaign)
            # As `run` would, uncommitted edits included, so that no finding is judged by code that was never seen.
            snapshots = SnapshotPair.freeze(self._scope, workdir)
            if snapshots.head.manifest.dirty:
                self._listener.on_message(
                    "warning: the fixes build on your last commit, without your uncommitted edits"
                )
            first_audit = auditor.audit_work_tree(snapshots)
            self._retest_missing(first_audit, snapshots, reviewers)
            is_explicit = bool(self.named_campaign or self._options.finding_ids)
            loop.select_findings(self._list_findings_to_fix(first_audit), first_audit, explicit_selection=is_explicit)
            loop.run(first_audit, self._options.max_rounds)
        except TimeoutError:
            return "timeout"
        except KeyboardInterrupt:
            return "interrupted"
        except Failure:
            if loop.fixed:
                name = loop.branch.name
                self._listener.on_message(f"The finished fixes are on {name}; `thespider refine` goes on from them.")
            raise
        return "terminal"

    def _list_findings_to_fix(self, audit: Campaign) -> list[FindingRecord]:
        if self._options.finding_ids:
            return [finding for finding in self._list_actionable() if finding["id"] in self._options.finding_ids]
        if self._options.campaign_id:
            return self._list_actionable(campaignId=self._options.campaign_id)
        if audit["branch"] != self._project["default_branch"]:  # what it has mended stays open elsewhere
            return self._list_actionable(campaignId=audit["id"])
        return self._list_actionable(profile=audit["profile"], branch=audit["branch"])  # imported findings too

    def _list_actionable(self, **filters: Unpack[FindingFilters]) -> list[FindingRecord]:
        filters["status"] = "actionable"
        return list(list_findings(self._calls, **filters))

    def _retest_missing(self, audit: Campaign, snapshots: SnapshotPair, reviewers: Reviewers) -> None:
        """Retest the findings that the audit no longer saw, since the user may have fixed them already."""
        missing = [finding for finding in self._list_findings_to_fix(audit) if finding["status"] == "needs_retest"]
        if not missing:
            return
        self._calls.campaign_id = audit["id"]
        retester = Retester(self._calls, reviewers, self._repository)
        for finding in missing:
            result = retester.retest(fetch_detail(self._calls, finding["id"]), snapshots.head)
            if not result.failure:
                result.record(self._calls, finding["id"], audit["branch"], audit["commit"], audit["dirty"])
                verdict = result.verdict.replace("_", " ")
                self._listener.on_message(f"  finding {finding['id']} needed a retest: {verdict}")

    def _summarize(self, loop: FixLoop, reason: StopReason, audits: Sequence[Campaign]) -> RefineResult:
        problems = _list_problems(loop, audits)
        summary = None
        summary_path = None
        if loop.fixed:
            is_degraded = bool(problems) or reason != "terminal"
            summary = pull_request(loop.fixed, loop.remaining, loop.fixer.model.code, is_degraded)
            name = hashlib.sha256(loop.branch.name.encode()).hexdigest()[:12]
            summary_path = project_folder(self._project["uid"], "fixes") / f"{name}.md"
            write_private(summary_path, summary.encode())
        return RefineResult(
            reason=reason,
            obstacle=loop.obstacle,
            problems=problems,
            failing_tests=loop.failing_tests,
            branch=loop.branch,
            fixer_code=loop.fixer.model.code,
            rounds=loop.rounds,
            fixed=loop.fixed,
            remaining=loop.remaining,
            summary=summary,
            summary_path=summary_path,
            usage=self._calls.usage,
        )


def _list_problems(loop: FixLoop, audits: Sequence[Campaign]) -> list[str]:
    problems = [_OBSTACLES[loop.obstacle]] if loop.obstacle else []
    failed = [attempt for attempt in loop.remaining if attempt.outcome == "failed"]
    if failed:
        problems.append(f"the fixer or the retest failed on {counted(len(failed), 'finding')}")
    for audit in audits:
        if audit["failed"]:
            slices = counted(audit["failed"], "slice")
            problems.append(f"{slices} failed; `thespider campaigns show {audit['id']}` says why")
    return problems
