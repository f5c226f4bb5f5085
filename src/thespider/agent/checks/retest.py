"""Whether a finding is still in a snapshot. A scanner's is retested by that scanner, any other by a model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from thespider.agent.checks.common import CheckResult, ask_for_verdicts, language_models
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.git.branches import recent_tips
from thespider.agent.git.repository import Repository
from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import Review, ReviewResult, Runner
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.agent.tracking.citations import CitationChecker
from thespider.agent.tracking.cited_cache import CitedFileCache
from thespider.agent.tracking.locations import AnchorTracker
from thespider.formats.secrets.masking import mask, mask_report
from thespider.schemas.findings import FindingDetail, ReportRecord
from thespider.schemas.plans import Anchor, FilePart, TrackedLocation
from thespider.schemas.reports import Citation

_WORST_FIRST = ("still_present", "inconclusive", "fixed")


class Retester:
    """A `fixer` retests its own work only where there is no other model."""

    def __init__(
        self, calls: ModelCallBudget, panel: Reviewers, repository: Repository | None, fixer: ModelRunner | None = None
    ) -> None:
        self._calls, self._panel, self._repository, self._fixer = calls, panel, repository, fixer
        self._commit = repository.commit("HEAD") if repository else None  # tells how this repository hashes
        self._tips = recent_tips(repository)
        self._cited = CitedFileCache(calls.project["uid"])
        self._anchors = {anchor.finding_id: anchor for anchor in calls.api.findings.anchors(calls.project["id"])}
        self._anchors_in = defaultdict[str, list[Anchor]](list)
        for anchor in self._anchors.values():
            self._anchors_in[anchor.path].append(anchor)

    def locate(self, detail: FindingDetail, snapshot: Snapshot) -> TrackedLocation | None:
        """None if that cannot be told, as for an import or a file that is skipped."""
        anchor = self._anchors.get(detail["finding"]["id"])
        if not anchor or snapshot.withheld_reason(anchor.path):
            return None
        twins = self._anchors_in[anchor.path] if anchor.path in snapshot.files else list(self._anchors.values())
        with self._cited.versions(self._repository, snapshot) as read:
            return AnchorTracker(twins, snapshot.blobs(), read, {}, self._tips).follow(anchor)

    def retest(
        self, detail: FindingDetail, snapshot: Snapshot, before: Snapshot | None = None, changed: Sequence[str] = ()
    ) -> CheckResult:
        """`before` is the code without a fix, which `changed` those files. Everyone who is asked must find it fixed."""
        finding, found = detail["finding"], self.locate(detail, snapshot)
        place = finding["location"]
        path = found.path if found else place["path"] if place else None
        if path and (skipped := snapshot.withheld_reason(path)):
            return _nobody(f"{path} is skipped as {skipped}, so nobody can look at it.")
        scanners = {runner.model.code: runner for runner in self._panel.runners if is_scanner(runner.model)}
        by_reviewer = defaultdict[str, list[ReportRecord]](list)
        for report in detail["reports"]:
            by_reviewer[report["model_code"]].append(report)
        judgements = [
            self._rescan(scanners[code], reports, path, snapshot, self._previous(finding["id"], path, before), found)
            for code, reports in by_reviewer.items()
            if code in scanners and place
        ]
        if len(judgements) < len(by_reviewer) and all(one.verdict == "fixed" for one in judgements):
            if not (runner := self._model_for(detail)):
                return _nobody(f"Neither {', '.join(finding['models'])} nor a model is set up; name one with --model.")
            also = [*filter(None, [path]), *changed]
            judgements += ask_for_verdicts(self._calls, runner, "retest", [detail], snapshot, self._panel.notes, also)
        return min(reversed(judgements), key=lambda one: _WORST_FIRST.index(one.verdict))

    def _model_for(self, detail: FindingDetail) -> ModelRunner | None:
        """A model that reported the finding is known to see this flaw."""
        finding, fixer = detail["finding"], self._fixer
        models = language_models(self._panel.runners, finding)
        others = [runner for runner in models if not fixer or runner.model.code != fixer.model.code]
        return min(others, key=lambda runner: runner.model.code not in finding["models"], default=fixer)

    def _previous(self, finding_id: int, path: str | None, before: Snapshot | None) -> bytes | None:
        """The finding's file as it was with the flaw."""
        if before and path in before.files:
            return before.read(path)
        anchor = self._anchors.get(finding_id)
        with self._cited.versions(self._repository) as read:
            return read(anchor.path, anchor.blob) if anchor and anchor.blob else None

    def _rescan(
        self,
        scanner: Runner,
        reports: list[ReportRecord],
        path: str | None,
        snapshot: Snapshot,
        previous: bytes | None,
        found: TrackedLocation | None,
    ) -> CheckResult:
        """It is fixed if the rule now fires only where it did for other findings. A suppressed result still counts."""
        code, rules = scanner.model.code, {report["rule"] for report in reports}
        verdict = CheckResult(task="retest", verdict="inconclusive", model_code=code)
        if path is None or path not in snapshot.files:
            return replace(verdict, verdict="fixed", reasoning="Its file is gone.")
        outcome, hits = self._scan(scanner, reports[-1], rules, path, snapshot.read(path))
        if outcome.failure or path not in outcome.reviewed:
            cause = mask(outcome.message or f"{code} does not take {path}")
            return replace(verdict, reasoning=cause, failure=outcome.failure or "no_reviewer")
        earlier = self._scan(scanner, reports[-1], rules, path, previous)[1] if previous else []
        ours, same, moved = _sort_out(reports, earlier, hits)
        named = ", ".join(sorted(filter(None, rules))) or "it"
        if same:
            hit = min(same, key=lambda hit: abs((hit.line or 0) - ((found and found.line) or 0)))
            return replace(verdict, verdict="still_present", reasoning=f"{code} still reports {named}.", citation=hit)
        if moved:
            return replace(verdict, reasoning=f"{code} reports {named} at line {moved[0].line}; it may have moved.")
        if not ours and (hits or not rules <= set(outcome.rules or ())):
            return replace(verdict, reasoning=f"Nothing shows that {code} looked for {named} at that place.")
        return replace(verdict, verdict="fixed", reasoning=f"{code} no longer reports {named} there.")

    def _scan(
        self, scanner: Runner, report: ReportRecord, rules: set[str | None], path: str, content: bytes
    ) -> tuple[ReviewResult, list[Citation]]:
        """Where those rules fire in that version of the file."""
        if not scanner.takes(path, report["profile"], lambda: content):
            return ReviewResult(), []
        with scratch_folder() as scratch:
            alone = Snapshot(scratch / "file", Manifest())
            alone.add(path, content, blob_hash(content, self._commit), source=True)
            review = Review(
                snapshot=alone.unpack(),
                files=[FilePart(path=path, blob=alone.files[path].blob)],
                profile=report["profile"],
                instructions="",
                stop=self._calls.stop,
            )
            outcome = scanner.review(review)
            self._calls.check_time()
            check = CitationChecker(alone, review.snapshot, [path], exact=True).check
            fired = [one for one in outcome.reports if one.rule in rules and one.files]
            return outcome, [mask_report(replace(one, files=[check(one.files[0])])).files[0] for one in fired]


