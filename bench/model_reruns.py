"""What share of a model's estimate one edit makes it pay again.

    python bench/model_reruns.py FOLDER [--edits 30] [--slice-kb KB]

The edits are seeded, and each is made to the original. Only slices' own files count, not what a model would open.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import msgspec

from thespider.agent.audit.slicing import Slicer
from thespider.agent.briefing.application import Application
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.builder import snapshot_work_tree
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.agent.snapshot.snapshot import Manifest, Snapshot, blob_hash
from thespider.client.config import Config, Model

# Imports that mean the same in any file.
ABSOLUTE_IMPORT = re.compile(rb"(?m)^(?:import .* from ['\"][@~]/.*|from \w[\w.]* import \w[\w, ]*)\n")

Edit = Callable[[], tuple[str, bytes]]


def plan(snapshot: Snapshot, reviewers: Reviewers) -> dict:
    return {planned.reuse_key: planned for planned, _ in Slicer(snapshot, reviewers, "", None).slices()}


def edited(snapshot: Snapshot, path: str, content: bytes, folder: Path) -> Snapshot:
    copy = Snapshot(Path(tempfile.mkdtemp(dir=folder)), Manifest())
    for other, file in snapshot.files.items():
        copy.add(other, snapshot.read(other), file.blob, source=file.source, ships=file.ships, generated=file.generated)
        copy.files[other].test = file.test
    copy.add(path, content, blob_hash(content, None), source=True)
    return copy


def list_edits(snapshot: Snapshot, sent: set[str]) -> dict[str, Edit]:
    chance = random.Random(0)
    application = Application(snapshot)
    sources = sorted(sent & application.code_map.files.keys())
    handlers = sorted({route.handler.path for route in application.routes if route.handler})
    imports = sorted({line for path in sources for line in ABSOLUTE_IMPORT.findall(snapshot.read(path))})

    def add_line() -> tuple[str, bytes]:
        path = chance.choice(sources)
        return path, snapshot.read(path) + b"\nedited = 1;\n"

    def add_import() -> tuple[str, bytes]:
        path = chance.choice(handlers)
        return path, chance.choice(imports) + snapshot.read(path)

    def add_handler() -> tuple[str, bytes]:
        path = chance.choice(handlers)
        folder, _, name = path.rpartition("/")
        return f"{folder}/added/{name}".lstrip("/"), snapshot.read(path)

    edits = {"A line in any source file": add_line}
    if handlers:
        edits["A copy of a handler's file, in a new folder"] = add_handler
    if handlers and imports:
        edits["An import in a handler's file"] = add_import
    return edits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--edits", type=int, default=30)
    parser.add_argument("--slice-kb", type=int, default=msgspec.UNSET)
    options = parser.parse_args()
    model = Model(code="anthropic/claude-sonnet-5", agent="api", slice_kb=options.slice_kb)
    reviewers = Reviewers.from_config(Config(project="a/b", models=(model,)), "security", "quick")
    with tempfile.TemporaryDirectory() as scratch:
        snapshot = snapshot_work_tree(options.folder.resolve(), None, SkipRules(), Path(scratch) / "original")
        before = plan(snapshot, reviewers)
        total = sum(planned.estimate_usd for planned in before.values())
        print(f"{len(before)} slices, ${total:.2f}")
        sent = {part.path for planned in before.values() for part in planned.files}
        for name, edit in list_edits(snapshot, sent).items():
            counts, shares = [], []
            for _ in range(options.edits):
                with tempfile.TemporaryDirectory() as folder:
                    after = plan(edited(snapshot, *edit(), Path(folder)), reviewers)
                counts.append(len(after.keys() - before.keys()))
                shares.append(sum(after[key].estimate_usd for key in after.keys() - before.keys()) / total)
            print(f"{name}: {mean(counts):.2f} slices, {mean(shares):.1%} of the estimate, at most {max(shares):.1%}")


if __name__ == "__main__":
    main()
