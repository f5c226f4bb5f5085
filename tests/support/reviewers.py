"""Setting the scripted reviewer up as a model, and seeing what it was asked."""

import json
import shlex
import sys
import time
from pathlib import Path

PROGRAM = Path(__file__).with_name("reviewer_program.py")


class ScriptedReviewer:
    def __init__(self, state):
        state.mkdir()
        self.state, self.hold = state, state / "hold"

    def table(self, rest="", code="test/reviewer"):
        command = shlex.join([sys.executable, "-S", str(PROGRAM), str(self.state)])
        return f'[[model]]\ncode = "{code}"\nagent = "command"\ncommand = {json.dumps(command)}\n{rest}\n'

    def calls(self):
        log = self.state / "calls"
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def answer_with(self, **fields):
        (self.state / "more").write_text(json.dumps(fields))

    def seen(self):
        """Each file's path, once for each time that it was reviewed."""
        return sorted(path for call in self.calls() for path in call["texts"])

    def living(self):
        return [call["pid"] for call in self.calls() if _is_alive(call["pid"])]


def _is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def buckets(*names):
    """Config tables that give each of these Python files a slice of its own."""
    return "".join(f'[[bucket]]\ncode = "{name}"\npaths = ["{name}.py"]\n' for name in names)


def eventually(condition, seconds=30):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"still {answer!r} after {seconds} s"
        time.sleep(0.05)
    return answer
