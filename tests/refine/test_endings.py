"""How `refine` ends: exit codes, interruptions and money."""

import signal
import time
from itertools import combinations

import pytest

from tests.support.documents import document
from tests.support.reviewers import eventually
from tests.support.terminal import Ran

pytestmark = pytest.mark.slow

BRANCH = "thespider-refine/1-main"
UNCONFINED = {"THESPIDER_SANDBOX": "off"}  # so that a fixer can tell the test where it is


def finished(process):
    stdout, stderr = process.communicate(timeout=60)
    return document(Ran(process.args, process.returncode, stdout, stderr))


@pytest.mark.parametrize("codes", list(combinations((7, 3, 4, 1, 0), 2)), ids=str)
def test_of_two_endings_the_graver_gives_the_exit_code(developer, tmp_path, codes):
    """Each code's cause has a finding of its own, and only that for 1 is severe enough for --fail-on."""
    cue = tmp_path / "cue"
    hang = f"trap 'touch {cue}' TERM; sleep 60; sleep 60" if 3 in codes else f"touch {cue}; sleep 60"
    fixes = {"flaw_minor_a": ["rename"], "flaw_b": ["true"], "flaw_minor_c": ["exit 9"], "flaw_minor_d": [hang]}
    names = {0: "minor_a", 1: "b", 4: "minor_c", 3: "minor_d", 7: "minor_d"}
    developer.begin(*{names[code] for code in codes}, fix=fixes)
    timeout = 0
    if 3 in codes:  # the fixer outlives the first signal of the timeout, so that the user can still interrupt
        table = f"""case $THESPIDER_TASK$(cat $THESPIDER_FILES) in fix*minor_d*) {hang};; esac; """
        config = (developer.folder / ".thespider/config.toml").read_text().partition("[[model]]")[2]
        developer.configure(developer.project, "[[model]]" + config.replace('command = "', f'command = "{table}'))
        developer.commit()
        started = time.monotonic()
        developer("run", "--fail-on", "off")
        timeout = 1 + 3 * (time.monotonic() - started)  # enough for the steps before, however busy the machine is

    process = developer.start("refine", "--json", "--max-rounds", 1, "--timeout", timeout, env=UNCONFINED)
    if 7 in codes:
        eventually(cue.exists)
        process.send_signal(signal.SIGINT)
    refined = finished(process)

    assert refined["exitCode"] == codes[0]
    assert refined["reason"] == {7: "interrupted", 3: "timeout"}.get(codes[0], "terminal")
    assert refined["degraded"] == (4 in codes)
    outcomes = {0: "fixed", 1: "unchanged", 4: "failed", 3: "not_attempted", 7: "not_attempted"}
    assert developer.outcomes(refined) == {names[code]: outcomes[code] for code in codes}


def test_it_names_the_graver_findings_that_fail_on_leaves_out(developer):
    developer.begin("a", fix={"flaw_a": ["true"]})
    ran = developer("refine", "--test", "sh check.sh", "--max-rounds=1", "--fail-on=low", env=UNCONFINED)
    assert "--fail-on low leaves out 1 high finding" in ran.stderr


def test_a_slice_that_fails_is_never_clean(developer):
    developer.begin("a", files={"overlooked.py": "x = 1\n"}, config='[[bucket]]\ncode = "o"\npaths = ["over*"]\n')
    refined = developer.refine(expect=4)
    assert developer.outcomes(refined) == {"a": "fixed"}
    assert "slice failed" in refined["error"]["message"]


def test_a_second_refine_goes_on_from_the_fixes_of_an_interrupted_one(developer, tmp_path):
    developer.begin("a", "minor", fix={"flaw_minor": [f"rename; touch {tmp_path}/cue; sleep 60"]})
    process = developer.start("refine", "--json", "--test", "sh check.sh", env=UNCONFINED)
    eventually((tmp_path / "cue").exists)
    process.send_signal(signal.SIGTERM)
    first = finished(process)
    assert (first["exitCode"], developer.outcomes(first)) == (7, {"a": "fixed", "minor": "not_attempted"})
    [kept] = developer.commits(BRANCH)

    developer.script()
    second = developer.refine()

    assert (second["branch"], developer.outcomes(second)) == (BRANCH, {"a": "fixed", "minor": "fixed"})
    assert developer.commits(BRANCH) == [kept, second["fixed"][1]["commit"]]
    assert [len(one["attempts"]) for one in second["rounds"]] == [1]


def test_one_budget_holds_for_audits_fixes_and_retests_and_every_call_is_on_record(developer, project):
    developer.begin("a", "b", "c")

    refined = developer.refine("--budget-usd", 3, expect=4)  # each call costs a dollar

    assert (refined["stopped_by"], refined["usage"]["cost_usd"]) == ("budget", 3)
    assert sorted(developer.outcomes(refined).values()) == ["failed", "fixed", "not_attempted"]
    [score] = developer.ask("models")["models"]
    campaign = project.api.get(f"{project.path}/campaigns/{refined['rounds'][0]['campaign_id']}").json()
    assert score["cost_usd"] == campaign["usage"]["cost_usd"] == 3
    entries = project.api.get("/api/v1/agent-entries", params={"workspaceId": project.workspace.id}).json()
    assert sorted(entry["description"].split()[0] for entry in entries) == ["Fix", "Retest", "Review"]


def test_the_workspaces_monthly_budget_holds_too(developer, project):
    developer.begin("a")
    project.workspace.server.sql("UPDATE workspaces SET monthly_budget_usd = 1 WHERE id = %s", project.workspace.id)
    refined = developer.refine(expect=4)
    assert "monthly budget" in refined["remaining"][0]["cause"]
    assert refined["usage"]["cost_usd"] == 1


def test_what_cannot_work_is_refused_before_anything_is_spent(developer, project):
    def refusal(*arguments, **options):
        return developer.ask(*arguments, expect=5, **options)["error"]["message"]

    developer.configure(project)
    assert "needs a git repository" in refusal("refine")
    developer.commit({"a.py": "x = 1\n"})
    assert "--fixer" in refusal("refine")
    assert "is a scanner" in refusal("refine", "--fixer", "ruff")
    assert "--verify needs a language model" in refusal("run", "--verify")
    token = project.workspace.owner.secret("ci", projects=[project])
    assert "person's token" in refusal("refine", env={"THESPIDER_TOKEN": token})
    assert project.api.get(f"{project.path}/campaigns").json() == []


def test_a_committed_credential_is_left_to_a_person(developer):
    secrets = '[[model]]\ncode = "secrets"\nagent = "scanner"\n'
    commit = developer.begin(files={".env": "API_TOKEN=q7Rk2Lm9" + "Zx4Tb8Wc1Vn6Hd3P\n"}, config=secrets)
    result = developer.refine(expect=1)
    [attempt] = result["remaining"]
    assert (attempt["outcome"], result["fixed"]) == ("needs_rotation", [])
    assert attempt["cause"].startswith(f"Commit {commit[:12]} holds the credential")
