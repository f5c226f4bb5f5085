"""Score the matcher, leaving one application out of each fit: python -m bench.matching.evaluate DATA AUDITS …"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations, pairwise, product
from random import Random

from msgspec.structs import replace

from bench.matching.realvuln import Application
from bench.matching.refit import RUNS, Evidence, add_data_arguments, fit, read_evidence
from bench.matching.scoring import Folded, count_faults, fold, judge
from thespider.matching import ReportSummary, canonical, likelihood
from thespider.matching.likelihood import likelihood_features
from thespider.matching.weights import Weights

LIKELY, SURE = 0.15, 0.8
BANDS = (0, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9, 1)
ORDERS = range(1, 6)
HEADER = "| Panel | Reports → findings | Duplicates | Hidden | Strays | Precision | Recall | F2 | At 0.8 or more |\n"
HEADER += "|---" * 9 + "|"

Folds = list[tuple[Application, Weights]]
Arrival = Callable[[list[list[ReportSummary]], Weights], list[Folded]]


@dataclass
class Outcome:
    findings: list[Folded]
    faults: Counter[str]

    def row(self) -> str:
        faults = self.faults
        likely = [finding.real for finding in self.findings if finding.likelihood >= LIKELY]
        sure = [finding.real for finding in self.findings if finding.likelihood >= SURE]
        cells = (
            f"{faults['reports']} → {len(self.findings)}",
            _share(faults["duplicates"], faults["reported"]),
            _share(faults["hidden"], faults["reported"]),
            faults["strays"],
            _share(sum(likely), len(likely)),
            _share(sum(likely), faults["flaws"]),
            f"{500 * sum(likely) / (4 * faults['flaws'] + len(likely)):.1f}",
            _share(sum(sure), len(sure)),
        )
        return " | ".join(map(str, cells))

    def joined_pairs(self) -> set[tuple[int, int]]:
        return {pair for finding in self.findings for pair in combinations(sorted(map(id, finding.reports)), 2)}


def together(slices: list[list[ReportSummary]], weights: Weights) -> list[Folded]:
    return fold([list(chain.from_iterable(slices))], weights)


def one_by_one(seed: int) -> Arrival:
    return lambda slices, weights: fold(Random(seed).sample(slices, len(slices)), weights)


def without_cwes(slices: list[list[ReportSummary]], weights: Weights) -> list[Folded]:
    """The matcher sees no CWE, as under the `bugs` profile. The scoring still does."""
    originals = {replace(summary, cwes=()): summary for summary in chain.from_iterable(slices)}
    return [Folded([originals[summary] for summary in finding.reports]) for finding in fold([list(originals)], weights)]


def score(folds: Folds, panel: list[str] | None, run: int = 0, arrival: Arrival = together) -> Outcome:
    """A panel of None is every model. A run also has our scanners, and is left out if it lacks all of the panel."""
    outcome = Outcome([], Counter())
    for application, weights in folds:
        members = [member for member in (application.models if panel is None else panel) if member in application.logs]
        if application.has_code:
            if panel and not members:
                continue
            members = application.scanners + members
        findings = arrival(application.slices(members, run), weights)
        reviewers = application.reviewers(members)
        for finding in findings:
            finding.likelihood = likelihood(finding.reports, reviewers, weights=weights).value
        judge(findings, application)
        outcome.findings += findings
        outcome.faults.update(count_faults(findings, application))
    return outcome


def leave_one_out(evidence: list[Evidence]) -> Folds:
    """Pair each application with weights that were fitted on neither its logs nor its run."""
    weights = {
        name: Weights.from_models(fit([each for each in evidence if each.application.name != name]))
        for name in {each.application.name for each in evidence}
    }
    return [(each.application, weights[each.application.name]) for each in evidence]


def report(folds: Folds, panels: dict[str, list[str] | None]) -> None:
    print(HEADER)
    outcomes = {name: score(folds, panel) for name, panel in panels.items()}
    for name, outcome in outcomes.items():
        print(f"| {name} | {outcome.row()} |")
    for name, panel in panels.items():
        for run in RUNS[1:]:
            print(f"| {name}, run {run + 1} | {score(folds, panel, run).row()} |")
    print(f"| all, CWEs withheld | {score(folds, None, arrival=without_cwes).row()} |")
    at_once, agreements = outcomes["all"].joined_pairs(), []
    for seed in ORDERS:
        outcome = score(folds, None, arrival=one_by_one(seed))
        in_turn = outcome.joined_pairs()
        agreements.append(f"{len(at_once & in_turn) / len(at_once | in_turn):.1%}")
        print(f"| all, one slice at a time, order {seed} | {outcome.row()} |")
    print(f"\nOf the pairs joined at once or in turn, joined both ways: {', '.join(agreements)}\n")
    print(f"| Likelihood | {' | '.join(outcomes)} |\n" + "|---" * (len(outcomes) + 1) + "|")
    for low, high in pairwise(BANDS):
        bands = [[each for each in outcome.findings if low <= each.likelihood < high] for outcome in outcomes.values()]
        print(f"| {low} to {high} | {' | '.join(map(_calibration, bands))} |")


def report_runs(folds: Folds, models: list[str]) -> None:
    print(f"\n{HEADER}\n| scanners alone | {(alone := score(folds, [])).row()} |")
    with_one = Outcome([], Counter())
    for model, run in product(models, RUNS):
        outcome = score(folds, [model], run)
        with_one.findings += outcome.findings
        with_one.faults.update(outcome.faults)
    print(f"| scanners and one model, pooled | {with_one.row()} |")
    print(f"| scanners and all those models | {score(folds, models).row()} |")
    by_origin = defaultdict[str, tuple[list[Folded], list[Folded]]](lambda: ([], []))
    for column, outcome in enumerate((alone, with_one)):
        for finding in outcome.findings:
            by_origin[_describe_origin(finding)][column].append(finding)
    print("\n| Reported by | Scanners alone | With one model |\n|---|---|---|")
    for origin, columns in sorted(by_origin.items()):
        print(f"| {origin} | {' | '.join(map(_calibration, columns))} |")


def _describe_origin(finding: Folded) -> str:
    by_models = [summary for summary in finding.reports if not summary.by_rule]
    if not by_models:
        is_own = likelihood_features(finding.reports, 0).own_rule
        return f"{'our own rules' if is_own else 'other rules'}, {canonical(finding.reports).severity}"
    if len(by_models) < len(finding.reports):
        return "the model and a rule"
    return f"the model, {by_models[0].confidence} confidence, {canonical(by_models).severity} severity"


def _calibration(band: list[Folded]) -> str:
    if not band:
        return ""
    said = sum(finding.likelihood for finding in band) / len(band)
    return f"said {said:.0%}, real {_share(sum(finding.real for finding in band), len(band))}"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--panel", action="append", default=[], metavar="NAME=REVIEWER,…", help="score it too")
    arguments = parser.parse_args()
    panels = {name: members.split(",") for name, _, members in (panel.partition("=") for panel in arguments.panel)}
    folds = leave_one_out(read_evidence(arguments))
    report([each for each in folds if not each[0].has_code], {"all": None, **panels})
    report_runs([each for each in folds if each[0].has_code], arguments.frontier.split(","))


if __name__ == "__main__":
    main()
