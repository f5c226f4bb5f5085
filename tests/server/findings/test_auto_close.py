"""What becomes of a finding that a campaign does not report."""

import pytest

from tests.support.audits import planned, report, snapshot
from tests.support.findings import flaw, tool, where

LINTER = [planned("linter", scanner=True)]
FAILED = {"failure": "refused", "final": True}


def linted():
    return flaw() | {"rule": "S608"}


def test_unchanged_code_that_a_model_misses_is_carried(findings):
    id = findings.found()
    audit = findings.scan(whereabouts=[where(id)])
    assert (findings.status(id), findings.sightings(id)) == ("new", ["reported", "carried"])
    assert findings.ids(campaignId=audit.id) == [id]


def test_nothing_is_carried_outside_the_files_or_the_profile_of_a_campaign(findings):
    id = findings.found()
    findings.scan(slices=[planned(files={"other.py": "blob-9"})], whereabouts=[where(id)])
    findings.scan(whereabouts=[where(id)], plan={"profile": "bugs"})
    assert findings.sightings(id) == ["reported"]


def test_only_an_actionable_finding_is_carried(findings):
    id = findings.found()
    findings.triage(id, "accepted")
    findings.scan(whereabouts=[where(id)])
    assert findings.sightings(id) == ["reported"]


def test_a_flaw_of_one_pull_request_is_carried_at_its_head_but_not_at_its_base_or_onto_another(findings):
    id = findings.found(branch="feature")
    base = snapshot(planned(), commit="base", whereabouts=[where(id, blob="blob-0")])
    again = findings.scan(branch="feature", whereabouts=[where(id)], plan={"base": base})
    findings.scan(branch="unrelated", whereabouts=[where(id, blob="blob-7")], plan={"base": base})
    assert [each["campaign_id"] for each in findings.show(id)["sightings"]][1:] == [again.id]


def test_changed_code_that_nobody_reports_needs_a_retest_until_it_is_reported_again(findings):
    id = findings.found()
    findings.triage(id, "triaged")
    findings.scan(whereabouts=[where(id, "changed")])
    assert findings.status(id) == "needs_retest"
    findings.scan(flaw(anchor="query-2", blob="blob-2"), whereabouts=[where(id, "changed")])
    assert findings.status(id) == "triaged"
    assert findings.get("/anchors")[0]["anchor"] == "query-2"


def test_a_person_who_answered_a_retest_is_not_asked_again_about_the_same_code(findings):
    id = findings.found()
    findings.scan(whereabouts=[where(id, "changed")])
    findings.triage(id, "triaged")
    findings.scan(whereabouts=[where(id, "changed")])
    assert findings.status(id) == "triaged"


def test_a_finding_whose_file_is_gone_is_fixed(findings):
    id = findings.found()
    findings.scan(slices=[planned(files={"other.py": "blob-9"})], whereabouts=[where(id, "file_gone")])
    shown = findings.show(id)
    assert (shown["finding"]["status"], shown["finding"]["fixed_at_branch"]) == ("fixed", "main")
    assert "file is gone" in shown["history"][0]["notes"]


@pytest.mark.parametrize("state", ["changed", "unchanged"])
def test_a_scanners_finding_is_fixed_once_its_rule_ran_in_silence(findings, state):
    id = findings.found(linted(), slices=LINTER)
    findings.scan(slices=LINTER, whereabouts=[where(id, state)], result={"rules": ["S608"]})
    assert findings.status(id) == "fixed"


@pytest.mark.parametrize("rules", [None, ["S101"]])
def test_a_scanner_that_may_not_have_run_the_rule_closes_nothing(findings, rules):
    id = findings.found(linted(), slices=LINTER)
    findings.scan(slices=LINTER, whereabouts=[where(id, "changed")], result={"rules": rules})
    assert findings.status(id) == "needs_retest"


def test_a_silent_scanner_does_not_close_what_a_model_also_saw_in_unchanged_code(findings):
    id = findings.found(linted(), slices=[*LINTER, planned()])
    findings.scan(slices=[*LINTER, planned()], whereabouts=[where(id)], result={"rules": ["S608"]})
    assert findings.status(id) == "new"


@pytest.mark.parametrize(
    "campaign",
    [
        pytest.param({"result": FAILED}, id="the review failed"),
        pytest.param({"slices": LINTER}, id="only another scanner looked"),
        pytest.param({"slices": [planned(files={"other.py": "blob-9"})]}, id="the file was not reviewed"),
        pytest.param({"whereabouts": []}, id="the code was not looked for"),
    ],
)
def test_changed_code_is_not_missing_when(findings, campaign):
    id = findings.found()
    findings.scan(**{"whereabouts": [where(id, "changed")]} | campaign)
    assert findings.status(id) == "new"


def test_half_of_an_oversized_file_is_no_review_of_it(findings):
    id = findings.found()
    audit = findings.start(planned(bucket="app.py#1"), planned(bucket="app.py#2"), whereabouts=[where(id, "changed")])
    first, second = audit.claim(2)
    audit.submit(first, **FAILED)
    audit.submit(second)
    audit.ended()
    assert findings.status(id) == "new"
    findings.post(f"/campaigns/{audit.id}/retry")
    audit.work()
    assert findings.status(id) == "needs_retest"


