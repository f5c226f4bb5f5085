"""A retest with no key: scanners judge their own findings, and the host agent any other."""

import math
from typing import Any

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.target import choose_reviewers
from thespider.agent.checks.common import CheckedFinding
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest_service import fetch_for_retest, retest_work_tree
from thespider.agent.checks.verdicts import VERDICTS, parse_verdict, verdicts_by_alias
from thespider.agent.review.answers import InvalidAnswer
from thespider.agent.runners.llm.host import HostRunner
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.citations import CitationChecker
from thespider.client.api import Api
from thespider.client.config import Checkout
from thespider.schemas.campaigns import Project


def retest_as_host(
    api: Api, project: Project, checkout: Checkout, finding_id: int, model_code: str, answer: dict[str, Any] | None
) -> CheckedFinding | str:
    """Retest a finding in the work tree. If that takes a model and there is no answer yet, return the prompt."""
    if answer is not None:
        require_verdict(answer)
    calls = ModelCallBudget(api, project, 0)
    [detail] = fetch_for_retest(calls, [finding_id])
    profiles = detail["finding"]["profiles_seen"]
    options = AuditOptions(profile=profiles[0] if len(profiles) == 1 else project["mode"], host_model=model_code)
    runner = HostRunner(model_code, answer, in_work_tree=True)
    reviewers = choose_reviewers(checkout.config, [], options).with_runner(runner)
    reason, checked = retest_work_tree(
        calls, checkout, reviewers, [detail], deadline=math.inf, on_started=lambda *revision: None
    )
    if reason == "interrupted":
        raise KeyboardInterrupt
    return runner.driver.prompt or checked[0]


def require_verdict(answer: dict[str, Any], *, with_fix_in: Snapshot | None = None) -> None:
    """Refuse what a model's retest would take for `inconclusive`, since the agent can simply answer again."""
    entry = verdicts_by_alias(answer, ["F1"]).get("F1", {})
    if entry.get("verdict") not in VERDICTS["retest"]:
        raise InvalidAnswer(f"the answer needs a `verdict` on F1, which is one of {', '.join(VERDICTS['retest'])}")
    if with_fix_in and entry["verdict"] == "fixed":
        checker = CitationChecker(with_fix_in, with_fix_in.unpack(), [], exact=False)
        citation = parse_verdict("retest", entry, [], checker).citation
        if not (citation and citation.grounded):
            raise InvalidAnswer(
                "`fixed` needs a `place` whose `quote` is the code, in its `path`, that prevents the harm"
            )
