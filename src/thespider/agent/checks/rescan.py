"""Retesting a scanner's finding, by running that scanner on the file as it is and as it was."""

import dataclasses
from collections import Counter

from msgspec.structs import replace

from thespider.agent.checks.common import CheckResult
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import Review, ReviewResult, Runner
from thespider.agent.snapshot.overlay import Overlay
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.citations import CitationChecker
from thespider.formats.secrets.masking import mask, mask_report
from thespider.schemas.claims import EVERY_RULE
from thespider.schemas.findings import ReportRecord
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation


class Rescan:
    """One scanner's second look at one finding, of which it made these `reports`."""

    def __init__(self, calls: ModelCallBudget, scanner: Runner, reports: list[ReportRecord]) -> None:
        self._calls = calls
        self._scanner = scanner
        self._reports = reports
        self._rules = {report["rule"] for report in reports}
        # A flow is gone only if all the files that it went through can be read.
        self._flow_paths = [file["path"] for file in reports[-1]["files"][1:]] if scanner.whole_program else []

    def run(
        self, snapshot: Snapshot, path: str | None, line: int | None, old_content: bytes | None, before: Snapshot | None
    ) -> CheckResult:
        """It is fixed if the rule now fires only where it did for other findings. A suppressed result still counts.

        `old_content` is the file with the flaw, and `before` the code around that, if it is known.
        """
        code = self._scanner.model.code
        result = CheckResult(task="retest", verdict="inconclusive", model_code=code)
        if path is None or path not in snapshot.files:
            return replace(result, verdict="fixed", reasoning="Its file is gone.")
        for flow_path in self._flow_paths:
            if reason := snapshot.withheld_reason(flow_path):
                cause = f"{flow_path} is skipped as {reason}, so nobody can follow the flow."
                return replace(result, reasoning=cause, failure="no_reviewer")
        review, hits = self._scan(snapshot, path, snapshot.read(path))
        if review.failure or path not in review.reviewed:
            cause = mask(review.message or f"{code} does not take {path}")
            return replace(result, reasoning=cause, failure=review.failure or "no_reviewer")

        old_hits = self._scan(before or snapshot, path, old_content)[1] if old_content else []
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
        ran_the_rules = review.rules == [EVERY_RULE] or self._rules <= set(review.rules or ())
        is_flow_cut = bool(self._flow_paths and old_content)  # in another file, so the old one has no hit either
        if not own_old_hits and (not ran_the_rules or (hits and not is_flow_cut)):
            return replace(result, reasoning=f"Nothing shows that {code} looked for {rules} at that place.")
        return replace(result, verdict="fixed", reasoning=f"{code} no longer reports {rules} there.")

    def _scan(self, tree: Snapshot, path: str, content: bytes) -> tuple[ReviewResult, list[Citation]]:
        """Scan one version of the file within the tree, and return also where the finding's rules fire in it."""
        profile = self._reports[-1]["profile"]
        if not self._scanner.takes(path, profile, lambda: content):
            return ReviewResult(), []
        with scratch_folder() as scratch:
            snapshot = Overlay(scratch / "file", tree, {path: content})
            paths = [own for own in dict.fromkeys([path, *self._flow_paths]) if own in snapshot.files]
            review = Review(
                snapshot=snapshot.unpack([path]),
                files=[FilePart(path=own, blob=snapshot.files[own].blob) for own in paths],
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
                is_elsewhere = self._scanner.whole_program and report.files[0].path != path
                if report.rule in self._rules and report.files and not is_elsewhere:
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
