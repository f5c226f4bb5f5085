"""How long planning takes, what a slice costs us, and how much of a tree is reviewed again after a change.

python -m bench.planning                  # 50,000 generated files, and 500 slices of a runner that does nothing
python -m bench.planning --tree FOLDER    # first run, second run and reuse on a copy of real source
"""

import argparse
import json
import os
import random
import resource
import shutil
import tempfile
import time
from pathlib import Path

from tests.support.terminal import Terminal

ANSWER = """printf '%s\\n{"reviewed":%s,"context":[],"reports":[]}\\n%s\\n' """
IDLE_RUNNER = ANSWER + '"$THESPIDER_BEGIN" "$(cat "$THESPIDER_FILES")" "$THESPIDER_END"'
IDLE_MODEL = f'\n[[model]]\ncode = "idle"\nagent = "command"\ncommand = {json.dumps(IDLE_RUNNER)}\n'
RUN = ("run", "--json", "--budget-usd=100000", "--fail-on=off")


def timed(label, user, *arguments):
    """The CPU time is that of the command and its runners, without the server."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.monotonic(), cpu()
    document = user(*arguments, expect=None).json
    seconds = time.monotonic() - started
    assert document["exitCode"] in (0, 4), document
    print(f"{label:<34}{seconds:7.2f} s  {cpu() - used:7.2f} s CPU  load {os.getloadavg()[0]:.1f}", flush=True)
    return document, seconds


def set_up(user, *, scanners):
    user("init")
    config = user.folder / ".thespider/config.toml"
    config.write_text((config.read_text() if scanners else config.read_text().partition("[[model]]")[0]) + IDLE_MODEL)
    user("trust", "--yes")


def planning(user, files):
    chance = random.Random(0)
    for number in range(files):
        folder = f"package_{chance.randrange(40)}/part_{chance.randrange(50)}"
        body = f"def handle_{number}(request, value):\n    return render(request, value + {number})\n\n"
        user.write({f"{folder}/module_{number}.py": body * int(1 + chance.expovariate(1 / 80))})
    user.commit()
    set_up(user, scanners=True)
    planned, _ = timed(f"plan {files:,} files", user, *RUN, "--dry-run")
    print(f"  {len(planned['slices']):,} slices")
    timed("plan them, deep", user, *RUN, "--dry-run", "--depth=deep")
    timed("plan them and store the campaign", user, *RUN, "--detach")


def overhead(user, slices):
    user.write({f"part_{number}/module.py": f"value = {number}  # {'x' * 50}\n" * 1100 for number in range(slices)})
    set_up(user, scanners=False)
    for jobs in (1, 8):
        ran, seconds = timed(f"{slices} slices, {jobs} at once", user, *RUN, "--fresh", f"--jobs={jobs}")
        print(f"  {1000 * seconds / ran['campaign']['completed']:.1f} ms a slice, with the runner's shell")


def reuse(user, tree):
    shutil.copytree(tree, user.folder, dirs_exist_ok=True, symlinks=True)
    timed("first run, scanners", user, *RUN)
    timed("second run, scanners", user, *RUN)
    set_up(user, scanners=True)
    timed("first run with a model", user, *RUN)
    timed("second run with a model", user, *RUN)
    sources = [path for path in sorted(user.folder.rglob("*")) if path.suffix in (".py", ".js") and path.is_file()]
    changes = {
        "edited": lambda path: path.write_bytes(path.read_bytes() + b"\nedited = 1\n"),
        "added": lambda path: path.with_stem("added").write_text("added = 1\n" * 300),
        "renamed": lambda path: path.rename(user.folder / f"renamed_{path.name}"),
    }
    for position, path in enumerate(random.Random(0).sample(sources, 9)):
        name = list(changes)[position % 3]
        changes[name](path)
        ran, _ = timed(f"one file {name}", user, *RUN)
        slices = user("campaigns", "show", ran["campaign"]["id"], "--json").json["slices"]
        again = sum(not one["reused"] and one["failure"] != "no_reviewer" for one in slices)
        print(f"  {again} of {len(slices)} slices ran again ({again / len(slices):.1%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tree", type=Path)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--slices", type=int, default=500)
    options = parser.parse_args()
    measures = [(reuse, options.tree)] if options.tree else [(planning, options.files), (overhead, options.slices)]
    with tempfile.TemporaryDirectory() as scratch:
        for measure, subject in measures:
            user = Terminal(Path(scratch, measure.__name__), Path(scratch, "home"))
            try:
                if subject:
                    measure(user, subject)
            finally:
                user("server", "stop")


if __name__ == "__main__":
    main()
