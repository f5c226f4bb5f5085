"""Pasting the manual's `sh` blocks into bash, as a reader does."""

import re
import shutil
import subprocess
import textwrap
from pathlib import Path

from tests.support.scripted_model import Answer, Use, write
from tests.support.scripted_model_setup import require, scripted_environment
from tests.support.servers import PROGRAM

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "skills/*/*.md", "examples/*.md", "bench/*/*.md")
    for page in ROOT.glob(pattern)
)
# These start with no login. Every other page is followed in a checkout that a team's server has audited.
FIRST_STEPS = ["README.md", "docs/getting-started.md", "docs/self-hosting.md"]

# A command that starts like this is left out. All others are run.
NOT_RUN = {
    "pipx install ": "It needs a package index. test_install.py builds and runs the package.",
    "make test": "It is this suite.",
    "make quick": "It is part of this suite.",
    "make lint": "CI runs it before this suite.",
    "python -m bench": "The benchmarks take minutes, and the matcher's need a data set.",
}

FLAWED = "import sys\n\nprint(eval(sys.argv[1]))\n"
MENDED = "import ast\nimport sys\n\nprint(ast.literal_eval(sys.argv[1]))\n"
TEST_COMMAND = "python src/app.py 1"
CODE = {
    "src/app.py": FLAWED,
    "tests/fixture.py": 'API_SECRET = "Zk3q9XvT0pLm7Rw2Yb8N"\n',
}


def blocks(page, language="sh"):
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(text) for named, text in fenced if named == language]


def script_of(*pasted):
    """One script, without what is not run, in which a line whose comment says "exits 1" must do so."""
    lines = []
    for line in re.split(r"(?<!\\)\n", "".join(pasted)):
        if expected := re.fullmatch(r"(.*?) +#.*\bexits (\d).*", line):
            lines.append(f"status=0; {expected[1]} || status=$?; test $status = {expected[2]}")
        elif not line.startswith(tuple(NOT_RUN)):
            lines.append(line)
    return "\n".join(lines).strip()


def paste(terminal, script, stand_ins=None, watch=lambda line: None):
    """Gives what it printed, and fails at the first command that does. `watch` sees each line as it comes."""
    for placeholder, real in (stand_ins or {}).items():
        script = script.replace(placeholder, str(real))
    start = """trap 'echo "failed: $BASH_COMMAND"' ERR; trap 'for job in $(jobs -p); do kill $job; done; wait' EXIT"""
    command, printed = ["bash", "-e", "-o", "pipefail", "-c", f"{start}\n{script}"], ""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=terminal.folder, env=terminal.env, text=True, **pipes) as shell:
        try:
            for line in shell.stdout:
                printed += line
                watch(line)
        except BaseException:
            shell.terminate()
            raise
    assert shell.returncode == 0, printed
    return printed


def follow(page, terminal, stand_ins=None, **options):
    """All of a page's blocks, in order, in one shell."""
    printed = paste(terminal, script_of(*blocks(page)), stand_ins, **options)
    assert "null" not in printed.splitlines(), f"jq was asked for a field that does not exist:\n{printed}"
    return printed


def equip(terminal, model, *programs, agents=()):
    """Leave the reader only these programs, and keys for the scripted model."""
    own = {name: value for name, value in terminal.env.items() if name.startswith("THESPIDER_")}
    terminal.env = own | scripted_environment(model, terminal.home, *agents) | {"LANG": "C.UTF-8"}
    for name in ("bash", "cp", "curl", "jq", "make", "sleep", "xargs", *programs):
        require(shutil.which(name), name)
        (terminal.home / "bin" / name).symlink_to(shutil.which(name))
    terminal.env["PATH"] += f":{PROGRAM.parent}"


def reviewing(request):
    """A step for the scripted model: it reports `eval` in src/app.py, upholds that, and mends it when asked."""
    if "# Fix one finding" in request.body:
        is_done = "tool_result" in request.body or "src/app.py:3" not in request.body
        return Answer({"summary": "Done."}) if is_done else Use(write("src/app.py", MENDED))
    if "# Try to refute these findings" in request.body:
        return Answer({"verdicts": [{"id": "F1", "verdict": "upheld"}]})
    if "# Is this flaw still there?" in request.body:
        return Answer({"verdicts": [{"id": "F1", "verdict": "fixed"}]})
    place = {"path": "src/app.py", "line": 3, "quote": "print(eval(sys.argv[1]))"}
    report = {"title": "An argument is run as code", "severity": "high", "cwes": ["CWE-95"], "files": [place]}
    listed = re.findall(r'\\n- \\"(.+?)\\"', request.body)
    return Answer({"reviewed": listed, "reports": [report] if place["quote"] in request.body else []})
