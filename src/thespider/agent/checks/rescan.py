"""Retesting a scanner's finding, by running that scanner on the file as it is and as it was."""

import dataclasses
from collections import Counter

from msgspec.structs import replace

from thespider.agent.checks.common import CheckResult
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import Review, ReviewResult, Runner
from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.agent.tracking.citations import CitationChecker
from thespider.formats.secrets.masking import mask, mask_report
from thespider.schemas.findings import ReportRecord
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation


class Rescan:
    """One scanner's second look at one finding, of which it made these `reports`."""

    def __init__(
        self, calls: ModelCallBudget, scanner: Runner, reports: list[ReportRecord], commit: str | None
    ) -> None:
        self._calls = calls
        self._scanner = scanner
        self._reports = reports
        self._rules = {report["rule"] for report in reports}
        self._commit = commit  # tells how this repository hashes

    def run(self, snapshot: Snapshot, path: str | None, line: int | None, old_content: bytes | None) -> CheckResult:
        """It is fixed if the rule now fires only where it did for other findings. A suppressed result still counts."""
        code = self._scanner.model.code
        result = CheckResult(task="retest", verdict="inconclusive", model_code=code)
        if path is None or path not in snapshot.files:
            return replace(result, verdict="fixed", reasoning="Its file is gone.")
        review, hits = self._scan(path, snapshot.read(path))
        if review.failure or path not in review.reviewed:
            cause = mask(review.message or f"{code} does not take {path}")
            return replace(result, reasoning=cause, failure=review.failure or "no_reviewer")

        old_hits = self._scan(path, old_content)[1] if old_content else []
        own_old_hits, same, maybe_moved = _match_hits(self._reports, old_hits, hits)
        rules = ", ".join(sorted(rule for rule in self._rules if rule)) or "it"
        if same:
            nearest = min(same, key=lambda hit: abs((hit.line or 0) - (line or 0)))
            return replace(
                result, verdict="still_present", reasoning=f"{code} still reports {rules}.", citation=nearest
            )
        if maybe_moved:
            return replace(
                result, reasoning=f"{code} reports {rules} at line {maybe_moved[0].line}; it may have moved."
            )
        ran_the_rules = self._rules <= set(review.rules or ())
        if not own_old_hits and (hits or not ran_the_rules):
            return replace(result, reasoning=f"Nothing shows that {code} looked for {rules} at that place.")
        return replace(result, verdict="fixed", reasoning=f"{code} no longer reports {rules} there.")

    def _scan(self, path: str, content: bytes) -> tuple[ReviewResult, list[Citation]]:
        """Scan one version of the file, and return also where the finding's rules fire in it."""
        profile = self._reports[-1]["profile"]
        if not self._scanner.takes(path, profile, lambda: content):
            return ReviewResult(), []
        with scratch_folder() as scratch:
            snapshot = Snapshot(scratch / "file", Manifest())
            snapshot.add(path, content, blob_hash(content, self._commit), source=True)
            review = Review(
                snapshot=snapshot.unpack(),
                files=[FilePart(path=path, blob=snapshot.files[path].blob)],
                profile=profile,
                instructions="",
                stop=self._calls.stop,
                tree=snapshot,
            )
            result = self._scanner.review(review)
            self._calls.check_time()
            checker = CitationChecker(snapshot, review.snapshot, [path], exact=True)
            hits = []
            for report in result.reports:
                if report.rule in self._rules and report.files:
                    checked = dataclasses.replace(report, files=[checker.check(report.files[0])])
                    hits.append(mask_report(checked).files[0])
            return result, hits


def _match_hits(
    reports: list[ReportRecord], old_hits: list[Citation], hits: list[Citation]
) -> tuple[list[Citation], list[Citation], list[Citation]]:
    """Return the old hits that were this finding; and of today's, those that are it and those that may be."""
    cited = [report["files"][0] for report in reports if report["files"]]
    anchors = {file["anchor"] for file in cited} - {None}
    if anchors:
        symbols = {file["symbol"] for file in cited}
        same_code = [hit for hit in old_hits if hit.anchor in anchors]
        same_function = [hit for hit in old_hits if hit.symbol in symbols]
        same_in_both = [hit for hit in same_code if hit.symbol in symbols]
        own_old_hits = same_in_both or same_code or same_function
    else:  # an import has only lines to go by
        symbols = set()
        lines = {file["line"] for file in cited}
        own_old_hits = [hit for hit in old_hits if hit.line in lines]
    symbols |= {hit.symbol for hit in own_old_hits}

    other_findings = _count_hits(old_hits) - _count_hits(own_old_hits[:1])
    today = _count_hits(hits)
    unexplained = today - other_findings
    rewritten = {symbol for symbol, _ in other_findings - today} - symbols  # where another finding has changed
    candidates = [hit for hit in hits if (hit.symbol, hit.anchor) in unexplained and hit.symbol not in rewritten]
    same = [hit for hit in candidates if hit.anchor in anchors or hit.symbol in symbols]
    return own_old_hits, same, candidates


def _count_hits(hits: list[Citation]) -> Counter[tuple[str | None, str | None]]:
    return Counter((hit.symbol, hit.anchor) for hit in hits)
