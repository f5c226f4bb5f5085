"""The default scanners together, and the example application."""

import subprocess
import sys
from pathlib import Path

import pytest

from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS, create_scanner
from thespider.client.config import Model
from thespider.client.errors import UsageFailure

EXAMPLE = Path(__file__).parents[3] / "examples/helpdesk"


def test_the_scanners_find_the_examples_planted_flaws_and_fail_on_nothing(scan):
    sources = [path for path in EXAMPLE.rglob("*") if path.suffix in (".py", ".yml", ".md")]
    files = {str(path.relative_to(EXAMPLE)): path.read_bytes() for path in sources}
    outcomes = [scan(model.code, files) for model in DEFAULT_SCANNERS]
    assert [outcome.failure for outcome in outcomes] == [None] * 4
    rules = {report.rule for outcome in outcomes for report in outcome.reports}
    assert rules >= {"S307", "S311", "S324", "S602", "S608", "named-value", "template-injection"}


def test_the_example_passes_its_own_tests():
    finished = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=EXAMPLE, capture_output=True, text=True)
    assert (finished.returncode, "Ran 4 tests" in finished.stderr) == (0, True)


def test_only_ruff_looks_for_bugs():
    paths = ("a.py", ".github/workflows/a.yml")
    takers = [model.code for model in DEFAULT_SCANNERS for path in paths if create_scanner(model).takes(path, "bugs")]
    assert takers == ["ruff"]


def test_an_identity_has_the_programs_version():
    assert create_scanner(Model(code="ruff", agent="scanner")).identity().startswith("ruff 0.")


def test_an_unknown_scanner_needs_a_command():
    with pytest.raises(UsageFailure, match="needs a `command`"):
        create_scanner(Model(code="semgrep", agent="scanner"))
