"""Time `thespider run` with no model on a copy of real source, beside the `semgrep` command with the same rules.

    python -m bench.first_pass FOLDER --semgrep path/to/semgrep

It needs Linux, and the engine installed. Nothing of the folder is run.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from bench.processes import family
from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.runners.scanners.sast.rules import load_rule_set
from thespider.agent.runners.scanners.sast.targets import find_targets
from thespider.client.home import cache_folder

THESPIDER = str(Path(sys.executable).with_name("thespider"))
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "core.hooksPath=/dev/null")
SEMGREP_FLAGS = ("--json", "--quiet", "--metrics", "off", "--disable-version-check")
AUDITED = (0, 1, 4)


def resident_megabytes(root):
    """Return the memory of a process and its descendants together. What they share counts once."""
    kilobytes = 0
    for pid in family(root):
        with suppress(OSError):
            kilobytes += sum(map(int, re.findall(r"\nPss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    return kilobytes / 1024


def measure(command, folder, env):
    """Return a command's seconds, and its peak memory."""
    started = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.returncode is None:
        peak = max(peak, resident_megabytes(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    if process.returncode not in AUDITED:
        sys.exit(f"{' '.join(command)} exited {process.returncode}")
    return time.monotonic() - started, peak


def commit(folder, *commands):
    for command in (*commands, ["add", "--all"], ["commit", "--quiet", "--message", "Change"]):
        subprocess.run([*GIT, *command], cwd=folder, check=True)


def write_rules(folder, file):
    """Write the rules that the engine runs first on this tree."""
    paths = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts]
    names = {target.rule_set for path in paths for target in find_targets(path.name, path.read_bytes)}
    # The command would run the rules that read text on every file, where we choose the files.
    rules = [rule for name in sorted(names) for rule in load_rule_set(name).for_engine()]
    file.write_text(json.dumps({"rules": [rule for rule in rules if rule["languages"] != ["regex"]]}))


def measure_once(source, scratch, semgrep):
    folder = shutil.copytree(source, scratch / "app", symlinks=True, ignore=shutil.ignore_patterns(".git"))
    commit(folder, ["init", "--quiet", "--initial-branch", "main"])
    env = {name: value for name, value in os.environ.items() if not name.startswith("THESPIDER_")}
    env |= {"THESPIDER_HOME": f"{scratch}/home", "THESPIDER_CACHE": f"{scratch}/cache"}
    (scratch / "cache").mkdir()
    for engine in cache_folder().glob("semgrep-*"):
        (scratch / "cache" / engine.name).symlink_to(engine)
    rows = {}
    if semgrep:
        write_rules(folder, scratch / "rules.json")
        rows["semgrep scan"] = measure(
            [semgrep, "scan", "--config", f"{scratch}/rules.json", *SEMGREP_FLAGS], folder, env
        )
    try:
        rows["First run, creating the database"] = measure([THESPIDER, "run"], folder, env)
        rows["Unchanged run"] = measure([THESPIDER, "run"], folder, env)
        files = sorted(
            (path for path in folder.rglob("*") if grammar_of(path.name)), key=lambda path: path.stat().st_size
        )
        with files[len(files) // 2].open("a") as median_file:
            median_file.write("\nchanged();\n")
        commit(folder, ["switch", "--quiet", "--create", "change"])
        rows["One-line pull request"] = measure([THESPIDER, "run", "--base", "main"], folder, env)
    finally:
        subprocess.run([THESPIDER, "server", "stop"], cwd=scratch, env=env, capture_output=True)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--semgrep", help="the command to compare with")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    runs = defaultdict(list)
    for _ in range(arguments.runs):
        with tempfile.TemporaryDirectory(prefix="thespider-bench-") as scratch:
            Path(scratch).chmod(0o711)  # under root, PostgreSQL runs as another user
            for name, figures in measure_once(arguments.folder, Path(scratch), arguments.semgrep).items():
                runs[name].append(figures)
    for name, figures in runs.items():
        seconds, megabytes = zip(*figures, strict=True)
        print(f"{name:<36}{statistics.median(seconds):>8.2f} s{max(megabytes):>8.0f} MB")


if __name__ == "__main__":
    main()
