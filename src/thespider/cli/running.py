"""`run` from start to end: plan or resume a campaign, work on it, and give the verdict."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NoReturn, cast

import click

from thespider.agent.audit.planning import Planner
from thespider.agent.audit.saved_runs import SavedRun, temp_workdir
from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.agent.git.unshallow import deepen, fetch_missing_objects, fetch_objects
from thespider.agent.runners.registry import model_from_code
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.worker.spool import send_abandoned, send_abandoned_and_wait
from thespider.cli.base_config import checkout_at
from thespider.cli.commands.first_run import join_main_work_tree, set_up_in_home
from thespider.cli.context import CommandContext
from thespider.cli.detaching import leave_to_the_fleet, own_passes
from thespider.cli.options import DEFAULT_BUDGET_USD
from thespider.cli.output import run
from thespider.cli.output.campaign import skip_counts
from thespider.cli.output.json_documents import CheckRecord
from thespider.cli.output.next_steps import NextSteps
from thespider.cli.prompts import in_terminal, require_trust
from thespider.cli.verdict import Reason, Watch, has_ended
from thespider.cli.working import work_on
from thespider.client.config import Checkout, Config, Model, find_checkout, require_checkout
from thespider.client.errors import Unreachable, UsageFailure
from thespider.client.logins import LOCAL, environment_login
from thespider.client.trust import is_trusted
from thespider.schemas.campaigns import Campaign
from thespider.schemas.enums import Profile, Severity
from thespider.schemas.plans import RunOptions

_NO_CONFIG = Config(project="none/none")
_STORED = ("scanners_only", "base", "fail_on", "verify", "jobs")


@dataclass(frozen=True, kw_only=True)
class Run:
    """The command's arguments, and the steps that they steer."""

    context: CommandContext
    path: Path
    codes: Sequence[str]
    scanners_only: bool
    trust: bool
    yes: bool
    timeout: float
    profile: Profile | None
    depth: Literal["quick", "deep"] | None
    base: str | None
    jobs: int | None
    budget_usd: float | None
    verify: bool
    fresh: bool
    redact: bool
    fail_on: Sequence[Severity]
    dry_run: bool
    detach: bool
    started: float = field(default_factory=time.monotonic)

    def start(self) -> NoReturn:
        context, repository = self.context, Repository.discover(self.path)
        base = self._find_base(repository, self.base) if self.base else None
        checkout = checkout_at(repository, base.tip, self.path) if repository and base else find_checkout(self.path)
        if checkout:
            require_trust(checkout, trusted_by_flag=self.trust)
            if not self.dry_run:
                checkout = join_main_work_tree(context, checkout)
        root = checkout.root if checkout else repository.root if repository else self.path
        config = checkout.config if checkout else _NO_CONFIG
        scope, added = Scope.of(root, self.path, config.exclude), self._added_models(config, self.codes)
        with temp_workdir() as folder:
            merge_base = base.merge_base if base else None
            code = SnapshotPair.freeze(scope, folder, merge_base=merge_base)
            self._refuse_unfit(scope, code)
            if self.detach:  # daemons see the commit, which differs from a clean work tree where Git LFS keeps a file
                (committed := folder / "committed").mkdir()
                code = SnapshotPair.freeze(scope, committed, code.head.manifest.commit, merge_base)
            if checkout or not self.dry_run:
                context.open_project(checkout or set_up_in_home(context, root), create_local_account=True)
                profile, project = context.resolve_profile(self.profile), context.project
            else:  # a dry run creates nothing
                profile, project = self.profile or "security", None

            depth = self.depth or "quick"
            panel = Reviewers.from_config(
                config, profile, depth, added=added, scanners_only=self.scanners_only, redact=self.redact
            )
            planner = Planner(scope, code, panel, depth)
            plan = planner.plan
            plan.fresh, plan.detached = self.fresh, self.detach
            plan.head.options = self._options()
            plan.passes = own_passes(config, plan)
            plan.budget_usd = DEFAULT_BUDGET_USD if self.budget_usd is None else self.budget_usd
            default = project["default_branch"] if project else branches.default_branch(scope.repository)
            shared = config.server != LOCAL or environment_login() is not None
            planner.name_branches(default, base.branch if base else None, shared_server=shared)
            run.announce(plan, scope.top.name)

            reused: list[int] = []
            if project and not self.dry_run:
                send_abandoned_and_wait(context.api, project)
            if project and (self.dry_run or any(one.estimate_usd for one in run.all_slices(plan))):
                reused = planner.preview(context.api, project)["reused"]
            payload = run.dry_run_payload(plan, reused)
            to_run = [(one["model_code"], one["estimate_usd"]) for one in payload["slices"] if not one["reused"]]
            self._agree_to_spend(panel, to_run, plan.budget_usd)
            if self.dry_run or not project:
                if not context.as_json:
                    run.print_dry_run(payload)
                context.finish(payload)

            planner.follow_findings(context.api, project)
            campaign = context.api.campaigns.create(project["id"], plan)
            if self.detach:
                leave_to_the_fleet(context, campaign, self.fail_on)
            SavedRun(project["uid"], campaign["id"]).keep(code, added)
            self._work(campaign, scope, code, panel)

    def resume(self, campaign_id: int, given: Collection[str]) -> NoReturn:
        """Go on with the campaign's own options, but for those that are `given` again."""
        repository = Repository.discover(self.path)
        tip = branches.resolve_base(repository, self.base).tip if self.base else None
        campaign = self._open(campaign_id, repository, tip)
        if campaign["base_commit"] and not tip:  # a pull request's own config still counts for nothing
            campaign = self._open(campaign_id, repository, campaign["base_commit"])
        if campaign["kind"] in ("import", "base"):
            raise UsageFailure(f"campaign {campaign_id} is no run, so it cannot be resumed")
        stored = dict(campaign.get("options") or {})
        models = cast("list[str]", stored.pop("models", []))
        kept: dict[str, Any] = {name: stored[name] for name in _STORED if name in stored and name not in given}
        if self.codes and "scanners_only" not in given:
            kept["scanners_only"] = False
        replace(self, **kept)._go_on(campaign, models)  # noqa: SLF001  a copy of this object

    def _go_on(self, campaign: Campaign, stored_codes: Sequence[str]) -> NoReturn:
        context, campaign_id = self.context, campaign["id"]
        project, checkout = context.project, context.checkout
        send_abandoned(context.api, project)
        slices = context.api.campaigns.slices(project["id"], campaign_id)
        # A quota pause can outlast the hour after which the server gives a campaign up.
        if self.budget_usd is not None or any(one["failure"] == "stalled" for one in slices):
            campaign = context.api.campaigns.retry(project["id"], campaign_id, self.budget_usd)
            slices = context.api.campaigns.slices(project["id"], campaign_id)
        profile, pin = context.resolve_profile(None, campaign["profile"]), SavedRun(project["uid"], campaign_id)

        kept = pin.models()
        left = [one for one in slices if one["status"] in ("pending", "running", "retryable")]
        needed = {part["model_code"] for part in left}
        codes = [*self.codes, *(scanner.code for scanner in DEFAULT_SCANNERS if scanner.code in needed)]
        if kept is None:  # a model that has nothing left to do need not run on this machine
            codes += [code for code in stored_codes if self.verify or code in needed]
        added = [*(kept or ()), *self._added_models(checkout.config, codes)]
        redact = campaign["redact"] or self.redact
        panel = Reviewers.from_config(
            checkout.config, profile, campaign["depth"], added=added, scanners_only=self.scanners_only, redact=redact
        )
        panel = replace(panel, notes=campaign["notes"])
        if missing := needed - {runner.model.code for runner in panel.runners}:
            raise UsageFailure(
                f"campaign {campaign_id} still needs {min(missing)}; name it in the config or by --model"
            )
        self._agree_to_spend(panel, [(one["model_code"], one["estimate_usd"]) for one in left], None)

        top = Scope.of(checkout.root, checkout.root, ()).top
        scope = Scope.of(checkout.root, top / (campaign["subfolder"] or ""), campaign["exclude"])
        with temp_workdir() as folder:
            if kept is not None:
                code = pin.load(folder)
            elif campaign["commit"] and not campaign["dirty"]:
                code = SnapshotPair.freeze(scope, folder, campaign["commit"], campaign["base_commit"])
            elif has_ended(campaign):
                self._conclude(Watch(context, campaign), "terminal", scope, panel)
            else:
                raise UsageFailure(
                    f"campaign {campaign_id} reviews uncommitted files, and this machine has no copy of them; "
                    "start a new run, which reuses the finished slices"
                )
            self._work(campaign, scope, code, panel)

    def _find_base(self, repository: Repository | None, reference: str) -> branches.BaseRef:
        """With all that the clone needs for the review, if it may be fetched."""
        base = self._base_in_history(repository, reference)
        commits = "HEAD", base.merge_base, base.tip
        if not (repository and repository.missing_objects(*commits)):
            return base
        if self.dry_run or not self._may_fetch():
            if repository.missing_objects("HEAD", base.merge_base):
                raise UsageFailure(
                    "this clone is partial, and lacks files that the review needs; "
                    "clone it without --filter, or have them fetched by a run with --trust and no --dry-run"
                )
            return base
        click.echo("This clone is partial; fetching the files that it lacks", err=True)
        if error := fetch_missing_objects(repository, commits, fetch_objects):
            raise UsageFailure(f"this clone is partial, and the files that it lacks could not be fetched: {error}")
        return base

    def _may_fetch(self) -> bool:
        """The origin's address is the checkout's own word, so only a trusted one is fetched from."""
        return self.trust or bool((checkout := find_checkout(self.path)) and is_trusted(checkout))

    def _base_in_history(self, repository: Repository | None, reference: str) -> branches.BaseRef:
        try:
            return branches.resolve_base(repository, reference)
        except UsageFailure as refusal:
            if self.dry_run or not (repository and repository.is_shallow()):
                raise
            if not self._may_fetch():
                raise UsageFailure(f"{refusal.message}, or pass --trust to have it fetched") from refusal
            click.echo("This clone is shallow; fetching its history", err=True)
            if error := deepen(repository):
                raise UsageFailure(f"{refusal.message}. It could not be fetched here: {error}") from refusal
        return branches.resolve_base(repository, reference)

    def _open(self, campaign_id: int, repository: Repository | None, base: str | None) -> Campaign:
        checkout: Checkout | None = checkout_at(repository, base, self.path) if repository and base else None
        checkout = checkout or require_checkout(self.path)
        require_trust(checkout, trusted_by_flag=self.trust)
        self.context.open_project(checkout)
        return self.context.api.campaigns.get(self.context.project_id, campaign_id)

    def _options(self) -> RunOptions:
        return RunOptions(
            models=list(self.codes),
            scanners_only=self.scanners_only,
            base=self.base,
            fail_on=list(self.fail_on),
            verify=self.verify,
            jobs=self.jobs,
        )

    def _added_models(self, config: Config, codes: Sequence[str]) -> list[Model]:
        listed = {model.code for model in config.models or DEFAULT_SCANNERS}
        added = [model_from_code(code, elsewhere=self.detach) for code in dict.fromkeys(codes) if code not in listed]
        if self.scanners_only and not all(map(is_scanner, added)):
            raise click.UsageError("--scanners-only and --model with a language model exclude each other")
        return added

    def _refuse_unfit(self, scope: Scope, code: SnapshotPair) -> None:
        manifest, subfolder = code.head.manifest, scope.rules.subfolder
        if not any(path.startswith(subfolder) for path in manifest.files):
            skipped = skip_counts(code.head.skipped_below(subfolder))
            cause = f"all of it is skipped as {skipped}" if skipped else "it has no files"
            raise UsageFailure(f"nothing to review in {self.path}: {cause}")
        if not self.detach:
            return
        if manifest.dirty or not (scope.repository and manifest.commit):
            raise UsageFailure("--detach hands workers a commit, and there are uncommitted files; commit them first")
        if not branches.is_fetchable(scope.repository, manifest.commit):
            raise UsageFailure(f"--detach needs a commit that workers can fetch; push {manifest.commit[:12]} first")

    def _agree_to_spend(self, panel: Reviewers, to_run: Sequence[tuple[str, float]], budget: float | None) -> None:
        if self.verify and all(is_scanner(runner.model) for runner in panel.runners):
            raise UsageFailure(f"--verify needs a language model, as in --model {run.EXAMPLE_MODEL}")
        total = run.show_bill(panel, to_run, budget, detached=self.detach)
        if total and in_terminal() and not (self.yes or self.dry_run):
            click.confirm("Go on?", default=True, abort=True, err=True)

    def _work(self, campaign: Campaign, scope: Scope, code: SnapshotPair, panel: Reviewers) -> NoReturn:
        watch = Watch(self.context, campaign, self.timeout, started=self.started)
        deadline = self.started + self.timeout if self.timeout else float("inf")
        reason, verdicts = work_on(watch, code, panel, jobs=self.jobs, deadline=deadline), list[CheckRecord]()
        if self.verify and reason == "terminal":
            from thespider.cli.verifying import verify_findings

            reason, verdicts = verify_findings(watch, code.head, panel, self.fail_on, jobs=self.jobs, deadline=deadline)
        self._conclude(watch, reason, scope, panel, verdicts)

    def _conclude(
        self, watch: Watch, reason: Reason, scope: Scope, panel: Reviewers, verdicts: Sequence[CheckRecord] = ()
    ) -> NoReturn:
        context, campaign = self.context, watch.campaign
        payload, exit_code, message = watch.verdict(reason, self.fail_on)
        steps = NextSteps(
            context=context,
            campaign=campaign,
            folder=scope.top / scope.rules.subfolder,
            base=self.base,
            trust=self.trust,
            stopped=reason != "terminal",
        )
        coverage = None
        try:
            coverage = context.api.campaigns.coverage(context.project_id, campaign["id"], timeout=30)
            if not context.as_json:
                run.print_summary(context, campaign, coverage, panel, scope.top, steps)
        except Unreachable:
            if reason == "terminal":
                raise
        if reason != "terminal" and (context.as_json or not coverage):
            click.echo(f"Go on with: {steps.resume_from_here()}", err=True)
        if coverage and reason == "terminal" and campaign["failed"] <= ("no_reviewer" in coverage["failed"]):
            SavedRun(context.project["uid"], campaign["id"]).drop()  # there is nothing to retry
        payload |= {"coverage": coverage, "usage": campaign["usage"], "verifications": list(verdicts)}
        context.finish(payload, exit_code, message)
