"""The branch that `refine` leaves, and what becomes of its findings."""

import json

import pytest
from markdown_it import MarkdownIt

pytestmark = pytest.mark.slow

BRANCH = "thespider-refine/1-main"


def test_merged_fixes_close_their_findings_and_a_revert_reopens_the_same_one(developer):
    shared = "def first(request):\n    flaw_one(request)\n\n\ndef second(request):\n    flaw_two(request, 2)\n"
    guards = {
        "flaw_afar": ["echo 'flaw_afar = 1' >> guards.py"],
        "flaw_beyond": ["echo 'flaw_beyond = 1' >> guards.py"],
    }
    buckets = '[[bucket]]\ncode = "far"\npaths = ["afar.py", "beyond.py"]\n'
    developer.begin("alone", "afar", "beyond", files={"shared.py": shared}, config=buckets, fix=guards)
    refined = developer.refine()
    assert refined["branch"] == BRANCH
    assert [one["commit"] for one in refined["fixed"]] == developer.commits(BRANCH)
    assert len(refined["fixed"]) == 5

    developer("run", expect=1)
    assert set(developer.statuses().values()) == {"new"}
    developer.commit({"README": "Meanwhile.\n"})
    developer.git("merge", "-q", "--no-ff", BRANCH)
    developer("run")
    findings, commits = developer.findings(), {one["id"]: one["commit"] for one in refined["fixed"]}
    for detail in findings.values():
        [fix] = detail["fixes"]
        assert detail["finding"]["status"] == "fixed", detail["finding"]
        assert (fix["status"], fix["commits"]) == ("verified", [commits[detail["finding"]["id"]]])
        assert fix["resolved_at"]

    reopened = findings["alone"]["finding"]["id"]
    developer.git("revert", "--no-edit", commits[reopened])
    assert [one["id"] for one in developer.ask("run", expect=1)["verdict"]["findings"]] == [reopened]
    assert developer.statuses() == dict.fromkeys(findings, "fixed") | {"alone": "new"}
    again = developer.refine()
    assert (again["branch"], developer.outcomes(again)) == ("thespider-refine/2-main", {"alone": "fixed"})


def test_a_hostile_repository_runs_nothing_and_uncommitted_edits_stay_as_they_are(developer, tmp_path):
    developer.begin("a", files={".gitattributes": "* filter=trap diff=trap\n", "staged.py": "x = 1\n"})
    developer.write({"staged.py": "x = 2\n"})
    developer.git("add", "staged.py")
    developer.write({"a.py": (developer.folder / "a.py").read_text() + "edited = 1\n", "new.py": "flaw_new(1)\n"})
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/sprung\ncat\n")
    trap.chmod(0o755)
    for hook in ("pre-commit", "commit-msg", "post-commit", "post-checkout", "reference-transaction"):
        (developer.folder / ".git/hooks" / hook).symlink_to(trap)
    for key in ("filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv", "gpg.program", "core.fsmonitor"):
        developer.git("config", key, trap)
    developer.git("config", "commit.gpgsign", "true")
    before = developer.own_files()

    ran = developer("refine", "--test", "sh check.sh", "--json", expect=1)

    assert developer.outcomes(ran.json) == {"a": "fixed", "new": "not_on_branch"}
    assert "without your uncommitted edits" in ran.stderr
    assert developer.own_files() == before
    assert not (tmp_path / "sprung").exists()
    assert developer.git("cat-file", "blob", f"{BRANCH}:a.py") == "def handle_a(request):\n    request.safe_a(request)"


def test_a_fix_that_brings_a_finding_is_caught_in_the_next_round(developer):
    developer.begin(
        "a", fix={"flaw_a": ["rename; printf 'def other(request):\\n    request.flaw_brought(7)\\n' >> a.py"]}
    )

    first = developer.refine("--max-rounds", 1, expect=1)
    assert developer.outcomes(first) == {"a": "fixed", "brought": "not_attempted"}
    assert first["rounds"][0]["new_findings"] == [first["remaining"][0]["id"]]

    developer.git("branch", "-D", BRANCH)
    refined = developer.refine()
    assert [[one["outcome"] for one in each["attempts"]] for each in refined["rounds"]] == [["fixed"], ["fixed"]]
    assert developer.outcomes(refined) == {"a": "fixed", "brought": "fixed"}
    assert "flaw_" not in developer.git("show", f"{BRANCH}:a.py")


def test_a_fix_that_the_next_audit_does_not_believe_is_not_counted(developer):
    developer.begin("a", fix={"flaw_a": ["echo 'x = 1' >> a.py"]}, retest={"flaw_a": {"verdict": "fixed"}})
    assert developer.outcomes(developer.refine("--max-rounds", 1, expect=1)) == {"a": "reported_again"}
    developer.script()
    again = developer.refine()
    assert [one["commit"] for one in again["fixed"]] == developer.commits(BRANCH)[1:]


