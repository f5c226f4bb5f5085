"""What `sast` found in a slice's files, for the model to confirm or refute.

A confirmation is a short report, which the matcher joins to the scanner's. A refutation is silence, which lowers the
finding's likelihood as any model's silence does.
"""

import threading
from collections.abc import Sequence
from functools import partial

from thespider.agent.briefing.listing import listing
from thespider.agent.runners.base import Review
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.runners.scanners.registry import SAST
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.schemas.enums import SEVERITIES
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation, Report

MAX_LEADS = 100


def run_first_pass(snapshot: Snapshot, reviewers: Reviewers, stop: threading.Event) -> list[Report]:
    """Return the scanner's reports, or none if it is no reviewer or fails. It shares a cache with its own slice."""
    runner = next((each for each in reviewers.runners if each.model.code == SAST and is_scanner(each.model)), None)
    if runner is None or not runner.whole_program:
        return []
    files = [
        FilePart(path=path, blob=file.blob)
        for path, file in snapshot.files.items()
        if file.is_analyzed and runner.takes(path, reviewers.profile, partial(snapshot.read, path))
    ]
    if not files:
        return []
    review = Review(
        snapshot=snapshot.unpack([]), files=files, profile=reviewers.profile, instructions="", stop=stop, tree=snapshot
    )
    return runner.review(review).reports


def describe_leads(reports: Sequence[Report], parts: Sequence[FilePart]) -> str:
    """Return a line for each report in those parts, the most severe first. It gives places, and no code or rating."""
    own = [report for report in reports if report.files and any(holds(part, report.files[0]) for part in parts)]
    own.sort(key=lambda report: SEVERITIES.index(report.severity))
    return listing(list(map(_describe, own)), MAX_LEADS)


def holds(part: FilePart, place: Citation) -> bool:
    line = place.line or 1
    return part.path == place.path and (part.first_line or 1) <= line <= (part.last_line or line)


def _describe(report: Report) -> str:
    place, *others = report.files
    source = next((f" | from {step.path}:{step.line}" for step in others if step.step), "")
    return f"{place.path}:{place.line} | {report.title}{source}"
