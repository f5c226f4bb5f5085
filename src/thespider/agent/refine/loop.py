"""Rounds of fixing, each followed by an audit of the branch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Unpack

from msgspec.structs import replace

from thespider.agent.checks.common import fetch_detail, finding_path, list_findings, with_masked_title
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.refine.attempts import FixAttempt, Round
from thespider.agent.refine.audits import Auditor
from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.fix_attempt import FixAttemptRunner
from thespider.agent.refine.test_runner import Suite
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.scope import Scope
from thespider.client.endpoints.findings import FindingFilters
from thespider.schemas.campaigns import Campaign
from thespider.schemas.enums import SEVERITIES
from thespider.schemas.findings import FindingRecord

Obstacle = Literal["failing_tests", "budget", "model_unavailable"]


class FixLoop:
    """Fixes findings in rounds. `fixed` and `remaining` are always up to date, also after an interrupt."""

    def __init__(
        self,
        *,
        calls: ModelCallBudget,
        scope: Scope,
        reviewers: Reviewers,
        fixer: ModelRunner,
        suite: Suite | None,
        branch: FixBranch,
        workdir: Path,
        auditor: Auditor,
        on_message: Callable[[str], None],
        on_attempt: Callable[[FixAttempt], None],
    ) -> None:
        self.fixer = fixer
        self.branch = branch
        self.rounds: list[Round] = []
        self.obstacle: Obstacle | None = None
        self.failing_tests: str | None = None
        self._calls = calls
        self._scope = scope
        self._reviewers = reviewers
        self._suite = suite
        self._workdir = workdir
        self._auditor = auditor
        self._on_message = on_message
        self._on_attempt = on_attempt
        self._selected: dict[int, FindingRecord] = {}
        self._known_ids: set[int] = set()  # the findings that are not new to the next audit
        self._explicit_selection = False  # the user named the findings
        self._inherited: list[FixAttempt] = []  # the fixes that an earlier run left on the branch
        self._reported_again: dict[int, tuple[FixAttempt, FixAttempt]] = {}  # a fix, and what an audit made of it

    def select_findings(
        self, findings: Sequence[FindingRecord], first_audit: Campaign, *, explicit_selection: bool
    ) -> None:
        """Set the findings to fix, and take over what an earlier run left on the branch."""
        self._selected = {finding["id"]: finding for finding in findings}
        self._explicit_selection = explicit_selection
        self._known_ids = {*self._selected, *self._fetch_actionable(campaignId=first_audit["id"])}
        if self._suite and self.branch.has_untested_fixes():
            self._on_message(f"Not going on from {self.branch.name}, whose fixes were not tested")
            self.branch.start_new()
        if self.branch.has_fixes:
            self._inherit_fixes()

    def run(self, first_audit: Campaign, max_rounds: int) -> None:
        audit = first_audit
        if self.branch.has_fixes:
            audit = self._auditor.audit_branch(self.branch)
            self._apply_audit(audit)
        runner = None
        while len(self.rounds) < max_rounds and not self.obstacle:
            due = self._list_due()
            if not due:
                return
            runner = runner or self._create_runner()
            if self.obstacle:
                return
            fix_round = Round(number=len(self.rounds) + 1, campaign_id=audit["id"])
            self.rounds.append(fix_round)
            self._on_message(f"Round {fix_round.number}: {len(due):,} to fix")
            self._calls.campaign_id = audit["id"]
            old_tip = self.branch.tip
            self._fix_all(runner, due, fix_round)
            if self.branch.tip != old_tip:
                audit = self._auditor.audit_branch(self.branch)
                fix_round.recheck_campaign_id = audit["id"]
                fix_round.new_findings = self._apply_audit(audit)

    @property
    def fixed(self) -> list[FixAttempt]:
        return [attempt for attempt in self._latest_attempts().values() if attempt.outcome == "fixed"]

    @property
    def remaining(self) -> list[FixAttempt]:
        """The latest attempt at each finding that is not fixed, the most severe first."""
        latest = self._latest_attempts()
        unfixed = []
        for finding_id, finding in self._selected.items():
            attempt = latest.get(finding_id) or FixAttempt(finding=finding, outcome="not_attempted")
            if attempt.outcome != "fixed":
                unfixed.append(attempt)
        return sorted(unfixed, key=lambda attempt: SEVERITIES.index(attempt.finding["canonical_severity"]))

    def _latest_attempts(self) -> dict[int, FixAttempt]:
        attempts = list(self._inherited)
        for fix_round in self.rounds:
            attempts += fix_round.attempts
        latest = {attempt.finding["id"]: attempt for attempt in attempts}
        for finding_id, (fix, reported_again) in self._reported_again.items():
            if latest[finding_id] is fix:
                latest[finding_id] = reported_again
        return latest

    def _list_due(self) -> list[FixAttempt]:
        """List what the next round works on, without the findings that someone has triaged or merged meanwhile."""
        actionable = self._fetch_actionable()
        self._selected = {
            finding_id: finding for finding_id, finding in self._selected.items() if finding_id in actionable
        }
        return [attempt for attempt in self.remaining if attempt.outcome == "not_attempted" or attempt.is_retryable]

    def _fetch_actionable(self, **filters: Unpack[FindingFilters]) -> dict[int, FindingRecord]:
        filters["status"] = "actionable"
        return {finding["id"]: finding for finding in list_findings(self._calls, **filters)}

    def _create_runner(self) -> FixAttemptRunner:
        """Set the work tree up and run the tests. If they fail, that is an obstacle."""
        runner = FixAttemptRunner(
            self._calls, self.fixer, self._suite, self.branch, self._scope, self._workdir, self._reviewers
        )
        if self._suite:
            self._on_message("Running the tests before any fix")
        self.failing_tests = runner.check_baseline()
        if self.failing_tests:
            self.obstacle = "failing_tests"
        return runner

    def _fix_all(self, runner: FixAttemptRunner, due: list[FixAttempt], fix_round: Round) -> None:
        retester = Retester(self._calls, self._reviewers, self._scope.repository, self.fixer)
        for earlier in due:
            self._calls.check_time()
            detail = fetch_detail(self._calls, earlier.finding["id"])
            if detail["finding"]["merged_into_finding_id"]:
                continue
            runner.attempt_fix(
                detail, retester, None if earlier.outcome == "not_attempted" else earlier, fix_round.attempts
            )
            attempt = fix_round.attempts[-1]
            self._on_attempt(attempt)
            if attempt.failure in ("budget", "auth", "quota"):
                self.obstacle = "budget" if attempt.failure == "budget" else "model_unavailable"
                return

    def _inherit_fixes(self) -> None:
        """Go on from an earlier branch, unless the user's branch has its fixes in another form, such as a squash."""
        commits = self.branch.commits()
        changed_paths = self.branch.changed_paths()
        actionable = self._fetch_actionable()
        unmerged_ids = {finding_id for finding_id in commits.values() if finding_id in actionable}
        nearby_ids = {finding["id"] for finding in self._selected.values() if finding_path(finding) in changed_paths}
        statuses = ("verified",) if self._suite else ("verified", "proposed")
        for finding_id in sorted(unmerged_ids | nearby_ids):
            detail = fetch_detail(self._calls, finding_id)
            fixes = [fix for fix in detail["fixes"] if fix["status"] in statuses and commits.keys() & fix["commits"]]
            if not fixes:
                continue
            fix = fixes[0]
            if fix["resolved_at"]:
                unmerged_ids.discard(finding_id)
                continue
            attempt = FixAttempt(
                finding=with_masked_title(detail),
                outcome="fixed",
                commit=fix["commits"][0],
                summary=fix["description"],
                tested=fix["status"] == "verified",
            )
            self._inherited.append(attempt)
        if not unmerged_ids and self.branch.is_behind():
            self._inherited.clear()
            self.branch.start_new()
            return

        positions: dict[str | None, int] = {commit: position for position, commit in enumerate(commits)}
        self._inherited.sort(key=lambda attempt: positions.get(attempt.commit, 0))
        self.branch.publish()
        behind = f", which lacks the newest commits of {self.branch.source}" if self.branch.is_behind() else ""
        self._on_message(f"Going on from {self.branch.name}{behind}; {len(self._inherited):,} fixed so far")

    def _apply_audit(self, audit: Campaign) -> list[int]:
        """Select what an audit of the branch reports: fixed findings that are back, and new ones, which it returns."""
        sighted = self._fetch_actionable(campaignId=audit["id"])
        changed_paths = self.branch.changed_paths()
        for fix in self.fixed:
            finding_id = fix.finding["id"]
            if finding_id in sighted and self._is_reported_by(audit, finding_id):
                cause = f"campaign {audit['id']} reports it in spite of the commit {fix.commit!s:.7}"
                reported_again = replace(fix, outcome="reported_again", cause=cause)
                self._selected[finding_id] = sighted[finding_id]
                self._reported_again[finding_id] = (fix, reported_again)
                self._on_attempt(reported_again)

        new_ids = []
        for finding_id, finding in sighted.items():
            is_in_scope = not self._explicit_selection or finding_path(finding) in changed_paths
            if finding_id not in self._known_ids and is_in_scope:
                new_ids.append(finding_id)
                self._known_ids.add(finding_id)
                self._selected[finding_id] = finding
        if new_ids:
            self._on_message(f"  New on the branch: finding {', '.join(map(str, new_ids))}")
        return new_ids

    def _is_reported_by(self, audit: Campaign, finding_id: int) -> bool:
        """Whether that audit saw the finding itself, and did not just carry it over."""
        sightings = fetch_detail(self._calls, finding_id)["sightings"]
        return any(sighting["campaign_id"] == audit["id"] and sighting["how"] != "carried" for sighting in sightings)