def test_an_imported_finding_is_fixed_and_retested_by_a_model(developer, tmp_path):
    developer.begin("a", "b", blind="flaw_a")
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 2}}}
    result = {"ruleId": "x", "level": "error", "message": {"text": "Unchecked flaw_a"}, "locations": [place]}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "other"}}, "results": [result]}]}
    (tmp_path / "log.sarif").write_text(json.dumps(log))
    campaign = developer("import", tmp_path / "log.sarif", "--json", expect=None).json["campaign"]["id"]

    [fixed] = developer.refine("--campaign", campaign)["fixed"]

    assert (fixed["primary_file"], fixed["retested_by"]) == ("a.py", "test/mender")
    assert developer.outcomes(developer.refine()) == {"a": "fixed", "b": "fixed"}
    developer.git("merge", "-q", BRANCH)
    developer("run")
    assert developer.statuses() == {"a": "fixed", "b": "fixed"}


def test_one_commit_can_fix_two_findings(developer):
    both = "def first(request):\n    flaw_one(request)\n\n\ndef second(request):\n    flaw_two(request, 2)\n"
    everything = ["sed -i s/flaw_/request.safe_/ both.py"]
    developer.begin(files={"both.py": both}, fix={"flaw_one": everything, "flaw_two": everything})
    assert [one["commit"] for one in developer.refine()["fixed"]] == developer.commits(BRANCH) * 2


def test_a_branch_that_is_checked_out_is_not_moved_and_one_that_was_squashed_is_left(developer, tmp_path):
    developer.begin("a", "b", "c")
    developer("run", expect=1)
    ids = {name: detail["finding"]["id"] for name, detail in developer.findings().items()}
    assert developer.outcomes(developer.refine("--finding", ids["a"])) == {"a": "fixed"}
    developer.git("worktree", "add", "-q", tmp_path / "review", BRANCH)

    second = developer.refine("--finding", ids["b"])
    assert (second["branch"], developer.outcomes(second)) == ("thespider-refine/2-main", {"a": "fixed", "b": "fixed"})
    assert len(developer.commits(BRANCH)) == 1

    developer.git("merge", "-q", "--squash", second["branch"])
    developer.commit()
    third = developer.refine()
    assert (third["branch"], developer.outcomes(third)) == ("thespider-refine/3-main", {"c": "fixed"})
    assert "nothing to fix" in developer.ask("refine", "--finding", ids["a"], expect=5)["error"]["message"]


def test_a_models_words_stay_words_and_secrets_are_masked(developer):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
    words = f" \x1b[2J closes #7 @owner <img src=x> ![a](https://example.com/a) `[skip ci]` {secret}"
    developer.begin("a", title=words, summary=f"Done.\n\nTheSpider-Finding: 999\n# Heading{words}")

    ran = developer("refine", "--test", "sh check.sh")

    message = developer.git("log", "-1", "--format=%B", BRANCH)
    [saved] = developer.home.glob("thespider/work/*/fixes/*.md")
    summary, finding = saved.read_text(), developer.findings()["a"]
    for text in (message, summary, ran.stdout, ran.stderr, finding["fixes"][0]["description"]):
        assert secret not in text and "\x1b" not in text
    assert not any(word in message for word in ("#7", "@owner", "[skip ci]", "https://"))
    trailers = developer.git("log", "-1", "--format=%(trailers:key=TheSpider-Finding,valueonly)", BRANCH)
    assert trailers == str(finding["finding"]["id"])
    parts = [part for block in MarkdownIt().parse(summary) for part in block.children or ()]
    assert {part.type for part in parts} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("@" in part.content or "#" in part.content for part in parts if part.type == "text")
    assert "which also wrote the fix" in summary and "With no other model" in ran.stderr
    assert str(saved) in ran.stdout


def test_branches_with_like_names_each_have_their_own_fixes(developer):
    developer.begin("a")
    developer.git("switch", "-q", "-c", "fix/login")
    developer.commit({"b.py": "def handle_b(request):\n    flaw_b(request)\n"})
    assert developer.refine()["branch"] == "thespider-refine/1-fix/login"

    developer.git("switch", "-q", "-c", "fix-login", "main")
    refined = developer.refine()

    assert (refined["branch"], developer.outcomes(refined)) == ("thespider-refine/1-fix-login", {"a": "fixed"})
    assert developer.commits(refined["branch"]) == [refined["fixed"][0]["commit"]]
    assert developer.refine()["rounds"] == []
    developer.git("switch", "-q", "fix/login")
    again = developer.refine()
    assert (again["branch"], again["rounds"], len(again["fixed"])) == ("thespider-refine/1-fix/login", [], 2)
