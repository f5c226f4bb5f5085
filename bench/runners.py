"""What our own code costs around a model: `python bench/runners.py [FOLDER OF SOURCE]`."""

import itertools
import statistics
import sys
import sysconfig
import threading
import time
from pathlib import Path

from thespider.agent.prompts import passes_for
from thespider.agent.runners.contract import Review
from thespider.agent.runners.registry import runner_for
from thespider.client.config import Model
from thespider.wire.plans import FilePart

FILES = 50_000
ANSWER = """printf '%s\\n' "$THESPIDER_BEGIN" '{"reviewed": ["a.py"], "reports": []}' "$THESPIDER_END" """


def slice_overhead(folder):
    runner, files = runner_for(Model(code="bench", agent="command", command=ANSWER)), [FilePart(path="a.py", blob="0")]
    [general] = passes_for("security", "quick")
    seconds = []
    for _ in range(200):
        started = time.perf_counter()
        details = {"profile": "security", "estimate_usd": 1, "stop": threading.Event()}
        review = Review(snapshot=folder, files=files, instructions=general.instructions(files, "", None), **details)
        assert runner.review(review).failure is None
        seconds.append(time.perf_counter() - started)
    print(f"one slice through a command: median {statistics.median(seconds) * 1000:.1f} ms")


def subjects(folder):
    paths = itertools.islice(folder.rglob("*.py"), 5000)
    sources = [(str(path.relative_to(folder)), path.read_text(errors="replace")) for path in paths]
    passes, size, started = passes_for("security", "deep")[1:], 0, time.process_time()
    for path, text in itertools.islice(itertools.cycle(sources), FILES):
        size += len(text)
        for review_pass in passes:
            review_pass.applies(path, text)
    print(f"subjects of {FILES} files ({size / 1e6:.0f} MB): {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    source = Path(sys.argv[1] if sys.argv[1:] else sysconfig.get_path("purelib"))
    slice_overhead(source)
    subjects(source)
