"""Times the installed command as a whole process, on a local server of its own: `python bench/cli.py LOG.sarif`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("thespider")


def timed(*arguments, runs=1):
    walls, cpus = [], []
    for _ in range(runs):
        began = time.perf_counter()
        process = subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        walls.append(time.perf_counter() - began)
        cpus.append(usage.ru_utime + usage.ru_stime)
        if (code := os.waitstatus_to_exitcode(status)) > 1:
            sys.exit(f"thespider {' '.join(arguments)} exited {code}")
    wall, cpu = (statistics.median(times) * 1000 for times in (walls, cpus))
    print(f"{' '.join(arguments)[:50]:50} {wall:7.0f} ms, {cpu:6.0f} ms of the command's CPU")


def asked(*arguments):
    return json.loads(subprocess.run([PROGRAM, *arguments, "--json"], capture_output=True, check=True).stdout)


def measure(log):
    asked("init")
    # The first import also starts the matcher's process.
    Path("empty.sarif").write_text('{"version": "2.1.0", "runs": []}')
    asked("import", "empty.sarif")
    timed("import", log)
    page = asked("findings", "list")
    print(f"  {page['summary']['total']} findings")
    finding = str(page["findings"][0]["id"])
    for often in (
        ["--version"],
        ["findings", "list", "--json"],
        ["findings", "list"],
        ["findings", "list", "--actionable", "--q", "injection", "--json"],
        ["findings", "show", finding],
        ["findings", "packet", finding],
        ["findings", "triage", finding, "--status", "triaged"],
        ["wait", "--campaign", "2", "--json"],
    ):
        timed(*often, runs=15)
    timed("findings", "list", "--all", "--json")
    for name in ("json", "sarif", "csv", "markdown"):
        timed("findings", "export", "--format", name)
    print(f"load average {os.getloadavg()[0]:.1f}")


def main():
    log = str(Path(sys.argv[1]).resolve())
    for name in ("PYTHONDONTWRITEBYTECODE", "THESPIDER_SERVER", "THESPIDER_TOKEN"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as checkout:
        os.environ["THESPIDER_HOME"] = home
        os.chdir(checkout)
        try:
            measure(log)
        finally:
            asked("server", "stop")


if __name__ == "__main__":
    main()
