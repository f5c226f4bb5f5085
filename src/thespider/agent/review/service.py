"""A campaign whose model is the host agent. Each method is one step, and may run in a process of its own.

review = HostReview.start(api, project, checkout, target, options)
handout, progress = review.take()
review.submit(handout.id, answer)
result = review.advance().result  # once no slice is left
"""

import math
import os
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from thespider.agent.audit import resume
from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.saved_runs import SavedRun
from thespider.agent.audit.service import AuditService
from thespider.agent.audit.target import AuditTarget, choose_reviewers
from thespider.agent.audit.wait import CampaignWaiter, has_ended
from thespider.agent.audit.work import FIRST_HOLD_SECONDS, LONGEST_HOLD_SECONDS
from thespider.agent.checks.common import CheckedFinding
from thespider.agent.checks.unreported import list_due_retests, retest_unreported
from thespider.agent.review.answers import InvalidAnswer, to_the_agent
from thespider.agent.review.parts import choose_part, split_prompt
from thespider.agent.review.records import Lease, ReviewRecord
from thespider.agent.review.results import Handout, Progress, Receipt
from thespider.agent.review.retest import require_verdict
from thespider.agent.runners.llm.host import HostRunner
from thespider.agent.runners.llm.review_parsing import list_losses
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.worker.review import SliceReviewer
from thespider.agent.worker.worker import worker_name
from thespider.client.api import Api
from thespider.client.config import Checkout
from thespider.client.errors import Failure, UsageFailure
from thespider.schemas.campaigns import Campaign, Project, Slice
from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat, SliceResult

LEASE_SECONDS = 3600  # an agent sends no heartbeat while it thinks
_CLAIM_SECONDS = 120  # until the prompt is written, so that a command that is killed meanwhile holds nothing for long
_NAMED_LOSSES = 3
_HANDED_BACK = "a partial answer handed it back; take it again before you answer"
_WAITING = ("pending", "retryable")
_UNFINISHED = (*_WAITING, "running", "matching")


