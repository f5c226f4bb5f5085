"""Building a slice's prompt from its sections. It needs no model and no server."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec

from thespider.agent.briefing import sections
from thespider.agent.briefing.application import Application
from thespider.agent.briefing.assignment import Assignment
from thespider.agent.briefing.change import change_section
from thespider.agent.changes.change import Change
from thespider.agent.prompts import ReviewPass, files_section, quoted_section
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.schemas.claims import Claim
from thespider.schemas.reports import Report

Section = Callable[[Assignment], str]  # an empty text is left out

# Providers cache a prompt's beginning, so these must be the same for every slice and pass of one version.
_OPENING: Sequence[Section] = (
    lambda assignment: assignment.review_pass.task,
    lambda assignment: quoted_section("notes", assignment.reviewers.notes),
    lambda assignment: quoted_section("map", assignment.application.overview),
    sections.threat_model,
)
# The runner puts the files' contents before these, and the answer format after them.
_CLOSING: Sequence[Section] = (
    lambda assignment: files_section(assignment.claim.files),
    sections.routes,
    sections.dismissals,
    sections.leads,
    change_section,
    lambda assignment: assignment.review_pass.focus,
    sections.controls,
    sections.threat_model_request,
)


class Briefing(msgspec.Struct, frozen=True):
    opening: str
    closing: str
    wants_threat_model: bool = False


class Briefer:
    """Briefs the slices of one campaign, on any number of threads."""

    def __init__(self, snapshots: SnapshotPair, reviewers: Reviewers) -> None:
        self._head = Application(snapshots.head)
        self._base = Application(snapshots.base) if snapshots.base else None
        self._change = Change(self._base, self._head) if self._base else None
        self._reviewers = reviewers
        self._turn = threading.Lock()

    def brief(self, claim: Claim, review_pass: ReviewPass, stop: threading.Event, *, blank: bool = False) -> Briefing:
        """Write the briefing. A `blank` one has no text, and serves to read an answer that is already there."""
        application, base = (self._base, None) if claim.at_base and self._base else (self._head, self._base)
        assignment = Assignment(
            claim=claim,
            review_pass=review_pass,
            reviewers=self._reviewers,
            application=application,
            base=base,
            change=self._change,
            stop=stop,
        )
        with self._turn:
            if blank:
                return Briefing("", "", assignment.wants_threat_model)
            return Briefing(_write(_OPENING, assignment), _write(_CLOSING, assignment), assignment.wants_threat_model)

    def add_route_parts(self, claim: Claim, reports: list[Report]) -> list[Report]:
        application = self._base if claim.at_base and self._base else self._head
        with self._turn:
            return [application.route_index.add_parts(report) for report in reports]

    def check_origins(self, claim: Claim, reports: list[Report]) -> list[Report]:
        """Keep what a model says of each flaw's origin only if it was shown the change, and that bears it out."""
        if claim.at_base or self._change is None:
            return [replace(report, origin=None) for report in reports]
        paths = list(dict.fromkeys(part.path for part in claim.files))
        with self._turn:
            return [self._change.check_origin(report, paths) for report in reports]


def _write(ordered: Sequence[Section], assignment: Assignment) -> str:
    return "\n\n".join(filter(None, (section(assignment) for section in ordered)))
