"""How likely a finding is to be real, and what that rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from thespider.matching.gists import Gist


@dataclass(slots=True, frozen=True)
class Record:
    """How people triaged the findings that one reviewer reported in this project."""

    confirmed: int = 0  # triaged, accepted, wont_fix or fixed
    dismissed: int = 0  # false_positive


@dataclass(slots=True)
class Likelihood:
    value: float  # between 0 and 1
    basis: list[str]  # short statements, for people


def likelihood(
    reports: Sequence[Gist],
    reviewers: Mapping[str, bool],
    verdicts: Mapping[str, bool] | None = None,
    records: Mapping[str, Record] | None = None,
) -> Likelihood:
    """Estimate whether the finding with these reports (those of `Finding.reports` are enough) is real.

    `reviewers`: code -> whether it is a scanner (as in `Gist.scanner`), for each reviewer that completed a review of
    the finding's file in the campaign that last sighted it; an imported file counts as a review of every file.
    `verdicts`: verifier's code -> True if it upheld the finding, False if it refuted it with a guard that exists.
    `records`: by reviewer's code.
    """
    agreeing = {gist.reviewer for gist in reports}
    asked = len(agreeing | reviewers.keys())
    return Likelihood(len(agreeing) / (asked + 1), [f"reported by {len(agreeing)} of {asked} reviewers"])
