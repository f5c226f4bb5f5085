"""`findings retest` from start to end."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

from thespider.agent.audit.saved_runs import temp_workdir
from thespider.agent.checks.common import fetch_detail, language_models, list_findings
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.git import branches
from thespider.agent.git.side_branch import side_branch
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.scope import Scope
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import describe_revision
from thespider.cli.output.json_documents import CheckRecord, check_record
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Column, Styled, print_table
from thespider.cli.paid_checks import agree_to_spend, cost_in_words, named_model, open_as_user
from thespider.cli.verdict import Reason
from thespider.client.errors import Exit, UsageFailure
from thespider.schemas.counts import counted
from thespider.schemas.enums import Profile
from thespider.schemas.findings import FindingDetail

_COLOURS = {"fixed": "green", "still_present": "red", "inconclusive": "yellow"}


def retest_findings(
    context: CommandContext,
    *,
    finding_ids: Sequence[int],
    codes: Sequence[str],
    profile: Profile | None,
    budget_usd: float,
    timeout: float,
    trust: bool,
    yes: bool,
) -> NoReturn:
    deadline = time.monotonic() + (timeout or float("inf"))
    open_as_user(context, trust=trust)
    root, config, profile = context.checkout.root, context.checkout.config, context.resolve_profile(profile)
    panel = Reviewers.from_config(config, profile, "quick", added=[named_model(config, code) for code in codes])
    calls = ModelCallBudget(context.api, context.project, budget_usd)
    branch = side_branch(root, context.project["default_branch"])
    waiting = list_findings(calls, profile=profile, status="needs_retest", checkout=branch)
    ids = finding_ids or [finding["id"] for finding in waiting]
    details = [fetch_detail(calls, finding_id) for finding_id in dict.fromkeys(ids)]
    for finding in (detail["finding"] for detail in details):
        if keeper := finding["merged_into_finding_id"]:
            message = f"finding {finding['id']} was merged into finding {keeper}; retest that one"
            raise UsageFailure(message, "merged_finding_not_triageable")
    scanners = {runner.model.code for runner in panel.runners if is_scanner(runner.model)}
    if paid := sum(not scanners.issuperset(detail["finding"]["models"]) for detail in details):
        agree_to_spend(language_models(panel.runners), f"At most {counted(paid, 'call')}", calls.left_usd, yes=yes)

    results: dict[int, CheckRecord] = {}
    reason: Reason = "terminal"
    try:
        if details:
            with calls.until(deadline):
                _retest(calls, Scope.of(root, root, config.exclude), panel, details, results)
    except TimeoutError:
        reason = "timeout"
    except KeyboardInterrupt:
        reason = "interrupted"
    _conclude(context, reason, [results[id] for id in dict.fromkeys(ids) if id in results], calls)


def _retest(
    calls: ModelCallBudget,
    scope: Scope,
    panel: Reviewers,
    details: list[FindingDetail],
    results: dict[int, CheckRecord],
) -> None:
    with temp_workdir() as folder:
        snapshot, repository = scope.freeze(None, folder / "head"), scope.repository
        commit, dirty, default = snapshot.manifest.commit, snapshot.manifest.dirty, calls.project["default_branch"]
        branch = branches.current_branch(repository, commit, default) if repository else default
        print_stderr(f"Retesting {counted(len(details), 'finding')}: {describe_revision(branch, commit, dirty)}")
        retester = Retester(calls, panel, repository)

        def retest(detail: FindingDetail) -> None:
            finding, judgement = detail["finding"], retester.retest(detail, snapshot)
            judged = None if judgement.failure else judgement.record(calls, finding["id"], branch, commit, dirty)
            results[finding["id"]] = check_record(finding, judgement, judged)

        limits = [runner.model.concurrency or MODEL_CONCURRENCY for runner in panel.runners]
        list(calls.side_by_side(retest, details, min(limits)))


def _conclude(context: CommandContext, reason: Reason, results: list[CheckRecord], calls: ModelCallBudget) -> NoReturn:
    tally = Counter(one.verdict for one in results)
    if not context.as_json:
        _print(results, calls)
    payload = {"reason": reason, "degraded": tally["inconclusive"] > 0, "retests": results, "usage": calls.usage}
    if reason != "terminal":
        context.finish(payload, Exit.TIMEOUT if reason == "timeout" else Exit.INTERRUPTED, f"retest: {reason}")
    if present := tally["still_present"]:
        context.finish(payload, Exit.FINDINGS, f"{counted(present, 'finding')} still present")
    if unclear := tally["inconclusive"]:
        context.finish(payload, Exit.DEGRADED, f"{counted(unclear, 'retest')} inconclusive")
    context.finish(payload)


def _print(results: list[CheckRecord], calls: ModelCallBudget) -> None:
    if not results:
        print_stderr("No finding was retested.")
        return
    print_table(
        (Column("ID", right=True), Column("VERDICT"), Column("STATUS"), Column("BY"), Column("WHY", shrinks=True)),
        (
            (
                one.finding.id,
                Styled(one.verdict.replace("_", " "), _COLOURS[one.verdict]),
                one.finding.status,
                one.model_code,
                " ".join((one.reasoning or "").split()),
            )
            for one in results
        ),
    )
    if any(one.verdict == "fixed" and one.finding.status != "fixed" for one in results):
        print_stderr(
            "A retest closes a finding only on its home branch, and on a shared server only with no uncommitted edits."
        )
    if cost := cost_in_words(calls):
        print_stderr(f"Cost: {cost}")
