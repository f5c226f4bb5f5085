"""`refine` from start to end: check the arguments, audit the user's branch, and hand its findings to the loop."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NoReturn, Unpack

from msgspec.structs import replace

from thespider.agent.audit.planning import Planner
from thespider.agent.audit.saved_runs import temp_workdir
from thespider.agent.checks.common import fetch_detail, language_models, list_findings
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.git import branches
from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.loop import Loop
from thespider.agent.refine.test_runner import Suite
from thespider.agent.runners import sandbox
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.registry import create_model_runner
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.worker.spool import send_abandoned_and_wait
from thespider.cli.context import CommandContext
from thespider.cli.output import refine, run
from thespider.cli.output.streams import print_stderr
from thespider.cli.paid_checks import agree_to_spend, named_model, open_as_user
from thespider.cli.verdict import Reason, Watch
from thespider.cli.working import work_on
from thespider.client.endpoints.findings import FindingFilters
from thespider.client.errors import Failure, UsageFailure
from thespider.client.logins import LOCAL, environment_login
from thespider.schemas.campaigns import Campaign
from thespider.schemas.enums import Profile
from thespider.schemas.findings import FindingRecord


@dataclass(kw_only=True)
class Refine:
    """The command's arguments, and the steps that they steer."""

    context: CommandContext
    fixer: str | None
    test: str | None
    test_network: bool
    test_env: Sequence[str]
    campaign_id: int | None
    finding_ids: Sequence[int]
    codes: Sequence[str]
    scanners_only: bool
    profile: Profile | None
    max_rounds: int
    fail_on: Sequence[str]
    budget_usd: float
    timeout: float
    trust: bool
    yes: bool
    started: float = field(default_factory=time.monotonic)
    audits: list[Campaign] = field(default_factory=list)  # as each was last seen

    def start(self) -> NoReturn:
        context = self.context
        self._check_confinement()
        open_as_user(context, trust=self.trust)
        root, project = context.checkout.root, context.project
        self.scope = scope = Scope.of(root, root, context.checkout.config.exclude)
        if not (scope.repository and (head := scope.repository.commit("HEAD"))):
            raise UsageFailure("refine makes a branch, so it needs a git repository with a commit")
        self.calls = ModelCallBudget(context.api, project, self.budget_usd)
        named = context.api.campaigns.get(project["id"], self.campaign_id) if self.campaign_id else None
        fixer = self._choose_models(named)
        self._check_named_findings()
        source = branches.current_branch(scope.repository, head, project["default_branch"])
        branch = FixBranch.newest(scope.repository, source, head)
        self._announce(fixer, branch)

        reason: Reason = "terminal"
        with temp_workdir() as folder, self.calls.until(self._deadline):
            loop = Loop(
                calls=self.calls,
                scope=scope,
                panel=self.panel,
                fixer=fixer,
                suite=self._suite(branch),
                branch=branch,
                folder=folder,
                audit=lambda: self._audit_branch(branch),
                say=print_stderr,
                tell=refine.tell_of,
            )
            try:
                if named:
                    self._await(named)
                first = self._audit_checkout(folder)
                loop.take_on(self._chosen(first), first, picky=bool(named or self.finding_ids))
                loop.run(first, self.max_rounds)
            except TimeoutError:
                reason = "timeout"
            except KeyboardInterrupt:
                reason = "interrupted"
            except Failure:
                if loop.fixed:
                    print_stderr(f"The finished fixes are on {branch.name}; `thespider refine` goes on from them.")
                raise
        refine.conclude(context, loop, reason, self.audits, self.fail_on, self.test)

    @property
    def _deadline(self) -> float:
        return self.started + (self.timeout or float("inf"))

    def _check_confinement(self) -> None:
        if self.test and (cause := sandbox.why_unavailable()) and not sandbox.is_turned_off():
            raise UsageFailure(
                f"the tests would run code that a model wrote with all your rights, because {cause}. "
                "Use a machine with bubblewrap, or set THESPIDER_SANDBOX=off to allow that"
            )

    def _choose_models(self, named: Campaign | None) -> ModelRunner:
        """The audits are as like the last run as they can be, so that its slices are reused."""
        context, config = self.context, self.context.checkout.config
        profile = context.resolve_profile(self.profile, named["profile"] if named else None)
        added = [named_model(config, code) for code in self.codes]
        candidates = [model for model in (*config.models, *added) if not is_scanner(model)]
        if not (self.fixer or candidates):
            raise UsageFailure(f"name the model that fixes, as in --fixer {run.EXAMPLE_MODEL}")
        fixer = create_model_runner(named_model(config, self.fixer) if self.fixer else candidates[0])
        runs = context.api.campaigns.list(context.project_id, kind="run", profile=profile, limit=1)
        like: Campaign | None = named if named and named["kind"] != "import" else next(iter(runs), None)
        slices = context.api.campaigns.slices(context.project_id, like["id"]) if like else []
        if fixer.model not in config.models and any(one["model_code"] == fixer.model.code for one in slices):
            added.append(fixer.model)
        self.depth: Literal["quick", "deep"] = "deep" if like and like["depth"] == "deep" else "quick"
        self.panel = Reviewers.from_config(
            config, profile, self.depth, added=added, redact=bool(like and like["redact"])
        )
        return fixer

    def _check_named_findings(self) -> None:
        actionable = (
            {one["id"] for one in list_findings(self.calls, status="actionable")} if self.finding_ids else set()
        )
        for finding in (fetch_detail(self.calls, id)["finding"] for id in self.finding_ids if id not in actionable):
            if keeper := finding["merged_into_finding_id"]:
                message = f"finding {finding['id']} was merged into finding {keeper}; name that one"
                raise UsageFailure(message, "merged_finding_not_triageable")
            raise UsageFailure(f"finding {finding['id']} is {finding['status']}, so there is nothing to fix")

    def _announce(self, fixer: ModelRunner, branch: FixBranch) -> None:
        print_stderr(f"Refining {branch.source} at {branch.head[:7]}, with {fixer.model.code} as the fixer")
        reviewers = language_models(self.panel.runners)
        if all(runner.model.code == fixer.model.code for runner in reviewers):
            print_stderr("  With no other model, it retests its own fixes of what models found; --model adds one")
        if not self.test:
            print_stderr("warning: without --test, no fix counts as verified")
        elif cause := sandbox.why_unavailable():
            print_stderr(f"warning: the tests will run code that a model wrote with no sandbox, because {cause}")
        if fixer.model.command and (cause := sandbox.why_unavailable()):
            print_stderr(f"warning: the command of {fixer.model.code} will run with no sandbox, because {cause}")
        work = "Each finding takes a fix and a retest, and each round an audit of what changed"
        agree_to_spend([fixer, *reviewers], work, self.calls.left_usd, yes=self.yes)

    def _suite(self, branch: FixBranch) -> Suite | None:
        if not self.test:
            return None
        return Suite(
            command=self.test,
            repository=branch.repository,
            subfolder=self.scope.rules.root,
            stop=self.calls.stop,
            network=self.test_network,
            variables=self.test_env,
            hidden=[self.context.logins.path],
        )

    def _await(self, named: Campaign) -> None:
        watch = Watch(self.context, named, self.timeout, started=self.started)
        reason = watch.wait(1)
        self.audits.append(watch.campaign)
        _raise_unless_terminal(reason)

    def _chosen(self, first: Campaign) -> list[FindingRecord]:
        def actionable(**filters: Unpack[FindingFilters]) -> list[FindingRecord]:
            filters["status"] = "actionable"
            return list(list_findings(self.calls, **filters))

        if self.finding_ids:
            return [finding for finding in actionable() if finding["id"] in self.finding_ids]
        if self.campaign_id:
            return actionable(campaignId=self.campaign_id)
        if first["branch"] != self.context.project["default_branch"]:  # what it has mended stays open elsewhere
            return actionable(campaignId=first["id"])
        return actionable(profile=first["profile"], branch=first["branch"])  # imported findings too

    def _audit_checkout(self, folder: Path) -> Campaign:
        """Just as `run` would, uncommitted edits included, so that no finding is judged by code that was never seen."""
        code = SnapshotPair.freeze(self.scope, folder)
        if code.head.manifest.dirty:
            print_stderr("warning: the fixes build on your last commit, without your uncommitted edits")
        campaign = self._audit(code, None)
        self._retest_missing(campaign, code.head)
        return campaign

    def _retest_missing(self, campaign: Campaign, snapshot: Snapshot) -> None:
        """The user may have fixed these already."""
        if missing := [finding for finding in self._chosen(campaign) if finding["status"] == "needs_retest"]:
            self.calls.campaign_id, retester = campaign["id"], Retester(self.calls, self.panel, self.scope.repository)
            for finding in missing:
                judgement = retester.retest(fetch_detail(self.calls, finding["id"]), snapshot)
                if not judgement.failure:
                    judgement.record(
                        self.calls, finding["id"], campaign["branch"], campaign["commit"], campaign["dirty"]
                    )
                    print_stderr(f"  finding {finding['id']} needed a retest: {judgement.verdict.replace('_', ' ')}")

    def _audit_branch(self, branch: FixBranch) -> Campaign:
        with temp_workdir() as folder:
            return self._audit(SnapshotPair.freeze(self.scope, folder, branch.tip), branch.name)

    def _audit(self, code: SnapshotPair, fix_branch: str | None) -> Campaign:
        self.calls.check_time()
        context, panel = self.context, self.panel
        api, project, checkout = context.api, context.project, context.checkout
        if self.scanners_only:
            scanners = Reviewers.from_config(checkout.config, panel.profile, self.depth, scanners_only=True)
            panel = replace(scanners, redact=panel.redact)
        planner = Planner(self.scope, code, panel, self.depth)
        plan = planner.plan
        plan.budget_usd = self.calls.left_usd
        shared = checkout.config.server != LOCAL or environment_login() is not None
        planner.name_branches(project["default_branch"], None, shared_server=shared)
        if fix_branch:
            plan.purpose, plan.head.branch = "refine", fix_branch
        run.announce(plan, self.scope.top.name)
        send_abandoned_and_wait(api, project)
        planner.follow_findings(api, project)
        watch = Watch(context, api.campaigns.create(project["id"], plan), self.timeout, started=self.started)
        reason = work_on(watch, code, panel, jobs=None, deadline=self._deadline)
        self.audits.append(watch.campaign)
        self.calls.count(watch.campaign["usage"])
        if reason != "terminal":
            with suppress(Failure):  # the next `refine` reuses its finished slices
                api.campaigns.cancel(project["id"], watch.campaign["id"], timeout=5)
        _raise_unless_terminal(reason)
        return watch.campaign


def _raise_unless_terminal(reason: Reason) -> None:
    if reason != "terminal":
        raise TimeoutError if reason == "timeout" else KeyboardInterrupt
