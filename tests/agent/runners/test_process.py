"""Nothing that a runner starts outlives it, or us."""

import os
import secrets
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.reviewers import eventually
from thespider.agent.process import run_process

pytestmark = pytest.mark.needs("setsid", "pgrep")

WORKER = """
import sys, threading
from pathlib import Path
from thespider.agent.runners import sandbox
from thespider.agent.process import run_process, scratch_folder

def work():
    with scratch_folder() as folder:
        print(folder, flush=True)
        prefix = [] if sandbox.why_unavailable() else sandbox.closed(cwd=folder, readable=[], writable=[folder])
        run_process([*prefix, "sh", "-c", sys.argv[1]], cwd=folder, timeout=60)

threading.Thread(target=work, daemon=True).start()
threading.Event().wait()
"""


class Family:
    """A shell line with three sleepers: a child, one in a session of its own, and one that ignores SIGTERM."""

    def __init__(self):
        self._sleep = f"sleep 100.{secrets.randbelow(10**9)}"
        self.line = f"env -i {self._sleep} & setsid {self._sleep} & (trap '' TERM; {self._sleep}) & "

    def count(self):
        return len(subprocess.run(["pgrep", "-fx", self._sleep], capture_output=True).stdout.split())

    def reaches(self, count):
        return eventually(lambda: self.count() == count)


def test_input_output_and_exit_code_pass_through(tmp_path):
    text = os.urandom(3_000_000)

    finished = run_process(["sh", "-c", "cat; echo oh >&2; exit 3"], cwd=tmp_path, timeout=60, stdin=text)

    assert (finished.ending, finished.exit_code, finished.stdout, finished.stderr) == ("exited", 3, text, b"oh\n")


@pytest.mark.parametrize(("rest", "ending"), [("sleep 0.2", "exited"), ("wait", "timeout")])
@pytest.mark.slow
def test_what_a_runner_leaves_behind_is_killed(tmp_path, rest, ending):
    family = Family()

    finished = run_process(["sh", "-c", family.line + rest], cwd=tmp_path, timeout=0.5 if rest == "wait" else 60)

    assert finished.ending == ending
    assert family.reaches(0)


def test_a_stop_ends_the_whole_family(tmp_path):
    family, stop = Family(), threading.Event()
    threading.Thread(target=lambda: family.reaches(3) and stop.set()).start()

    assert run_process(["sh", "-c", family.line + "wait"], cwd=tmp_path, timeout=60, stop=stop).ending == "cancelled"
    assert family.reaches(0)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGINT])
def test_no_runner_and_no_scratch_folder_outlives_the_worker(sandboxed, death):
    family = Family()
    argv = [sys.executable, "-c", WORKER, family.line + "wait"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as worker:
        folder = Path(worker.stdout.readline().decode().strip())
        assert family.reaches(3)
        os.killpg(worker.pid, death)

    assert family.reaches(0)
    eventually(lambda: not folder.exists())