def _sort_out(
    reports: list[ReportRecord], earlier: list[Citation], hits: list[Citation]
) -> tuple[list[Citation], list[Citation], list[Citation]]:
    """The earlier results that were this finding; and of today's, those that are it and those that may be."""
    cited = [report["files"][0] for report in reports if report["files"]]
    anchors, symbols = {file["anchor"] for file in cited} - {None}, {file["symbol"] for file in cited}
    if anchors:
        alike = [hit for hit in earlier if hit.anchor in anchors]
        ours = [hit for hit in alike if hit.symbol in symbols] or alike
        ours = ours or [hit for hit in earlier if hit.symbol in symbols]
    else:  # an import has only lines to go by
        ours, symbols = [hit for hit in earlier if hit.line in {file["line"] for file in cited}], set()
    symbols |= {hit.symbol for hit in ours}
    others, now = Counter(map(_identity, earlier)) - Counter(map(_identity, ours[:1])), Counter(map(_identity, hits))
    unexplained = now - others
    rewritten = {symbol for symbol, _ in others - now} - symbols  # functions where another finding has changed
    left = [hit for hit in hits if _identity(hit) in unexplained and hit.symbol not in rewritten]
    return ours, [hit for hit in left if hit.anchor in anchors or hit.symbol in symbols], left


def _identity(hit: Citation) -> tuple[str | None, str | None]:
    return hit.symbol, hit.anchor


def _nobody(cause: str) -> CheckResult:
    return CheckResult(task="retest", verdict="inconclusive", model_code="", reasoning=cause, failure="no_reviewer")
