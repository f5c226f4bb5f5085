"""The real coding agents and the `api` runner mend the example application, driven by a scripted model."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
import tomli_w
from msgspec import to_builtins

from tests.support.reviewers import eventually
from tests.support.scripted_model import HANG, Answer, ScriptedModel, Use, read, write
from tests.support.scripted_model_setup import AGENTS, scripted_environment, scripted_model_config

HELPDESK = Path(__file__).parents[2] / "examples/helpdesk"
# No single quotes: the scripted model writes through Codex's shell.
FIXES = {
    "helpdesk/attachments.py": (
        'subprocess.run(f"tar czf attachments-{label}.tar.gz {settings.ATTACHMENTS}", shell=True, check=True)',
        'subprocess.run(["tar", "czf", f"attachments-{label}.tar.gz", str(settings.ATTACHMENTS)], check=True)',
        'with mock.patch.object(attachments.subprocess, "run") as run:\n'
        '            attachments.archive("a; b")\n'
        '        self.assertNotIn("shell", run.call_args.kwargs)',
    ),
    "helpdesk/reports.py": (
        "    return eval(formula, {}, figures)",
        "    from math import prod\n"
        '    terms = [term.replace(" ", "").split("*") for term in formula.split("+")]\n'
        "    return sum(prod(figures[word] if word in figures else int(word) for word in term) for term in terms)",
        'self.assertRaises(ValueError, reports.compute, mock.MagicMock(), "len(())")',
    ),
}
TEST = """import unittest
from unittest import mock

from helpdesk import attachments, reports


class Regression(unittest.TestCase):
    def test_it_is_fixed(self):
        {}
"""


def steps_for(path):
    flawed, sound, check = FIXES[path]
    mended = (HELPDESK / path).read_text().replace(flawed, sound)
    edits = Use(write(path, mended), write(f"tests/test_{Path(path).name}", TEST.format(check)))
    return [Use(read(path)), edits, Answer({"summary": f"Mended {path}."})]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*AGENTS, "api-compatible"])
def test_an_agent_leaves_one_commit_for_each_finding_and_the_checkout_as_it_was(developer, name):
    python_only = shutil.ignore_patterns("__pycache__", "*.ts")  # as these scanners read no TypeScript
    shutil.copytree(HELPDESK, developer.folder, dirs_exist_ok=True, ignore=python_only)
    with ScriptedModel() as service:
        model = to_builtins(scripted_model_config(name, service, files=("!*",)))
        scanners = [{"code": code, "agent": "scanner"} for code in ("ruff", "secrets", "zizmor")]
        developer.configure(developer.project, tomli_w.dumps({"model": [*scanners, model]}))
        developer.commit()
        developer.env |= scripted_environment(service, developer.home, *[name] * (name in AGENTS))
        found = developer.ask("run", "--fail-on", "critical,high,medium", expect=1)["verdict"]["findings"]
        chosen = [one for one in found if one["primary_file"] in FIXES]
        service.steps = [step for one in chosen for step in steps_for(one["primary_file"])]
        developer.write({"notes.txt": "Not committed.\n"})
        before = developer.own_files()

        flags = [word for one in chosen for word in ("--finding", one["id"])]
        refined = developer.ask("refine", "--test", f"'{sys.executable}' -m unittest", *flags, expect=None)

    assert (refined["remaining"], refined["exitCode"]) == ([], 0)
    assert [one["commit"] for one in refined["fixed"]] == developer.commits(refined["branch"])
    assert {one["primary_file"]: one["regression_test"] for one in refined["fixed"]} == dict.fromkeys(
        FIXES, "confirmed"
    )
    for one in refined["fixed"]:
        path = one["primary_file"]
        changed = developer.git("show", "--name-only", "--format=", one["commit"]).split()
        assert changed == [path, f"tests/test_{Path(path).name}"]
    assert refined["usage"]["output_tokens"] > 0
    assert developer.own_files() == before


@pytest.mark.slow
def test_a_model_that_only_a_flag_names_verifies_fixes_retests_and_audits(developer):
    code, place = "anthropic/claude-sonnet-5", {"path": "app.js", "line": 1, "quote": "run(input)"}
    developer.configure(developer.project)
    developer.commit({"app.js": "run(input)\n"})

    def review(*reports):
        return Answer({"reviewed": ["app.js", ".thespider/config.toml"], "reports": reports})

    with ScriptedModel(review({"title": "Input is run", "severity": "high", "files": [place]})) as service:
        developer.env |= scripted_environment(service, developer.home)
        service.steps += [Answer({"F1": "upheld"}), HANG]
        assert "went to the model that reported them" in developer("run", "--model", code, "--verify", expect=1).stderr
        process = developer.start("refine", "--fixer", code)
        eventually(lambda: len(service.requests) == 3)
        process.send_signal(signal.SIGINT)
        assert "not attempted" in process.communicate(timeout=30)[0] and process.returncode == 7

        service.steps = [Use(write("app.js", "show(input)\n")), Answer("Done."), Answer({"verdict": "fixed"}), review()]
        [fixed] = developer.ask("refine", "--fixer", code, expect=1)["fixed"]

    assert (fixed["retested_by"], fixed["regression_test"], len(service.requests)) == (code, "not_run", 7)
