"""Reading and running a team's rules."""

from pathlib import Path

import pytest

from tests.support.flows import CHARGE, RULE_FILE, TEAM_RULE
from thespider.agent.runners.scanners.sast.team_rules import load_team_rules
from thespider.agent.snapshot.rule_files import read_rules_on_disk
from thespider.client.errors import UsageFailure

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
PATTERN = "    pattern: legacy_charge($AMOUNT)\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEAM_RULE.replace(PATTERN, "    patterns: [{pattern-where-python: 'True'}]\n"), "`pattern-where-python`"),
        (TEAM_RULE + "    options: {timeout: 900}\n", "no-legacy-charge is invalid: `timeout`"),
        (TEAM_RULE + "    mode: join\n", "search or taint"),
        (TEAM_RULE.replace(PATTERN, ""), "no pattern"),
        (TEAM_RULE.replace("python", "cobol"), "`languages` must list"),
        (TEAM_RULE.replace("ERROR", "LOUD"), "`severity` must be"),
        (TEAM_RULE.replace("legacy_charge($AMOUNT)", "2020-01-01"), "must be in quotes"),
        (TEAM_RULE + TEAM_RULE.removeprefix("rules:\n"), "that id too"),
        ("rules: [3]", "the rule number 1 is invalid"),
        ("rules: [", "is not a rule file.*line 2"),
        ("", "no list of `rules`"),
        ("rules: !!python/name:os.getcwd", "is not a rule file"),
        ("rules: &rules [*rules]", "names no value"),
        pytest.param(BOMB, "aliases repeat too much", id="aliases"),
        pytest.param("[" * 200 + "]" * 200, "nests too deeply", id="nesting"),
    ],
)
def test_a_bad_rule_file_is_refused_by_name(content, cause):
    with pytest.raises(UsageFailure, match=f"^{RULE_FILE}.*{cause}"):
        load_team_rules({RULE_FILE: content.encode()})


def test_a_bom_crlf_and_an_alias_change_nothing():
    aliased = "shared: &python [python]\n" + TEAM_RULE.replace("[python]", "*python")
    from_windows = aliased.replace("\n", "\r\n").encode("utf-8-sig")
    assert load_team_rules({RULE_FILE: from_windows}) == load_team_rules({RULE_FILE: TEAM_RULE.encode()})


def test_no_rule_is_read_through_a_symlink(tmp_path):
    (tmp_path / "private.yml").write_text("secret")
    (tmp_path / RULE_FILE).parent.mkdir(parents=True)
    (tmp_path / RULE_FILE).symlink_to(tmp_path / "private.yml")
    with pytest.raises(UsageFailure, match="behind a symlink"):
        read_rules_on_disk(tmp_path, "")


@pytest.mark.slow
def test_the_example_rules_report_what_they_describe(scan):
    files = {
        RULE_FILE: (Path(__file__).parents[3] / "examples/team-rules.yml").read_text(),
        "pay.py": CHARGE + "    legacy_charge(1)  # thespider: ignore[no-legacy-charge]\n",
        "migrations/old.py": CHARGE,
        "log.ts": "function pay(user: User) {\n  const card = user.cardNumber;\n  logger.info(card);\n"
        "  logger.info(maskCard(card));\n}\n",
    }
    reports = [report for report in scan("sast", files).reports if "." not in report.rule]
    assert sorted((one.rule, one.files[0].path, one.files[0].line, bool(one.suppression)) for one in reports) == [
        ("card-number-in-log", "log.ts", 3, False),
        ("no-legacy-charge", "pay.py", 2, False),
        ("no-legacy-charge", "pay.py", 3, True),
    ]
