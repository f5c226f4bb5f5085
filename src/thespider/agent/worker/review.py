"""One attempt at a slice: the prompt, the runner, and the checks on its answer."""

import threading
import time
from dataclasses import replace
from functools import cache

from thespider.agent.runners.base import Review
from thespider.agent.runners.reviewers import Reviewers, is_scanner, runner_key
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.tracking.citations import CitationChecker
from thespider.agent.tracking.cited_cache import CitedFileCache
from thespider.agent.worker.repository_map import RepositoryMap
from thespider.agent.worker.worker import SliceOutcome
from thespider.formats.secrets.masking import mask, mask_report
from thespider.schemas.claims import Claim, SliceResult

MAX_RAW_OUTPUT = 20_000
MAX_MESSAGE = 2000


class SliceReviewer:
    """Reviews the claims of one campaign, on any number of threads."""

    def __init__(self, code: SnapshotPair, panel: Reviewers, project_uid: str | None) -> None:
        """With `project_uid` it keeps a copy of each cited file, which a daemon has in its mirror anyway."""
        self._code = code
        self._panel = panel
        self._runners = {runner.model.code: runner for runner in panel.runners}
        self._passes = {review_pass.code: review_pass for review_pass in panel.passes}
        self._map = cache(RepositoryMap)
        self._cited = CitedFileCache(project_uid) if project_uid else None

    def review(self, claim: Claim, stop: threading.Event) -> SliceOutcome:
        started = time.monotonic()
        snapshot = self._code.base if claim.at_base and self._code.base else self._code.head
        runner, review_pass = self._runners[claim.model_code], self._passes.get(claim.pass_code)
        if review_pass is None:
            return _refusal(f"this worker's config has no pass {claim.pass_code}")
        for part in claim.files:
            if part.path not in snapshot.files or snapshot.files[part.path].blob != part.blob:
                return _refusal(f"this worker's copy of {part.path} is not the one that was planned")

        paths, scanner = list(dict.fromkeys(part.path for part in claim.files)), is_scanner(runner.model)
        folder = snapshot.unpack(paths if scanner else None)
        instructions = ""
        if not scanner:
            instructions = review_pass.instructions(claim.files, self._map(snapshot).around(paths), self._panel.notes)
        review = Review(
            snapshot=folder,
            files=claim.files,
            profile=claim.profile,
            instructions=instructions,
            stop=stop,
            test_code=frozenset(filter(snapshot.is_test_code, paths)),
        )
        outcome = runner.review(review)

        citations = CitationChecker(snapshot, folder, paths, exact=scanner)
        reports = [replace(report, files=list(map(citations.check, report.files))) for report in outcome.reports]
        if self._cited:
            for path in {report.files[0].path for report in reports if report.files} & snapshot.files.keys():
                self._cited.keep(snapshot, path)
        if self._code.base and not claim.at_base:  # only the merge base's comments suppress anything
            reports = [replace(report, suppression=None) for report in reports]
        read = filter(None, map(citations.resolve, outcome.context or ()))
        result = SliceResult(
            reports=list(map(mask_report, reports)) if self._panel.redact else reports,
            reviewed=outcome.reviewed,
            context=None if outcome.context is None else {path: snapshot.files[path].blob for path in read},
            rules=outcome.rules,
            runner=runner_key(runner),
            failure=outcome.failure,
            message=outcome.message and _masked_end(outcome.message[:MAX_RAW_OUTPUT])[:MAX_MESSAGE],
            final=outcome.final,
            raw_output=_masked_end(outcome.raw_output) if outcome.failure else None,
            usage=outcome.usage,
            duration_ms=round((time.monotonic() - started) * 1000),
        )
        return SliceOutcome(result, outcome.resets_at)


def _masked_end(text: str) -> str:
    """Masked before the last cut, which could otherwise leave half a secret that no rule knows."""
    return mask(text[-2 * MAX_RAW_OUTPUT :])[-MAX_RAW_OUTPUT:]


def _refusal(message: str) -> SliceOutcome:
    return SliceOutcome(SliceResult(failure="crashed", message=message, final=True))
