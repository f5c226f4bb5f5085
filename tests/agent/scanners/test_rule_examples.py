"""Each rule of the `sast` scanner against its examples."""

import hashlib
import re
import threading
import time
from pathlib import Path

import pytest

from thespider.agent.runners.scanners.sast.analysis import analyze
from thespider.agent.runners.scanners.sast.results import make_reports
from thespider.agent.runners.scanners.sast.rules import FOLDER, load_rule_set

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "rule_examples"
RULE_SETS = sorted(folder.name for folder in FOLDER.iterdir() if folder.is_dir())
MARK = re.compile(r"\b(flagged|safe): ([\w.-]+\w(?:, [\w.-]+\w)*)")


def read_examples(name):
    folder = EXAMPLES / name
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def marks(files, kind):
    found = set()
    for path, content in files.items():
        for number, line in enumerate(content.decode().splitlines(), 1):
            for mark in MARK.finditer(line):
                if mark[1] == kind:
                    found |= {(path, number + 1, rule) for rule in mark[2].split(", ")}
    return found


@pytest.mark.parametrize("name", RULE_SETS)
def test_exactly_the_flagged_lines_are_reported(name):
    files = read_examples(name)
    blobs = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
    analysis = analyze(blobs, files.__getitem__, time.monotonic() + 250, threading.Event())
    assert analysis.unread == {}
    reports = make_reports(analysis.results, files.__getitem__)
    reported = {(report.files[0].path, report.files[0].line, report.rule) for report in reports}
    flagged = marks(files, "flagged")
    assert {"missed": sorted(flagged - reported), "wrong": sorted(reported - flagged)} == {"missed": [], "wrong": []}


@pytest.mark.parametrize("kind", ["flagged", "safe"])
@pytest.mark.parametrize("name", RULE_SETS)
def test_each_rule_has_an_example(name, kind):
    marked = {rule for _, _, rule in marks(read_examples(name), kind)}
    assert [rule.id for rule in load_rule_set(name).rules if rule.id not in marked] == []
