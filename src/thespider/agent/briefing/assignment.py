"""What the sections of a prompt are written from."""

import threading

import msgspec

from thespider.agent.briefing.application import Application
from thespider.agent.changes.change import Change
from thespider.agent.prompts import APPLICATION_PASS, ReviewPass
from thespider.agent.runners.reviewers import Reviewers
from thespider.schemas.claims import Claim


class Assignment(msgspec.Struct, frozen=True, kw_only=True):
    claim: Claim
    review_pass: ReviewPass
    reviewers: Reviewers
    application: Application  # the version to review
    base: Application | None  # the merge base, if that version is a pull request's head
    change: Change | None = None  # on either side of a pull request
    stop: threading.Event

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(part.path for part in self.claim.files))

    @property
    def wants_threat_model(self) -> bool:
        return self.review_pass is APPLICATION_PASS and not self.application.snapshot.manifest.threat_model
