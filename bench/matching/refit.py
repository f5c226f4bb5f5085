"""Refit the matcher's weights: python -m bench.matching.refit DATA"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations
from math import sqrt
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import astuple
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from bench.matching.realvuln import SAFE_TOLERANCE, TOLERANCE, Application, read_applications
from bench.matching.scoring import fold, judge
from thespider.matching.canonical import select_votes
from thespider.matching.likelihood import LikelihoodFeatures, likelihood_features
from thespider.matching.locations import locate_report
from thespider.matching.similarity import KindFeatures, LocatedReport, PlaceFeatures, kind_features, place_features
from thespider.matching.weights import FILE, Weights

RUNS = range(3)
PAIR_REACH = 40  # lines
PANEL_SIZES = (1, 2, 3, 3, 5, 8, 16)
WORDING_FEATURES = KindFeatures.__struct_fields__[: KindFeatures.__struct_fields__.index("same_cwe")]

Models = dict[str, dict[str, float]]


class Example(NamedTuple):
    features: tuple[float, ...]
    answer: bool
    weight: float = 1.0


class Pairs(NamedTuple):
    kind: list[Example]
    place: list[Example]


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
                    pairs.place.append(Example(astuple(place_features(ours, theirs)), flaw is other, weight))
    return pairs


def judged_findings(application: Application, weights: Weights) -> Iterator[Example]:
    """The findings of panels of many sizes and of lone scanners, so that the fit serves any panel."""
    random = Random(application.name)
    models, scanners = application.models, application.scanners
    panels = [(random.sample(models, min(size, len(models))), run) for run in RUNS for size in PANEL_SIZES]
    panels += [([scanner], 0) for scanner in scanners]
    panels.append((scanners + random.sample(models, 3), 0))
    for panel, run in panels:
        findings = fold([list(chain.from_iterable(application.slices(panel, run)))], weights)
        voices = [select_votes(finding.reports) for finding in findings]
        for finding, agreeing in zip(findings, voices, strict=True):
            finding.likelihood = len(agreeing)
        judge(findings, application)
        for finding, agreeing in zip(findings, voices, strict=True):
            yield Example(astuple(likelihood_features(agreeing, len(panel) - len(agreeing))), finding.real)


def fit(applications: list[Application], pairs: dict[str, Pairs]) -> Models:
    kinds = [example for application in applications for example in pairs[application.name].kind]
    places = [example for application in applications for example in pairs[application.name].place]
    models = {
        "kind": _regress(KindFeatures.__struct_fields__, kinds),
        "kind_without_cwe": _regress(WORDING_FEATURES, kinds),
        "place": _regress(PlaceFeatures.__struct_fields__, places),
    }
    matcher = Weights.from_models({**models, "likelihood": {}})
    findings = [example for application in applications for example in judged_findings(application, matcher)]
    return {**models, "likelihood": _regress(LikelihoodFeatures.__struct_fields__, findings)}


def _regress(names: tuple[str, ...], examples: list[Example]) -> dict[str, float]:
    """The first name is the bias."""
    features, answers, weights = zip(*examples, strict=True)
    with threadpool_limits(1):
        model = LogisticRegression(solver="newton-cholesky")
        model.fit([row[1 : len(names)] for row in features], answers, sample_weight=weights)
    fitted = (*model.intercept_, *model.coef_[0])
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with RealVuln's ground-truth/ and scan-results/")
    applications = read_applications(parser.parse_args().data)
    models = fit(applications, {application.name: labelled_pairs(application) for application in applications})
    FILE.write_text(json.dumps(models, indent=2) + "\n")
    print(FILE.read_text())


if __name__ == "__main__":
    main()
