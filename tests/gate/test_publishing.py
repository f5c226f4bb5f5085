"""What `gate --publish` hands to GitHub and GitLab."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.gate.forges import obeyed
from tests.support.audits import Audit, planned, report, snapshot

PASSWORD = "Tr0ub4dor-and-3"
HOSTILE = [
    "x\n::add-mask::main\r::error::forged %0A ##[warning]forged",
    "` | ``` | <img src=x onerror=alert(1)> | \\| [link](https://example.com) ![](https://example.com/i) \\",
    "@acme/everyone @Member #1 https://example.com :tada:\n/merge\n# Heading\n<!-- hides the rest",
    "\x1b[2J\u202e`",
]
both_forges = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)


@pytest.fixture
def publish(repository, project, forge, login):
    """Call it with the head's reports. It gives the command's result, and by default expects new findings."""
    terminal = repository.terminal
    terminal.write({".thespider/config.toml": repository.config()})

    def run(reports, *flags, old=(), expect=1, newest="c1", **head):
        head = snapshot(planned(**head), branch="feature")
        audit = Audit(project, head, base=snapshot(planned(), commit="c0"))
        audit.work(lambda claim: old if claim["at_base"] else [*old, *reports])
        env = login | forge.variables(terminal.home, "c1")
        forge.head = newest
        return terminal("gate", "--campaign", audit.id, "--publish", *flags, env=env, expect=expect)

    return run


@both_forges
@pytest.mark.slow
def test_one_comment_of_our_own_follows_the_newest_commit(publish, forge):
    publish([], expect=0)
    assert forge.comments == []
    publish([report()], old=[report("Old weak hash", line=90, cwe="CWE-328")])
    [ours] = forge.comments
    assert "1 new finding" in ours["body"] and "SQL injection" in ours["body"] and "weak hash" not in ours["body"]
    forge.comments.clear()
    forged = [forge.add(ours["body"]) for _ in range(110)]
    ours = forge.add(ours["body"], ours=True)
    forged += [forge.add(ours["body"]) for _ in range(110)]
    assert "newer commit" in publish([], expect=0, newest="c2").stderr and "1 new finding" in ours["body"]
    publish([], expect=0)
    assert "No new findings" in ours["body"] and len(forge.comments) == 221
    assert all("1 new finding" in comment["body"] for comment in forged)


def test_a_review_with_a_failed_slice_says_so_everywhere(publish, forge, terminal):
    ran = publish([], "--sarif", "out.sarif", failure="no_reviewer", expect=4)
    message = "Not fully reviewed: 1 of 2 slices failed (no_reviewer)"
    assert obeyed(ran.stderr) == [("error", {"title": "TheSpider"}, message)] and message in forge.comments[0]["body"]
    assert re.search(r"Not reviewed \(no_reviewer\): \S+\n.*--scanners-only", ran.stderr)
    [run] = json.loads((terminal.folder / "out.sarif").read_text())["runs"]
    assert run["invocations"] == [{"executionSuccessful": False}]


def test_a_token_that_cannot_comment_changes_no_verdict(publish, forge, terminal):
    forge.read_only = True
    assert "may not comment here (HTTP 403)" in publish([report()]).stderr
    assert "SQL injection" in (terminal.home / "summary.md").read_text()


def test_a_models_text_stays_text(publish, forge, terminal):
    reports = [report(title, path=f"{n},line=9::{title}") for n, title in enumerate(HOSTILE)]
    ran = publish(reports)
    assert obeyed(ran.stdout) == [] and "\x1b" not in ran.stdout + ran.stderr
    commands = [(name, sorted(properties), properties["line"]) for name, properties, _ in obeyed(ran.stderr)]
    assert commands == [("error", ["file", "line", "title"], "10")] * len(HOSTILE)
    assert "%250A" in ran.stderr

    marker, _, text = forge.comments[0]["body"].partition("\n\n")
    assert text == (terminal.home / "summary.md").read_text() and marker.startswith("<!-- thespider")
    tokens = MarkdownIt("gfm-like").parse(text)
    rows = [
        [token.children for token in tokens if token.type == "inline"][5 + 4 * n :][:4] for n in range(len(HOSTILE))
    ]
    for _, title, place, link in rows:
        assert [token.type for token in (*title, *place)] == ["code_inline"] * 2
        assert link[0].attrs["href"].startswith(terminal.env["THESPIDER_SERVER"])
    assert [token.type for token in tokens].count("tr_open") == len(HOSTILE) + 1
    assert "@acme" not in text and "\n/" not in text


def test_no_output_has_a_secret_or_code_and_no_symlink_is_written_through(publish, forge, terminal):
    (terminal.folder / "out.sarif").symlink_to(terminal.home / "elsewhere")
    leak = report(f"The password {PASSWORD} is in the code", quote=f'password = "{PASSWORD}"', cwe="CWE-798")
    texts = dict.fromkeys(("evidence", "impact", "recommendation"), "def connect():")
    ran = publish([leak | texts], "--sarif", "out.sarif", "--code-quality", "quality.json", "--json")
    sarif, quality = ((terminal.folder / name).read_text() for name in ("out.sarif", "quality.json"))
    for output in (ran.stdout, ran.stderr, forge.comments[0]["body"], sarif, quality):
        assert "The password [REDACTED] is" in output and PASSWORD not in output and "connect" not in output
    [issue] = json.loads(quality)
    assert (issue["severity"], issue["check_name"]) == ("critical", "thespider/CWE-798")
    assert issue["location"] == {"path": "app.py", "lines": {"begin": 10}}
    assert not (terminal.home / "elsewhere").exists()
    [result] = json.loads(sarif)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 10


def test_many_long_findings_stay_within_githubs_limits(publish, forge):
    ran = publish([report(f"{n} " + "`" * 300, path=f"{n}/" + "\x01" * 600) for n in range(70)])
    assert [name for name, _, _ in obeyed(ran.stderr)] == ["error"] * 10 + ["warning"] * 10
    assert "70 new findings" in forge.comments[0]["body"] and " more." in forge.comments[0]["body"]
