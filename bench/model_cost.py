"""What a model's audit of some folders is estimated to cost, beside another version's estimate.

    python bench/model_cost.py FOLDER... --before THESPIDER [--labels FOLDER]

It runs `thespider run --dry-run` in a home of its own, and calls no model.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

MODEL = "anthropic/claude-sonnet-5"


@contextmanager
def planner(command: Path) -> Iterator:
    with tempfile.TemporaryDirectory() as home:
        environment = {
            # With no coding agent on the path, the key selects the `api` runner.
            "PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]),
            "HOME": home,
            "THESPIDER_HOME": f"{home}/thespider",
            "ANTHROPIC_API_KEY": "unused",
        }
        try:
            yield partial(plan, command, environment)
        finally:
            subprocess.run([command, "server", "stop"], env=environment, capture_output=True, check=False)


def plan(command: Path, environment: dict[str, str], folder: Path) -> list[dict]:
    """Return the model's slices."""
    arguments = [command, "run", "--dry-run", "--json", "--model", MODEL]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{folder}: {done.stdout}{done.stderr}")
    return [planned for planned in json.loads(done.stdout)["slices"] if planned["model_code"] == MODEL]


def cost(slices: list[dict]) -> float:
    return sum(planned["estimate_usd"] for planned in slices)


def count_labelled(labels: Path, slices: list[dict]) -> str:
    """Say how many of the files in the first column of `labels` are sent."""
    if not labels.is_file():
        return ""
    labelled = {line.partition("\t")[0] for line in labels.read_text().splitlines() if line and line[0] != "#"}
    missed = labelled.difference(*(planned["files"] for planned in slices))
    return " ".join([f"{len(labelled) - len(missed)} of {len(labelled)}", *sorted(missed)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--before", type=Path, required=True, help="another version's `thespider` command")
    parser.add_argument("--labels", type=Path, help="a folder with NAME.tsv for each labelled folder")
    options = parser.parse_args()
    print("| Folder | Slices before | Estimate before | Slices | Estimate | Share | Labelled files sent |")
    with planner(options.before) as plan_before, planner(Path(sys.executable).with_name("thespider")) as plan_now:
        for folder in options.folders:
            before, now = plan_before(folder), plan_now(folder)
            labelled = count_labelled(options.labels / f"{folder.name}.tsv", now) if options.labels else ""
            print(
                f"| {folder.name} | {len(before)} | ${cost(before):.2f} | {len(now)} | ${cost(now):.2f} "
                f"| {cost(now) / cost(before):.0%} | {labelled} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
