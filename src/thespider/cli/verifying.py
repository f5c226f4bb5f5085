"""`run --verify`: the step between a campaign's end and its verdict."""

import math
from collections import Counter
from collections.abc import Sequence

from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.verify import Batch, Verified, batches
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.cli.output.json_documents import CheckRecord, check_record
from thespider.cli.output.streams import print_stderr
from thespider.cli.verdict import Reason, Watch
from thespider.schemas.counts import counted


def verify_findings(
    watch: Watch, snapshot: Snapshot, panel: Reviewers, fail_on: Sequence[str], *, jobs: int | None, deadline: float
) -> tuple[Reason, list[CheckRecord]]:
    """Within what the campaign has left of its budget. Gives a record for each finding that was put to a model."""
    context, campaign = watch.context, watch.campaign
    budget = campaign["budget_usd"]
    calls = ModelCallBudget(context.api, context.project, math.inf if budget is None else budget)
    calls.count(campaign["usage"])
    calls.campaign_id = campaign["id"]
    results: list[Verified] = []
    reason: Reason = "terminal"

    def verify(batch: Batch) -> None:
        results.extend(batch.verify(calls, campaign, snapshot, panel.notes))

    try:
        with calls.until(deadline):
            planned, untaken = batches(calls, campaign, panel, fail_on)
            if untaken:
                why = "that takes one that did not report it, and whose `files` allow it"
                print_stderr(f"No model can verify {counted(untaken, 'finding')}: {why}")
            if verifiers := sorted({batch.verifier.model.code for batch in planned}):
                print_stderr(f"Verifying findings with {', '.join(verifiers)}")
            limits = [batch.verifier.model.concurrency or jobs or MODEL_CONCURRENCY for batch in planned]
            list(calls.side_by_side(verify, planned, min(limits, default=1)))
    except TimeoutError:
        reason = "timeout"
    except KeyboardInterrupt:
        reason = "interrupted"
    _report(results)
    watch.campaign = context.api.campaigns.get(context.project_id, campaign["id"], timeout=10)
    results.sort(key=lambda one: one.finding["id"])
    return reason, [check_record(one.finding, one.judgement, one.judged) for one in results]


def _report(results: Sequence[Verified]) -> None:
    tally, unasked = Counter[str](), Counter[str]()
    for one in results:
        judgement, guard = one.judgement, one.judgement.citation
        if not one.judged:
            unasked[f"{judgement.model_code}: {judgement.reasoning}"] += 1
        elif judgement.verdict != "refuted":
            tally[judgement.verdict] += 1
        elif guard and one.judged["verdict"]["counts"]:
            tally["refuted"] += 1
            quote = " ".join((guard.quote or "").split())
            print_stderr(f"  finding {one.finding['id']} is refuted by {guard.path}:{guard.line}: {quote:.100}")
        else:
            tally["refuted with no guard that exists, which counts for nothing"] += 1
    outcomes = "; ".join(f"{count:,} {outcome}" for outcome, count in sorted(tally.items()))
    print_stderr(f"Verified {counted(tally.total(), 'finding')}" + f": {outcomes}" * bool(outcomes))
    if own := sum(one.judgement.model_code in one.finding["models"] for one in results if one.judged):
        print_stderr(f"  With no other model, {own:,} of them went to the model that reported them; --model adds one")
    for cause, count in unasked.items():
        print_stderr(f"warning: {counted(count, 'finding')} could not be verified by {cause}")
