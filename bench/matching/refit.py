"""Refit the matcher's weights: python -m bench.matching.refit DATA AUDITS --frontier MODEL,…"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations
from math import sqrt
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy
from msgspec.structs import astuple
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from bench.matching.audits import read_audits
from bench.matching.realvuln import SAFE_TOLERANCE, TOLERANCE, Application, read_applications
from bench.matching.scoring import fold, judge
from thespider.matching.canonical import select_votes
from thespider.matching.likelihood import LikelihoodFeatures, count_silent, likelihood_features
from thespider.matching.locations import distance, locate_report
from thespider.matching.similarity import (
    CodeFeatures,
    KindFeatures,
    LocatedReport,
    PlaceFeatures,
    code_features,
    kind_features,
    place_features,
)
from thespider.matching.weights import FILE, Weights, log_odds

RUNS = range(3)
PAIR_REACH = 40  # lines
PANEL_SIZES = (1, 2, 3, 3, 5, 8, 16)
AUDIT_PANEL_SIZES = (0, 1, 1, 2, 3)  # models, beside the scanners
WORDING_FEATURES = KindFeatures.__struct_fields__[: KindFeatures.__struct_fields__.index("same_cwe")]
IMPORT_FEATURES = LikelihoodFeatures.__struct_fields__[: LikelihoodFeatures.__struct_fields__.index("own_rule")]
RUN_FEATURES = LikelihoodFeatures.__struct_fields__[len(IMPORT_FEATURES) :]

Models = dict[str, dict[str, float]]


class Example(NamedTuple):
    features: tuple[float, ...]
    answer: bool
    weight: float = 1.0


class Pairs(NamedTuple):
    kind: list[Example]
    place: list[Example]  # the `PlaceFeatures`, and then the `CodeFeatures`


def labelled_pairs(application: Application) -> Pairs:
    """Reports of two flaws that share no accepted CWE teach kind; those of two flaws that share one teach place."""
    pairs = Pairs([], [])
    for run in RUNS:
        by_file = defaultdict(list)
        for summary in chain.from_iterable(application.slices(application.models, run)):
            safe = application.label(summary, SAFE_TOLERANCE)
            if flaw := safe or application.label(summary, TOLERANCE):
                by_file[flaw.path].append((LocatedReport(summary, locate_report(summary)), flaw, bool(safe)))
        for labelled in by_file.values():
            sizes = Counter(flaw for _, flaw, _ in labelled)
            for (ours, flaw, safe), (theirs, other, other_safe) in combinations(labelled, 2):
                if abs(ours.locations[0].line - theirs.locations[0].line) > PAIR_REACH:
                    continue
                # A flaw that everyone reports must not count for the square of its reports.
                weight = (1 if safe and other_safe else 0.5) / sqrt(sizes[flaw] * sizes[other])
                if flaw is other or flaw.cwes.isdisjoint(other.cwes):
                    pairs.kind.append(Example(astuple(kind_features(ours, theirs)), flaw is other, weight))
                if flaw.cwes & other.cwes:
                    code = code_features(distance(ours.locations[0], theirs.locations[0]))
                    features = astuple(place_features(ours, theirs)) + astuple(code)
                    pairs.place.append(Example(features, flaw is other, weight))
    return pairs


def judged_findings(application: Application, weights: Weights) -> Iterator[Example]:
    """The findings of panels of many sizes and of lone scanners, so that the fit serves any panel."""
    random = Random(application.name)
    models = application.frontier if application.has_code else application.models
    scanners = application.scanners

    def pick(size: int) -> list[str]:
        return random.sample(models, min(size, len(models)))

    if application.has_code:
        panels = [(scanners + pick(size), run) for run in RUNS for size in AUDIT_PANEL_SIZES]
    else:
        panels = [(pick(size), run) for run in RUNS for size in PANEL_SIZES]
        panels += [([scanner], 0) for scanner in scanners]
        panels.append((scanners + pick(3), 0))
    for panel, run in panels:
        findings = fold([list(chain.from_iterable(application.slices(panel, run)))], weights)
        voices = [select_votes(finding.reports) for finding in findings]
        for finding, agreeing in zip(findings, voices, strict=True):
            finding.likelihood = len(agreeing)
        judge(findings, application)
        for finding, agreeing in zip(findings, voices, strict=True):
            silent = count_silent(agreeing, application.reviewers(panel))
            yield Example(astuple(likelihood_features(agreeing, silent)), finding.real)


class Evidence(NamedTuple):
    """What one application teaches."""

    application: Application
    pairs: Pairs


def fit(evidence: list[Evidence]) -> Models:
    """Fit on the imported logs first, and then fit on the runs only what a run adds."""
    imports = [each for each in evidence if not each.application.has_code]
    runs = [each for each in evidence if each.application.has_code]
    kinds = [example for each in imports for example in each.pairs.kind]
    place = _regress(PlaceFeatures.__struct_fields__, [example for each in imports for example in each.pairs.place])
    places_in_code = [example for each in runs for example in each.pairs.place]
    models = {
        "kind": _regress(KindFeatures.__struct_fields__, kinds),
        "kind_without_cwe": _regress(WORDING_FEATURES, kinds),
        "place": place,
        "code": _regress_further(place, CodeFeatures.__struct_fields__, places_in_code),
    }
    matcher = Weights.from_models({**models, "likelihood": {}})
    imported = [example for each in imports for example in judged_findings(each.application, matcher)]
    audited = [example for each in runs for example in judged_findings(each.application, matcher)]
    likelihood = _regress(IMPORT_FEATURES, imported)
    return {**models, "likelihood": likelihood | _regress_further(likelihood, RUN_FEATURES, audited)}


def _regress_further(known: dict[str, float], names: tuple[str, ...], examples: list[Example]) -> dict[str, float]:
    """Fit the features that come after the known ones, whose weights stay as they are."""
    known_weights = list(known.values())
    offsets = numpy.array([log_odds(known_weights, example.features) for example in examples])
    features = numpy.array([example.features[len(known) :] for example in examples], float)
    signs = numpy.array([1 if example.answer else -1 for example in examples])
    weights = numpy.array([example.weight for example in examples])

    def loss(fitted: numpy.ndarray) -> float:
        return weights @ numpy.logaddexp(0, -signs * (offsets + features @ fitted)) + fitted @ fitted / 2

    with threadpool_limits(1):
        fitted = minimize(loss, numpy.zeros(len(names))).x
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)}


def _regress(names: tuple[str, ...], examples: list[Example]) -> dict[str, float]:
    """The first name is the bias."""
    features, answers, weights = zip(*examples, strict=True)
    with threadpool_limits(1):
        model = LogisticRegression(solver="newton-cholesky")
        model.fit([row[1 : len(names)] for row in features], answers, sample_weight=weights)
    fitted = (*model.intercept_, *model.coef_[0])
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)}


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder with RealVuln's ground-truth/ and scan-results/")
    parser.add_argument("audits", type=Path, help="a folder with applications' source in NAME/, and NAME.json")
    parser.add_argument("--frontier", required=True, metavar="MODEL,…", help="the models that review in the runs")


def read_evidence(arguments: argparse.Namespace) -> list[Evidence]:
    imported = read_applications(arguments.data)
    audited = read_audits(imported, arguments.audits, arguments.frontier.split(","))
    if not audited:
        raise SystemExit(f"{arguments.audits} has no folder with the name of an application")
    return [Evidence(application, labelled_pairs(application)) for application in imported + audited]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    models = fit(read_evidence(parser.parse_args()))
    FILE.write_text(json.dumps(models, indent=2) + "\n")
    print(FILE.read_text())


if __name__ == "__main__":
    main()
