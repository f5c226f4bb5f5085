"""A coding agent follows the skill file, command for command."""

import json
import re
import subprocess
from pathlib import Path

import pytest

SKILL = Path(__file__).parents[2] / "skills/thespider/SKILL.md"


@pytest.mark.slow
@pytest.mark.needs("jq")
def test_the_skills_commands_empty_the_queue(terminal):
    queue, packet, fixed, dismissed, audit = re.findall(r"```sh\n(.*?)```", SKILL.read_text(), re.DOTALL)

    def shell(block, **variables):
        return subprocess.check_output(
            ["sh", "-c", block], cwd=terminal.folder, env=terminal.env | variables, text=True
        )

    terminal.commit({"a.py": "import sys\n\neval(sys.argv[1])\n", "b.py": "import sys\n\nexec(sys.argv[2])\n"})
    assert json.loads(shell(audit)) == {"exitCode": 1, "matched": 2, "degraded": False}
    real, harmless = sorted(shell(queue).split(), key=lambda id: "b.py" in shell(packet, ID=id))

    shell(fixed, ID=real)
    shell(dismissed, ID=harmless, REASON="Only the operator runs this script")
    assert json.loads(shell(audit))["matched"] == 1, "a fix that was only claimed reopens the finding"

    terminal.commit({"a.py": "import ast\nimport sys\n\nast.literal_eval(sys.argv[1])\n"})
    shell(fixed, ID=real)
    assert json.loads(shell(audit)) == {"exitCode": 0, "matched": 0, "degraded": False}
    assert shell(queue) == ""
