"""Score the matcher, leaving one application out of each fit: python -m bench.matching.evaluate DATA"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations, pairwise
from pathlib import Path
from random import Random

from msgspec.structs import replace

from bench.matching.realvuln import Application, read_applications
from bench.matching.refit import fit, labelled_pairs
from bench.matching.scoring import Folded, count_faults, fold, judge
from thespider.matching import ReportSummary, likelihood
from thespider.matching.weights import Weights

LIKELY, SURE = 0.15, 0.8
BANDS = (0, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9, 1)
ORDERS = range(1, 6)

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
    """A panel of None is every model."""
    outcome = Outcome([], Counter())
    for application, weights in folds:
        members = [member for member in panel or application.models if member in application.logs]
        findings = arrival(application.slices(members, run), weights)
        for finding in findings:
            finding.likelihood = likelihood(finding.reports, dict.fromkeys(members, True), weights=weights).value
        judge(findings, application)
        outcome.findings += findings
        outcome.faults.update(count_faults(findings, application))
    return outcome


def leave_one_out(applications: list[Application]) -> Folds:
    pairs = {application.name: labelled_pairs(application) for application in applications}
    return [
        (left_out, Weights.from_models(fit([other for other in applications if other is not left_out], pairs)))
        for left_out in applications
    ]


def report(folds: Folds, panels: dict[str, list[str] | None]) -> None:
    print("| Panel | Reports → findings | Duplicates | Hidden | Strays | Precision | Recall | F2 | At 0.8 or more |")
    print("|---" * 9 + "|")
    outcomes = {name: score(folds, panel) for name, panel in panels.items()}
    for name, outcome in outcomes.items():
        print(f"| {name} | {outcome.row()} |")
    for run in (1, 2):
        print(f"| all, run {run + 1} | {score(folds, None, run).row()} |")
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


def _calibration(band: list[Folded]) -> str:
    if not band:
        return ""
    said = sum(finding.likelihood for finding in band) / len(band)
    return f"said {said:.0%}, real {_share(sum(finding.real for finding in band), len(band))}"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with RealVuln's ground-truth/ and scan-results/")
    parser.add_argument("--panel", action="append", default=[], metavar="NAME=REVIEWER,…", help="score it too")
    arguments = parser.parse_args()
    panels = {name: members.split(",") for name, _, members in (panel.partition("=") for panel in arguments.panel)}
    report(leave_one_out(read_applications(arguments.data)), {"all": None, **panels})


if __name__ == "__main__":
    main()
