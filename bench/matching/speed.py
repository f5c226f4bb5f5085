"""Time the matcher alone, in CPU seconds, on made-up reports: python -m bench.matching.speed"""

import gc
from collections.abc import Callable
from functools import partial
from random import Random
from time import process_time

from bench.matching.project import Project
from thespider.matching import ReportSummary, canonical, likelihood, match
from thespider.schemas.reports import Citation

NOUNS = ["order", "invoice", "session", "refund", "ticket", "upload", "tenant", "basket", "quota", "device"]
KINDS = {89: "SQL injection", 79: "Cross-site scripting", 22: "Path traversal", 78: "Shell injection", 352: "CSRF"}


def log(
    size: int, files: int, *, turn: int = 1, shift: int = 0, name: str = "tool", code: bool = True
) -> list[ReportSummary]:
    """The same results for every turn and name. A name that starts with "model" is no scanner."""
    random, reports = Random(size), []
    for number in range(size):
        cwe, variable = random.choice(list(KINDS)), f"{random.choice(NOUNS)}_{number}"
        detail = f" in load_{random.choice(NOUNS)}(): '{variable}' reaches the call with no check on the way"
        line = 10 + number // files * 3 + shift
        reports.append(
            ReportSummary(
                reviewer=name,
                scanner=not name.startswith("model"),
                by_rule=not name.startswith("model"),
                slice_id=hash((name, turn)),
                campaign_id=turn,
                title=KINDS[cwe],
                text=KINDS[cwe] + (detail * 3 if code else ""),
                severity="high",
                cwes=[f"CWE-{cwe}"],
                rule=f"{name}/{cwe}",
                files=[Citation(path=f"{number % files}.go", line=line, quote=f"use({variable})" if code else None)],
            )
        )
    return reports


def crowd(size: int) -> list[ReportSummary]:
    """That many reviewers on one problem, which they word differently and give no CWE."""
    return [
        ReportSummary(
            reviewer=f"model-{number}",
            scanner=False,
            by_rule=False,
            slice_id=number,
            campaign_id=1,
            title=f"Refund is paid twice on retry, case {number}",
            severity="high",
            files=[Citation(path="pay.go", line=10 + number % 2)],
        )
        for number in range(size)
    ]


def timed(name: str, work: Callable[[], list]) -> None:
    gc.collect()
    start = process_time()
    answers = work()
    print(f"{process_time() - start:6.2f} s  {name}: {len(answers)}")


def after(name: str, first: list[ReportSummary], second: list[ReportSummary]) -> None:
    project = Project()
    project.submit(first)
    timed(name, partial(match, list(project.findings.values()), second))


def main() -> None:
    for size, files in ((2000, 250), (20_000, 2500), (500, 1), (5000, 1)):
        results, shape = partial(log, size, files), f"{size} results in {files} files"
        after(f"{shape}, new", [], results())
        after(f"{shape}, shifted", results(), results(turn=2, shift=3))
        after(f"{shape}, shifted, no snippets", results(code=False), results(turn=2, shift=3, code=False))
        after(f"{shape}, from a second scanner", results(), results(turn=2, name="other"))
        after(f"{shape}, from a model, a line off", results(), results(name="model", shift=1))
    for size in (100, 1000):
        after(f"{size} reports of one problem", [], crowd(size))
        after(f"one more report after {size}", crowd(size + 1)[:-1], crowd(size + 1)[-1:])
    alone = [[summary] for summary in log(20_000, 2500)]
    timed("likelihoods", lambda: [likelihood(reports, {"tool": True}) for reports in alone])
    timed("canonical forms", lambda: [canonical(reports) for reports in alone])


if __name__ == "__main__":
    main()
