"""How long planning takes, what a slice costs us, and how much of a tree is reviewed again after a change."""

import json
import random
import shutil

from bench import journey
from bench.harness import Floor

ANSWER = """printf '%s\\n{"reviewed":%s,"context":[],"reports":[]}\\n%s\\n' """
IDLE_RUNNER = ANSWER + '"$THESPIDER_BEGIN" "$(cat "$THESPIDER_FILES")" "$THESPIDER_END"'
IDLE_MODEL = f'\n[[model]]\ncode = "idle"\nagent = "command"\ncommand = {json.dumps(IDLE_RUNNER)}\n'
FILES, SLICES = 50_000, 100


def _checkout(bench):
    workspace = bench.server.workspace()
    return bench.terminal(workspace.owner), workspace.project()


def _configure(terminal, project, *, scanners):
    """With the idle model, and the scanners that `init` chooses."""
    terminal("init", "--project", project.selector)
    config = terminal.folder / ".thespider/config.toml"
    config.write_text((config.read_text() if scanners else config.read_text().partition("[[model]]")[0]) + IDLE_MODEL)
    terminal("trust", "--yes")


def _run(bench, terminal, flags, label, **options):
    reading = Floor(python=True, program=("git", "-C", terminal.folder, "grep", "--untracked", "-c", "e"))
    rest = ("--json", "--budget-usd=100000", "--fail-on=off")
    return bench.command(
        terminal, f"run {flags}".strip(), *rest, label=label, floor=reading, exits=(0, 4), once=True, **options
    )


def _add_files(terminal, numbers):
    for number in numbers:
        chance = random.Random(number)
        folder = f"package_{chance.randrange(40)}/part_{chance.randrange(50)}"
        body = f"def handle_{number}(request, value):\n    return render(request, value + {number})\n\n"
        terminal.write({f"{folder}/module_{number}.py": body * int(1 + chance.expovariate(1 / 80))})
    terminal.git("init", "-q")
    terminal.git("config", "gc.auto", "0")
    terminal.git(
        "-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "-A"
    )  # into one pack, as in a clone
    terminal.commit()


def measure(bench):
    terminal, project = _checkout(bench)
    _add_files(terminal, range(FILES // 10))
    _configure(terminal, project, scanners=True)
    tenth = _run(bench, terminal, "--dry-run", f"{FILES // 10:,} files")
    _add_files(terminal, range(FILES // 10, FILES))
    whole = _run(bench, terminal, "--dry-run", f"{FILES:,} files", target=10_000)
    bench.tables.growth(f"Plan {FILES:,} files", tenth, whole)
    _run(bench, terminal, "--dry-run --depth=deep", f"{FILES:,} files", target=10_000)
    _run(bench, terminal, "--detach", f"{FILES:,} files", target=10_000)
    campaign = bench.last.json["campaign"]["id"]
    bench.command(terminal, "campaigns show", campaign, label="of that plan", once=True)
    bench.server.sql("ANALYZE slices")  # as autovacuum does, which changes the plans
    bench.command(terminal, "campaigns cancel", campaign, once=True)
    bench.command(terminal, "campaigns retry", campaign, once=True)
    terminal("campaigns", "cancel", campaign)

    terminal, project = _checkout(bench)
    terminal.write({f"part_{number}/module.py": f"value = {number}  # {'x' * 50}\n" * 1100 for number in range(SLICES)})
    terminal.commit()
    _configure(terminal, project, scanners=False)
    for jobs in (1, 8):
        _run(bench, terminal, f"--fresh --jobs={jobs}", f"each of {SLICES} idle slices", each=SLICES, target=50)
        assert bench.last.json["campaign"]["completed"] == SLICES
    campaign = terminal("run", "--detach", "--fresh", "--json", "--budget-usd=100000").json["campaign"]["id"]

    def serve():
        with terminal.start("daemon") as daemon:
            waited = terminal("wait", "--campaign", campaign, "--json")
            daemon.terminate()
            daemon.communicate()
        assert waited.json["campaign"]["completed"] == SLICES

    label = f"thespider daemon, from its start, each of {SLICES} idle slices"
    bench.time(label, serve, Floor(python=True, commit=True), once=True, each=SLICES, target=50)


def on_real_source(bench, tree):
    terminal, project = _checkout(bench)
    shutil.copytree(
        tree, terminal.folder, dirs_exist_ok=True, symlinks=True, ignore=shutil.ignore_patterns(".git", ".thespider")
    )
    terminal.commit()
    _configure(terminal, project, scanners=True)

    def share_run_again(outcome, *_):
        slices = terminal("campaigns", "show", outcome.json["campaign"]["id"], "--json").json["slices"]
        again = sum(not one["reused"] and one["failure"] != "no_reviewer" for one in slices)
        return f"{again} of {len(slices)} slices ran ({again / len(slices):.1%})"

    for label in ("the first", "the second"):
        _run(bench, terminal, "", label, note=share_run_again)
    sources = [path for path in sorted(terminal.folder.rglob("*")) if path.suffix in (".py", ".js") and path.is_file()]
    changes = {
        "edited": lambda path: path.write_bytes(path.read_bytes() + b"\nedited = 1\n"),
        "added": lambda path: path.with_stem("added").write_text("added = 1\n" * 300),
        "renamed": lambda path: path.rename(terminal.folder / f"renamed_{path.name}"),
    }
    for path, name in zip(random.Random(0).sample(sources, 9), list(changes) * 3, strict=True):
        changes[name](path)
        _run(bench, terminal, "", f"one file {name}", note=share_run_again)
    journey.mending(bench, terminal, project.workspace.project())
