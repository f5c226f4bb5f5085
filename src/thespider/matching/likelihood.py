"""How likely a finding is to be real, and what that rests on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log, log1p
from typing import NamedTuple

from thespider.matching.canonical import select_votes
from thespider.matching.cwe import CLOSE_KIN, kinship
from thespider.matching.tokens import names
from thespider.matching.types import ReportSummary
from thespider.matching.weights import SHIPPED, Weights, log_odds

_DOUBT = {"medium": 1.0, "low": 2.0}
_RULE_CONFIDENCE = {"high": 1.0, "low": -1.0}
_MILDNESS = {"medium": 1.0, "low": 2.0, "info": 3.0}
# Set by judgement, in log-odds, since the data for the fit has no grounding, verdicts or triage.
_UNGROUNDED_ODDS = -2.0
_UPHELD_ODDS, _REFUTED_ODDS = 1.2, -2.5
_USUAL_PRECISION, _PRIOR_DECISIONS = 0.7, 10  # a record counts for as much as the fit after this many decisions


@dataclass(slots=True, frozen=True)
class ReviewerStats:
    """How people triaged the findings that one reviewer reported in this project."""

    confirmed: int = 0  # triaged, accepted, wont_fix or fixed
    dismissed: int = 0  # false_positive


@dataclass(slots=True)
class Likelihood:
    value: float  # between 0 and 1
    basis: list[str]  # short statements, for people


class Support(NamedTuple):
    bias: float
    log_agreeing: float
    log_silent: float
    cwe_dissent: float  # the share of reviewers that name another weakness than most do
    doubt: float = 0.0  # the models' mean, from 0 for high confidence to 2 for low
    vague: float = 0.0  # the share of models that neither quote nor name any code
    rules_only: float = 0.0  # 1 if no model reports it, and only then do the next two count
    rule_mildness: float = 0.0
    rule_confidence: float = 0.0


def likelihood(
    reports: Sequence[ReportSummary],
    reviewers: Mapping[str, bool],
    verdicts: Mapping[str, bool] | None = None,
    records: Mapping[str, ReviewerStats] | None = None,
    weights: Weights = SHIPPED,
) -> Likelihood:
    """Estimate whether the finding with these reports (those of `Finding.reports` are enough) is real.

    `reviewers`: code -> whether it is a scanner, for each reviewer that completed a review of
    the finding's file in the campaign that last sighted it; an imported file counts as a review of every file.
    `verdicts`: verifier's code -> True if it upheld the finding, False if it refuted it with a guard that exists.
    `records`: by reviewer's code.
    """
    voices = select_votes(reports)
    silent = count_silent(voices, reviewers)
    features = support(voices, silent)
    odds = log_odds(weights.likelihood, features)
    basis = _describe(features, len(voices), silent)
    if ungrounded := sum(any(cited.grounded is False for cited in voice.files) for voice in voices):
        odds += _UNGROUNDED_ODDS * ungrounded / len(voices)
        basis.append(f"{ungrounded} of {len(voices)} cited code that does not exist")
    for verifier, upheld in sorted(verdicts.items()) if verdicts else ():
        odds += _UPHELD_ODDS if upheld else _REFUTED_ODDS
        basis.append(f"{'upheld' if upheld else 'refuted'} by {verifier}")
    if records and (known := [record for voice in voices if (record := records.get(voice.reviewer))]):
        confirmed, dismissed = sum(record.confirmed for record in known), sum(record.dismissed for record in known)
        if confirmed or dismissed:
            odds += sum(map(_record_odds, known)) / len(voices)
            whose = "this reviewer's" if len(voices) == 1 else "these reviewers'"
            basis.append(f"triage confirmed {confirmed} of {confirmed + dismissed} of {whose} findings")
    return Likelihood(round(1 / (1 + exp(-max(-5.0, min(5.0, odds)))), 3), basis)


def count_silent(voices: Sequence[ReportSummary], reviewers: Mapping[str, bool]) -> int:
    """Those who reviewed the code and did not report this.

    In a run, a scanner's silence says nothing, as it may have no rule for the problem. An imported file may be a
    model's, so its silence counts.
    """
    agreeing = {voice.reviewer for voice in voices}
    silent = [scanner for code, scanner in reviewers.items() if code not in agreeing]
    if silent and any(not voice.scanner or (voice.files and voice.files[0].blob) for voice in voices):
        return silent.count(False)
    return len(silent)


def support(voices: Sequence[ReportSummary], silent: int) -> Support:
    """A rule's confidence word rates the rule, and a model's the claim, so they are weighed apart."""
    count, models = len(voices), [voice for voice in voices if not voice.by_rule]
    agreement = (1.0, log(count), log1p(silent), _dissent(voices) / count)
    if models:
        doubt = sum(_DOUBT.get(_confidence(voice), 0.0) for voice in models)
        vague = sum(not (any(cited.quote for cited in voice.files) or names(voice)) for voice in models)
        return Support(*agreement, doubt=doubt / len(models), vague=vague / len(models))
    mildness = sum(_MILDNESS.get(voice.severity, 0.0) for voice in voices)
    confidence = sum(_RULE_CONFIDENCE.get(_confidence(voice), 0.0) for voice in voices)
    return Support(*agreement, rules_only=1.0, rule_mildness=mildness / count, rule_confidence=confidence / count)


def _confidence(voice: ReportSummary) -> str:
    return (voice.confidence or "").lower()


def _dissent(voices: Sequence[ReportSummary]) -> int:
    """How many name a weakness that is neither the most named one nor its close kin."""
    if len(named := [voice.cwes[0] for voice in voices if voice.cwes]) < 2:
        return 0
    counts = Counter(named)
    usual = max(sorted(counts), key=counts.__getitem__)
    return sum(kinship((usual,), (cwe,)) < CLOSE_KIN for cwe in named)


def _describe(features: Support, agreeing: int, silent: int) -> list[str]:
    asked = agreeing + silent
    statements = {
        f"reported by {agreeing} of {asked} reviewer{'s' * (asked > 1)} of this code": True,
        "only scanner rules report it": features.rules_only,
        "a rule of less than high severity is more often wrong": features.rule_mildness >= 0.5,
        f"the rule's confidence is {'high' if features.rule_confidence > 0 else 'low'}": features.rule_confidence,
        f"stated confidence is {'low' if features.doubt >= 1.5 else 'medium'}": features.doubt >= 0.5,
        "the reports neither quote nor name any code": features.vague == 1,
        "reviewers differ on the weakness": features.cwe_dissent >= 0.3,
    }
    return [statement for statement, holds in statements.items() if holds]


def _record_odds(record: ReviewerStats) -> float:
    """How much better or worse than usual a reviewer has proved to be here."""
    confirmed = record.confirmed + _PRIOR_DECISIONS * _USUAL_PRECISION
    dismissed = record.dismissed + _PRIOR_DECISIONS * (1 - _USUAL_PRECISION)
    return log(confirmed / dismissed) - log(_USUAL_PRECISION / (1 - _USUAL_PRECISION))