@pytest.mark.parametrize(
    "campaign",
    [
        pytest.param({"branch": "feature"}, id="a side branch"),
        pytest.param({"branch": None}, id="a detached head"),
        pytest.param({"dirty": True}, id="uncommitted edits on a team server"),
        pytest.param({"committed_at": "2026-01-01T00:00:00Z"}, id="an older commit"),
        pytest.param({"plan": {"subfolder": "web"}}, id="another subfolder"),
        pytest.param({"plan": {"profile": "bugs"}}, id="another profile"),
    ],
)
def test_nothing_is_closed_by(findings, campaign):
    id = findings.found(committed_at="2026-06-01T00:00:00Z")
    findings.scan(whereabouts=[where(id, "file_gone")], **campaign)
    assert findings.status(id) == "new"


def test_a_campaign_that_a_newer_one_has_overtaken_closes_nothing(findings):
    id = findings.found()
    slow = findings.start(whereabouts=[where(id, "file_gone")])
    findings.scan(whereabouts=[where(id)])
    slow.work()
    assert findings.status(id) == "new"


@pytest.mark.parametrize("status", ["accepted", "wont_fix", "false_positive"])
def test_absence_leaves_a_persons_decision(findings, status):
    id = findings.found()
    findings.triage(id, status)
    findings.scan(whereabouts=[where(id, "file_gone")])
    assert findings.status(id) == status


def test_a_decision_made_during_a_campaign_stands(findings):
    id = findings.found()
    audit = findings.start(whereabouts=[where(id, "changed")])
    findings.triage(id, "triaged")
    audit.work()
    assert findings.status(id) == "triaged"


def test_a_finding_of_a_side_branch_is_closed_there_and_not_by_the_default_branch(findings):
    id = findings.found(branch="feature")
    findings.scan(whereabouts=[where(id, "file_gone")], plan={"branches": ["main", "feature"]})
    findings.scan(whereabouts=[where(id, "file_gone")])
    assert findings.status(id) == "new"
    findings.scan(branch="feature", whereabouts=[where(id, "file_gone")])
    assert findings.one(id)["fixed_at_branch"] == "feature"


def test_a_finding_of_a_dead_branch_is_fixed_if_the_default_branch_lacks_its_code(findings):
    id = findings.found(branch="feature")
    findings.scan(whereabouts=[where(id, "changed")], plan={"branches": ["main"]})
    assert findings.status(id) == "fixed"
    assert "no longer exist" in findings.show(id)["history"][0]["notes"]


def test_a_finding_of_a_merged_branch_moves_home_to_the_default_branch(findings):
    id = findings.found(branch="feature")
    findings.scan(whereabouts=[where(id, line=30)], plan={"branches": ["main"]})
    finding = findings.one(id)
    assert (finding["status"], finding["home_branch"], finding["primary_line"]) == ("new", "main", 30)


def test_an_import_closes_only_when_it_is_complete_and_only_that_tools_findings(findings):
    findings.imported([report()], tool("other", [report(path="web.py")]))
    findings.imported([])
    findings.imported(tool("tool", [], failure="out of memory"), complete=True)
    findings.imported([], complete=True, branch="feature")
    assert len(findings.ids(status="open")) == 2
    findings.imported([], complete=True)
    assert [each["models"] for each in findings.list(status="fixed")] == [["tool"]]


def test_a_finding_of_two_tools_is_fixed_once_both_have_left_it_out(findings):
    findings.imported([report()], tool("other", [report()]))
    [id] = findings.ids()
    findings.imported([], complete=True)
    assert findings.status(id) == "new"
    findings.imported(tool("other", []), complete=True)
    assert findings.status(id) == "fixed"


@pytest.mark.slow
def test_on_a_local_server_an_uncommitted_fix_closes_a_finding_and_undoing_it_reopens_the_same_one(laptop):
    def statuses(code):
        laptop.write({"app.py": f"import pickle\n\n\ndef thaw(data):\n    return {code}\n"})
        laptop("run", "--scanners-only", "--fail-on", "off")
        return {each["id"]: each["status"] for each in laptop("findings", "list", "--json").json["findings"]}

    laptop.commit({"app.py": ""})
    [(id, status)] = statuses("pickle.loads(data)").items()
    assert (status, statuses("data"), statuses("pickle.loads(data)")) == ("new", {id: "fixed"}, {id: "new"})


def test_a_branch_that_becomes_the_default_brings_its_findings_along(findings, project):
    old, new = findings.found(), findings.found(flaw(path="web.py"), branch="develop")
    assert findings.ids() == [old]
    settings = f"/api/v1/projects/{project.uid}/audit-settings"
    project.api.patch(settings, json={"defaultBranch": "develop"}).raise_for_status()
    assert (findings.ids(), findings.one(new)["home_branch"]) == ([old, new], "develop")