class HostReview:
    def __init__(self, api: Api, record: ReviewRecord, listener: AuditListener | None = None) -> None:
        assert record.options.host_model
        self.record = record
        self._api = api
        self._project_id = record.project["id"]
        self._model_code = record.options.host_model
        self._listener = listener or AuditListener()
        self._service = AuditService(api, record.project, listener)
        self._saved_run = SavedRun(record.project["uid"], record.campaign_id)

    @classmethod
    def start(
        cls,
        api: Api,
        project: Project,
        checkout: Checkout,
        target: AuditTarget,
        options: AuditOptions,
        listener: AuditListener | None = None,
    ) -> "HostReview":
        """Create the campaign, and keep its snapshots for the later steps."""
        campaign = AuditService(api, project, listener).start(target, options)
        return cls(api, ReviewRecord.create(campaign["id"], project, checkout, options), listener)

    @classmethod
    def join(
        cls,
        api: Api,
        project: Project,
        checkout: Checkout,
        campaign: Campaign,
        options: AuditOptions,
        listener: AuditListener | None = None,
    ) -> "HostReview":
        """Take part in a campaign that was started elsewhere. `options` are the campaign's own."""
        if not options.host_model:
            remedy = f"`thespider run --resume {campaign['id']}` goes on with it"
            raise UsageFailure(f"campaign {campaign['id']} was not started by `review start`; {remedy}")
        saved_run = SavedRun(project["uid"], campaign["id"])
        campaign = _revive(api, campaign)
        if saved_run.load_models() is None and not has_ended(campaign):
            with temp_workdir() as workdir:
                scope = resume.restore_scope(campaign, checkout)
                snapshots = resume.restore_snapshots(campaign, scope, saved_run, workdir)
                assert snapshots
                saved_run.save(snapshots, [])
        return cls(api, ReviewRecord.create(campaign["id"], project, checkout, options), listener)

    def advance(self) -> Progress:
        """Do all that needs no agent: run the scanners, and once no slice is left, wait for the result."""
        self._revive()
        waiter = self._waiter()
        hold = FIRST_HOLD_SECONDS
        while not has_ended(waiter.campaign):
            progress = self._count(self._run_scanners(self._fetch_slices()))
            if progress.waiting or progress.handed_out:
                return progress
            waiter.poll(hold)  # the last reports are being matched
            hold = min(hold * 2, LONGEST_HOLD_SECONDS)
        scope = resume.restore_scope(waiter.campaign, self.record.checkout)
        due_ids = list_due_retests(self._api, self.record.project, waiter.campaign)
        due = [self._api.findings.get(self._project_id, finding_id) for finding_id in due_ids]
        retests = [detail["finding"]["id"] for detail in due if self._model_code in detail["finding"]["models"]]
        result = self._service.conclude(waiter, scope, self._reviewers(), self.record.options, keep_code=bool(retests))
        self.record.delete_prompts()
        return msgspec.structs.replace(self._count(self._fetch_slices()), result=result, retests=retests)

    def take(self) -> tuple[Handout | None, Progress]:
        """Lease the riskiest slice that waits, if any, and return the first part of its prompt."""
        handout = self._lease()
        progress = self.advance()
        if progress.waiting and not handout:  # one came back meanwhile
            return self._lease(), self.advance()
        return handout, progress

    def show(self, slice_id: int, part: int) -> Handout:
        """Return a part of the prompt of a slice that was handed out, and renew its lease."""
        claim = self.record.load_lease(slice_id).claim
        file = self.record.prompt_file(slice_id)
        if not file.exists():
            raise UsageFailure(f"campaign {claim.campaign_id} has ended, so slice {slice_id} has no prompt any more")
        self._renew(claim)
        parts = split_prompt(file.read_bytes().decode())
        return Handout(
            id=slice_id,
            bucket_code=claim.bucket_code,
            pass_code=claim.pass_code,
            at_base=claim.at_base,
            files=len({listed.path for listed in claim.files}),
            prompt_file=os.fsencode(file).decode(errors="replace"),
            part=part,
            parts=len(parts),
            prompt=choose_part(parts, part),
        )

    def submit(self, slice_id: int, answer: dict[str, Any], *, partial: bool = False) -> Receipt:
        """Check an answer and send it. A faulty one is refused, unless `partial` has its good reports kept."""
        lease = self.record.load_lease(slice_id)
        claim = lease.claim
        if refusal := self._refuse_repeat(claim):
            return refusal
        result = self._review(claim, HostRunner(self._model_code, answer))
        fault = to_the_agent(result.message or result.failure) if result.failure else None
        faults = [*([fault] if fault else []), *list_losses(answer)[:_NAMED_LOSSES]]
        if faults and not partial:
            self._renew(claim)
            raise InvalidAnswer("; ".join(faults))
        result = replace(result, duration_ms=max(round((time.time() - lease.taken_at) * 1000), 0))
        try:
            stored = self._api.claims.send_result(self._project_id, claim.attempt_id, result)
        except Failure as failure:
            if failure.http_status in (400, 413, 422):
                raise InvalidAnswer(f"the server refused the answer: {failure.message}") from failure
            raise
        if not stored:
            return self._refuse_repeat(claim) or Receipt(slice_id=slice_id, stored=False)
        reports = result.reports
        unconfirmed = [report.title for report in reports if not (report.files and report.files[0].grounded)]
        return Receipt(slice_id=slice_id, stored=True, reports=len(reports), unconfirmed=unconfirmed, problem=fault)

    def retest(self, finding_id: int, answer: dict[str, Any] | None) -> CheckedFinding | str:
        """Retest one of `Progress.retests` on the campaign's code. With no answer yet, return the prompt."""
        snapshots = self._open_snapshots()
        if answer is not None:
            require_verdict(answer, with_fix_in=snapshots.head)
        runner = HostRunner(self._model_code, answer)
        reason, checked = retest_unreported(
            self._api,
            self.record.project,
            self._waiter().campaign,
            snapshots,
            self._reviewers(runner),
            deadline=math.inf,
            only=finding_id,
        )
        if reason == "interrupted":
            raise KeyboardInterrupt
        if not checked:
            raise UsageFailure(f"campaign {self.record.campaign_id} waits for no retest of finding {finding_id}")
        return runner.driver.prompt or checked[0]

    def _revive(self) -> None:
        if self._saved_run.load_models() is not None:
            _revive(self._api, self._waiter().campaign)

    def _lease(self) -> Handout | None:
        self._revive()
        self._run_scanners(self._fetch_slices())  # a prompt tells of what they found
        request = ClaimRequest(
            worker=worker_name(),
            models=[self._model_code],
            project_ids=[self._project_id],
            campaign_id=self.record.campaign_id,
            lease_seconds=_CLAIM_SECONDS,
        )
        while claims := self._api.claims.take(request):
            if self._write_prompt(claims[0]):
                return self.show(claims[0].slice_id, 1)
        return None

    def _write_prompt(self, claim: Claim) -> bool:
        """Save the slice's prompt. If it has none, end the attempt as a worker would, and return False."""
        runner = HostRunner(self._model_code)
        result = SliceResult(failure="cancelled", message="its prompt could not be written")
        try:
            outcome = self._review(claim, runner)
            if runner.driver.prompt is not None:
                self.record.save_lease(Lease(claim, time.time()), runner.driver.prompt)
                return True
            result = outcome
        except BaseException:
            self._api.claims.send_result(self._project_id, claim.attempt_id, result)
            raise
        self._api.claims.send_result(self._project_id, claim.attempt_id, result)
        return False

    def _review(self, claim: Claim, runner: HostRunner) -> SliceResult:
        reviewer = SliceReviewer(self._open_snapshots(), self._reviewers(runner), self.record.project["uid"], None)
        return reviewer.review(claim, threading.Event(), is_answered=runner.driver.answer is not None).result

    def _run_scanners(self, slices: list[Slice]) -> list[Slice]:
        """Finish the scanners' slices, and return all slices as they are then."""
        if self._are_scanned(slices):
            return slices
        self._require_snapshots()
        waiter = self._waiter()
        scope = resume.restore_scope(waiter.campaign, self.record.checkout)
        with temp_workdir() as workdir:
            snapshots = self._saved_run.load_snapshots(workdir)
            end = self._service.work(
                waiter,
                scope,
                snapshots,
                self._reviewers(),
                self.record.options,
                is_done=lambda: self._are_scanned(self._fetch_slices()),
            )
        if end.reason == "interrupted":
            raise KeyboardInterrupt
        return self._fetch_slices()

    def _are_scanned(self, slices: Sequence[Slice]) -> bool:
        return all(row["model_code"] == self._model_code for row in slices if row["status"] in _UNFINISHED)

    def _count(self, slices: Sequence[Slice]) -> Progress:
        own = [row for row in slices if row["model_code"] == self._model_code]
        running_ids = [row["id"] for row in own if row["status"] == "running"]
        return Progress(
            campaign_id=self.record.campaign_id,
            model_code=self._model_code,
            total=len(own),
            reused=sum(row["reused"] for row in own),
            waiting=sum(row["status"] in _WAITING for row in own),
            handed_out=len(running_ids),
            held_here=list(filter(self.record.has_lease, running_ids)),
        )

    def _refuse_repeat(self, claim: Claim) -> Receipt | None:
        """Return the receipt for an answer that cannot count: the slice is reviewed, or this attempt has ended."""
        ended = [row for row in self._api.campaigns.attempts(self._project_id, claim.slice_id) if row["ended_at"]]
        if any(not row["failure"] for row in ended):
            return Receipt(slice_id=claim.slice_id, stored=False)
        if any(row["id"] == claim.attempt_id for row in ended):
            return Receipt(slice_id=claim.slice_id, stored=False, problem=_HANDED_BACK)
        return None

    def _renew(self, claim: Claim) -> None:
        """Extend the lease. One that is lost is no error, since a late answer counts if it is still the first."""
        self._api.claims.renew(Heartbeat(attempt_ids=[claim.attempt_id], lease_seconds=LEASE_SECONDS))

    def _require_snapshots(self) -> None:
        if self._saved_run.load_models() is None:
            remedy = "`thespider review start` begins again, and reuses the finished slices"
            raise UsageFailure(f"the code of campaign {self.record.campaign_id} is no longer kept; {remedy}")

    def _open_snapshots(self) -> SnapshotPair:
        self._require_snapshots()
        return self._saved_run.open_snapshots()

    def _reviewers(self, host: HostRunner | None = None) -> Reviewers:
        """Return all reviewers, also in a step of the host's: its prompt has the scanners' leads."""
        reviewers = choose_reviewers(self.record.config, [], self.record.options)
        return reviewers.with_runner(host) if host else reviewers

    def _waiter(self) -> CampaignWaiter:
        campaign = self._api.campaigns.get(self._project_id, self.record.campaign_id)
        return CampaignWaiter(self._api, self._project_id, campaign, self._listener.on_message)

    def _fetch_slices(self) -> list[Slice]:
        return self._api.campaigns.slices(self._project_id, self.record.campaign_id)


def _revive(api: Api, campaign: Campaign) -> Campaign:
    """Offer again the slices that failed because every agent had left. Any step shows that one is back."""
    if campaign["failed"] and campaign["status"] != "cancelled":
        slices = api.campaigns.slices(campaign["project_id"], campaign["id"])
        if any(row["status"] == "failed" and row["failure"] == "stalled" for row in slices):
            return api.campaigns.retry(campaign["project_id"], campaign["id"], None)
    return campaign
