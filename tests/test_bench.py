"""Nothing else would notice a change that breaks the benchmarks. Their times are not judged here."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_benchmarks_build_their_project_and_time_it():
    command = [sys.executable, "-m", "bench", "triage", "--size=small"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Triage to fixed" in ran.stdout
