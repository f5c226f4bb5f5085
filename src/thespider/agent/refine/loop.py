"""Rounds of fixing, each followed by an audit of the branch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Unpack

from msgspec.structs import replace

from thespider.agent.checks.common import fetch_detail, list_findings, with_masked_title
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.refine.attempts import FixAttempt, Round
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


@dataclass(kw_only=True)
class Loop:
    """Its lists are true at every moment, so whatever ends it, they say what was done."""

    calls: ModelCallBudget
    scope: Scope
    panel: Reviewers
    fixer: ModelRunner
    suite: Suite | None
    branch: FixBranch
    folder: Path
    audit: Callable[[], Campaign]  # of the branch's tip
    say: Callable[[str], None]
    tell: Callable[[FixAttempt], None]

    rounds: list[Round] = field(default_factory=list)
    obstacle: Obstacle | None = None
    failing_tests: str | None = None
    _wanted: dict[int, FindingRecord] = field(default_factory=dict)
    _known: set[int] = field(default_factory=set)  # were there before any fix
    _picky: bool = False  # the user named the findings
    _inherited: list[FixAttempt] = field(default_factory=list)
    _doubted: dict[int, tuple[FixAttempt, FixAttempt]] = field(
        default_factory=dict
    )  # a fix, and what an audit made of it

    def take_on(self, findings: Sequence[FindingRecord], first: Campaign, *, picky: bool) -> None:
        """`first` is the audit of the user's branch."""
        self._wanted, self._picky = {finding["id"]: finding for finding in findings}, picky
        self._known = {*self._wanted, *self._actionable(campaignId=first["id"])}
        if self.suite and self.branch.has_untested_fixes():
            self.say(f"Not going on from {self.branch.name}, whose fixes were not tested")
            self.branch.start_afresh()
        if self.branch.has_fixes:
            self._inherit()

    def run(self, campaign: Campaign, max_rounds: int) -> None:
        if self.branch.has_fixes:
            campaign = self.audit()
            self._take_in(campaign)
        bench = None
        while len(self.rounds) < max_rounds and not self.obstacle and (due := self._due()):
            if bench is None:
                bench = self._set_up()
                if self.obstacle:
                    return
            self.rounds.append(this := Round(number=len(self.rounds) + 1, campaign_id=campaign["id"]))
            self.say(f"Round {this.number}: {len(due):,} to fix")
            self.calls.campaign_id, tip = campaign["id"], self.branch.tip
            self._fix(bench, due, this)
            if self.branch.tip != tip:
                campaign = self.audit()
                this.recheck_campaign_id = campaign["id"]
                this.new_findings = self._take_in(campaign)

    @property
    def fixed(self) -> list[FixAttempt]:
        return [attempt for attempt in self._newest().values() if attempt.outcome == "fixed"]

    @property
    def remaining(self) -> list[FixAttempt]:
        """The most severe first."""
        newest = self._newest()
        attempts = (
            newest.get(id) or FixAttempt(finding=one, outcome="not_attempted") for id, one in self._wanted.items()
        )
        unfixed = (attempt for attempt in attempts if attempt.outcome != "fixed")
        return sorted(unfixed, key=lambda attempt: SEVERITIES.index(attempt.finding["canonical_severity"]))

    def _newest(self) -> dict[int, FixAttempt]:
        attempts = (*self._inherited, *(attempt for one in self.rounds for attempt in one.attempts))
        newest = {attempt.finding["id"]: attempt for attempt in attempts}
        return newest | {id: doubt for id, (fix, doubt) in self._doubted.items() if newest[id] is fix}

    def _due(self) -> list[FixAttempt]:
        """Without those that someone has triaged or merged away meanwhile."""
        actionable = self._actionable()
        self._wanted = {id: finding for id, finding in self._wanted.items() if id in actionable}
        return [one for one in self.remaining if one.outcome == "not_attempted" or one.is_retryable]

    def _actionable(self, **filters: Unpack[FindingFilters]) -> dict[int, FindingRecord]:
        filters["status"] = "actionable"
        return {finding["id"]: finding for finding in list_findings(self.calls, **filters)}

    def _set_up(self) -> FixAttemptRunner:
        bench = FixAttemptRunner(self.calls, self.fixer, self.suite, self.branch, self.scope, self.folder, self.panel)
        if self.suite:
            self.say("Running the tests before any fix")
        self.failing_tests = bench.failing_tests()
        if self.failing_tests:
            self.obstacle = "failing_tests"
        return bench

    def _fix(self, bench: FixAttemptRunner, due: list[FixAttempt], this: Round) -> None:
        retester = Retester(self.calls, self.panel, self.scope.repository, self.fixer)
        for earlier in due:
            self.calls.check_time()
            detail = fetch_detail(self.calls, earlier.finding["id"])
            if detail["finding"]["merged_into_finding_id"]:
                continue
            bench.work_on(detail, retester, None if earlier.outcome == "not_attempted" else earlier, this.attempts)
            self.tell(attempt := this.attempts[-1])
            if attempt.failure in ("budget", "auth", "quota"):
                self.obstacle = "budget" if attempt.failure == "budget" else "model_unavailable"
                return

    def _inherit(self) -> None:
        """Go on from an earlier branch, unless the user's branch has its fixes in another form, such as a squash."""
        commits, changed, actionable = self.branch.commits(), self.branch.changed_paths(), self._actionable()
        claimed = {id for id in commits.values() if id in actionable}
        nearby = {id for id, one in self._wanted.items() if one["location"] and one["location"]["path"] in changed}
        statuses = ("verified",) if self.suite else ("verified", "proposed")
        for id in sorted(claimed | nearby):
            detail = fetch_detail(self.calls, id)
            ours = [fix for fix in detail["fixes"] if fix["status"] in statuses and commits.keys() & fix["commits"]]
            if ours and ours[0]["resolved_at"]:
                claimed.discard(id)
            elif ours:
                attempt = FixAttempt(finding=with_masked_title(detail), outcome="fixed")
                attempt.commit, attempt.summary = ours[0]["commits"][0], ours[0]["description"]
                attempt.tested = ours[0]["status"] == "verified"
                self._inherited.append(attempt)
        if not claimed and self.branch.is_behind():
            self._inherited.clear()
            self.branch.start_afresh()
            return
        order = list(commits)
        self._inherited.sort(key=lambda attempt: order.index(attempt.commit) if attempt.commit in commits else 0)
        self.branch.publish()
        behind = f", which lacks the newest commits of {self.branch.source}" * self.branch.is_behind()
        self.say(f"Going on from {self.branch.name}{behind}; {len(self._inherited):,} fixed so far")

    def _take_in(self, campaign: Campaign) -> list[int]:
        """Take on what an audit of the branch reports: the findings that are new, and fixed ones that are back."""
        sighted, changed = self._actionable(campaignId=campaign["id"]), self.branch.changed_paths()
        for fix in self.fixed:
            if (id := fix.finding["id"]) in sighted and any(
                seen["campaign_id"] == campaign["id"] and seen["how"] != "carried"
                for seen in fetch_detail(self.calls, id)["sightings"]
            ):
                cause = f"campaign {campaign['id']} reports it in spite of the commit {fix.commit!s:.7}"
                self._wanted[id] = sighted[id]
                self._doubted[id] = fix, replace(fix, outcome="reported_again", cause=cause)
                self.tell(self._doubted[id][1])
        new = [
            id
            for id, finding in sighted.items()
            if id not in self._known and (not self._picky or (finding["location"] or {"path": ""})["path"] in changed)
        ]
        self._known.update(new)
        self._wanted |= {id: sighted[id] for id in new}
        if new:
            self.say(f"  New on the branch: finding {', '.join(map(str, new))}")
        return new
