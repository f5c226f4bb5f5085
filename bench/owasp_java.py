"""Score the free scanners on a checkout of OWASP's BenchmarkJava.

A test case counts as reported if its file has a report with its category's CWE. Nothing is fetched.

    python bench/owasp_java.py path/to/BenchmarkJava
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

EXPECTED = "expectedresults-1.2.csv"
LIKELY = 0.15
AUDITED = (0, 1, 4)  # the exit codes of a `run` that came to its end


class Case(msgspec.Struct, frozen=True):
    name: str
    category: str
    is_vulnerable: bool
    cwe: str


def read_cases(folder: Path) -> list[Case]:
    """Return the cases whose file is in the folder, so that a part of the benchmark can be scored."""
    present = {file.stem for file in folder.rglob("*.java")}
    cases = []
    with (folder / EXPECTED).open(newline="") as file:
        for row in csv.reader(file):
            if row and row[0] in present:
                cases.append(Case(row[0], row[1], row[2] == "true", f"CWE-{row[3]}"))
    return cases


def audit(folder: Path, program: str) -> list[dict]:
    """Audit a copy of the folder on a new local server, and return the exported findings."""
    with tempfile.TemporaryDirectory(prefix="thespider-bench-") as scratch:
        Path(scratch).chmod(0o711)  # under root, PostgreSQL runs as another user
        env = {name: value for name, value in os.environ.items() if name not in ("THESPIDER_SERVER", "THESPIDER_TOKEN")}
        env["THESPIDER_HOME"] = f"{scratch}/home"
        copy = shutil.copytree(folder, Path(scratch, "app"), symlinks=True, ignore=shutil.ignore_patterns(".git"))
        try:
            run = subprocess.run([program, "run"], cwd=copy, env=env, capture_output=True, text=True)
            if run.returncode not in AUDITED:
                sys.exit(f"`thespider run` exited {run.returncode}: {run.stderr}")
            if run.returncode == 4:
                print("Some files were not reviewed. Their cases count as not reported.", file=sys.stderr)
            export = subprocess.check_output([program, "findings", "export"], cwd=copy, env=env)
        finally:
            subprocess.run([program, "server", "stop"], cwd=scratch, env=env, capture_output=True)
    return json.loads(export)["findings"]


def list_reported(findings: list[dict]) -> set[tuple[str, str]]:
    """Return each report's file name and CWE. Only its first citation and its first CWE count."""
    reported = set()
    for finding in findings:
        for report in finding["reports"]:
            if report["files"] and report["cwes"]:
                reported.add((Path(report["files"][0]["path"]).stem, report["cwes"][0]))
    return reported


def print_scores(cases: list[Case], reported: set[tuple[str, str]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        if (case.name, case.cwe) in reported:
            counts[case.category]["TP" if case.is_vulnerable else "FP"] += 1
        else:
            counts[case.category]["FN" if case.is_vulnerable else "TN"] += 1
    print(f"{'Category':<14}{'TP':>6}{'FP':>6}{'FN':>6}{'TN':>6}{'Precision':>11}{'Recall':>8}{'F1':>8}")
    for category, count in sorted(counts.items()):
        print(format_row(category, count))
    print(format_row("all", sum(counts.values(), Counter())))


def format_row(name: str, count: Counter[str]) -> str:
    true, false, missed = count["TP"], count["FP"], count["FN"]
    precision = true / max(true + false, 1)
    recall = true / max(true + missed, 1)
    f1 = 2 * true / max(2 * true + false + missed, 1)
    return f"{name:<14}{true:>6}{false:>6}{missed:>6}{count['TN']:>6}{precision:>11.3f}{recall:>8.3f}{f1:>8.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help=f"holds {EXPECTED} and the test cases")
    folder = parser.parse_args().folder
    if not (folder / EXPECTED).is_file():
        parser.error(f"{folder} has no {EXPECTED}")
    cases = read_cases(folder)
    if not cases:
        parser.error(f"{folder} has none of the test cases that {EXPECTED} lists")
    program = shutil.which("thespider", path=Path(sys.executable).parent) or shutil.which("thespider")
    if not program:
        parser.error("the `thespider` command is not installed")

    findings = audit(folder, program)
    likely = [finding for finding in findings if finding["likelihood"] >= LIKELY]
    print(f"All {len(findings):,} findings, on {len(cases):,} test cases")
    print_scores(cases, list_reported(findings))
    print(f"\nThe {len(likely):,} findings with a likelihood of at least {LIKELY}")
    print_scores(cases, list_reported(likely))


if __name__ == "__main__":
    main()
