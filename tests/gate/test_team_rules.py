"""A team's own rules, and configs from before the `sast` scanner."""

import pytest

from tests.gate.repositories import CLEAN
from tests.support.flows import CHARGE, RULE_FILE, SAST, TEAM_RULE

pytestmark = pytest.mark.slow


def test_a_new_rule_reviews_unchanged_code_and_its_fields_become_the_report(repository):
    repository.main({"pay.py": CHARGE}, f'exclude = [".thespider"]\n{SAST}')
    repository.run()
    repository.terminal.write({RULE_FILE: TEAM_RULE})
    repository.run()
    [finding] = repository.findings()
    [report] = repository.project.api.get(f"{repository.project.path}/findings/{finding['id']}").json()["reports"]
    assert (report["title"], report["severity"]) == ("legacy_charge skips the fraud check", "high")
    assert (report["rule"], report["cwes"], report["confidence"]) == ("no-legacy-charge", ["CWE-841"], "high")
    assert report["evidence"].endswith("Call charge(order.total) instead.")
    repository.commit({"pay.py": CLEAN})
    repository.run()
    assert [finding["status"] for finding in repository.findings()] == ["fixed"]


def test_a_pull_request_gets_the_rules_of_the_target_branch_even_if_it_forked_before_them(repository):
    repository.main({"pay.py": CLEAN}, SAST)
    repository.branch({"pay.py": CHARGE, RULE_FILE: "rules: []\n"})
    repository.git("checkout", "-q", "main")
    repository.commit({RULE_FILE: TEAM_RULE})
    repository.git("checkout", "-q", "feature")
    assert repository.check(expect=1) == ["pay.py:2"]


def test_a_bad_rule_is_named_with_its_file(repository):
    repository.main({"pay.py": CHARGE, RULE_FILE: TEAM_RULE + "    validators: []\n"}, SAST)
    named = f"{RULE_FILE}: the rule no-legacy-charge is invalid"
    assert f"{named}: `validators` is not supported" in repository.terminal("run", "--trust", expect=5).stderr
    repository.commit({RULE_FILE: TEAM_RULE.replace("legacy_charge($AMOUNT)", "legacy_charge((")})
    ran = repository.terminal("run", "--trust", expect=4)
    assert named in ran.stdout + ran.stderr


def test_a_config_without_sast_works_and_is_told_once_how_to_add_it(repository):
    old = "".join(f'[[model]]\ncode = "{code}"\nagent = "scanner"\n' for code in ("ruff", "zizmor", "secrets"))
    repository.main({"app.py": CLEAN}, old)
    terminal = repository.terminal
    assert "Add it with: thespider init --model sast" in terminal("run", "--trust").stderr
    terminal.write({"app.go": "package main\n"})
    again = terminal("run", "--trust", expect=4)
    assert ("sast" in again.stderr, "thespider init --model sast" in again.stdout) == (False, True)
    terminal("trust", "--yes")
    terminal("init", "--model", "sast")
    terminal("run")
