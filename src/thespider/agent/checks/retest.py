"""Whether a finding is still in a snapshot. A scanner's is retested by that scanner, any other by a model."""

from collections import defaultdict
from collections.abc import Sequence

from thespider.agent.checks.committed_secrets import explain_if_committed
from thespider.agent.checks.common import CheckResult, ask_for_verdicts, finding_path, language_models
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.rescan import Rescan
from thespider.agent.git.branches import recent_tips
from thespider.agent.git.repository import Repository
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.cited_cache import CitedFileCache
from thespider.agent.tracking.locations import AnchorTracker
from thespider.schemas.findings import FindingDetail, FindingRecord, ReportRecord
from thespider.schemas.plans import Anchor, TrackedLocation
from thespider.schemas.secrets import SECRET_SCAN

_WORST_FIRST = ("still_present", "inconclusive", "fixed")


class Retester:
    """Retests a project's findings. A `fixer` retests its own work only where there is no other model."""

    def __init__(
        self,
        calls: ModelCallBudget,
        reviewers: Reviewers,
        repository: Repository | None,
        fixer: ModelRunner | None = None,
    ) -> None:
        self._calls = calls
        self._reviewers = reviewers
        self._scanners = {runner.model.code: runner for runner in reviewers.runners if is_scanner(runner.model)}
        self._repository = repository
        self._fixer = fixer
        self._tips = recent_tips(repository)
        self._cited_files = CitedFileCache(calls.project["uid"])
        self._anchors = {anchor.finding_id: anchor for anchor in calls.api.findings.anchors(calls.project["id"])}
        self._anchors_by_path = defaultdict[str, list[Anchor]](list)
        for anchor in self._anchors.values():
            self._anchors_by_path[anchor.path].append(anchor)

    def locate(self, detail: FindingDetail, snapshot: Snapshot) -> TrackedLocation | None:
        """Find the finding's code in the snapshot. None if that cannot be told, as for an import or a skipped file."""
        anchor = self._anchors.get(detail["finding"]["id"])
        if not anchor or snapshot.withheld_reason(anchor.path):
            return None
        rivals = self._anchors_by_path[anchor.path] if anchor.path in snapshot.files else list(self._anchors.values())
        with self._cited_files.versions(self._repository, snapshot) as read:
            return AnchorTracker(rivals, snapshot.blobs(), read, {}, self._tips).follow(anchor)

    def retest(
        self, detail: FindingDetail, snapshot: Snapshot, before: Snapshot | None = None, changed: Sequence[str] = ()
    ) -> CheckResult:
        """Return the worst verdict of those who are asked. `before` is the code without a fix that `changed` files."""
        finding = detail["finding"]
        if cause := self.explain_if_committed(detail):
            return CheckResult(task="retest", verdict="still_present", model_code=SECRET_SCAN, reasoning=cause)
        location = self.locate(detail, snapshot)
        path = location.path if location else finding_path(finding)
        skip_reason = snapshot.withheld_reason(path) if path else None
        if skip_reason:
            return _no_reviewer(f"{path} is skipped as {skip_reason}, so nobody can look at it.")

        reports_by_reviewer = defaultdict[str, list[ReportRecord]](list)
        for report in detail["reports"]:
            reports_by_reviewer[report["model_code"]].append(report)
        results = []
        for code, reports in reports_by_reviewer.items():
            if code in self._scanners and finding["location"]:
                rescan = Rescan(self._calls, self._scanners[code], reports)
                old_content = self._read_flawed_file(finding["id"], path, before)
                results.append(rescan.run(snapshot, path, location.line if location else None, old_content, before))

        has_other_reviewers = len(results) < len(reports_by_reviewer)
        if has_other_reviewers and all(result.verdict == "fixed" for result in results):
            runner = self._choose_model(finding)
            if not runner:
                reporters = ", ".join(finding["models"])
                remedy = "name one with --model, or have your coding agent run `thespider review retest`"
                return _no_reviewer(f"Neither {reporters} nor a model is set up; {remedy}.")
            paths = [path, *changed] if path else changed
            results += ask_for_verdicts(self._calls, runner, "retest", [detail], snapshot, self._reviewers.notes, paths)
        return min(reversed(results), key=lambda result: _WORST_FIRST.index(result.verdict))

    def explain_if_committed(self, detail: FindingDetail) -> str | None:
        """Say why no change can fix the finding, if it is of a credential that a commit holds."""
        return explain_if_committed(self._calls, detail, self._repository)

    def _choose_model(self, finding: FindingRecord) -> ModelRunner | None:
        """Prefer a model that reported the finding, which is known to see this flaw."""
        fixer_code = self._fixer.model.code if self._fixer else None
        models = language_models(self._reviewers.runners, finding)
        others = [runner for runner in models if runner.model.code != fixer_code]
        reporters = [runner for runner in others if runner.model.code in finding["models"]]
        return next(iter(reporters or others), self._fixer)

    def _read_flawed_file(self, finding_id: int, path: str | None, before: Snapshot | None) -> bytes | None:
        if before and path in before.files:
            return before.read(path)
        anchor = self._anchors.get(finding_id)
        with self._cited_files.versions(self._repository) as read:
            return read(anchor.path, anchor.blob) if anchor and anchor.blob else None


def _no_reviewer(cause: str) -> CheckResult:
    return CheckResult(task="retest", verdict="inconclusive", model_code="", reasoning=cause, failure="no_reviewer")
