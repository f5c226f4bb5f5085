"""Importing a sheet again keeps edits, and stops before it adds a double."""

import json
import uuid

import pytest

from tests.ledger_clients.test_entry_files import stored
from tests.support.ledger import ENTRIES, log, ok

pytestmark = pytest.mark.slow

SHEET = "date,minutes,description\n2026-06-01,60,Reveiw of refunds\n2026-06-02,30,Standup\n2026-06-03,30,Standup\n"


@pytest.fixture
def load(owner, project):
    def run(text, *flags, expect=0):
        owner.write({"sheet.csv": text})
        return owner.ask("entries", "import", "sheet.csv", "--project", project.slug, *flags, expect=expect)

    return run


def edit(workspace, known_as, **changes):
    [id] = [id for id, description in stored(workspace, "id", "description") if description == known_as]
    ok(workspace.owner.api.patch(f"{ENTRIES}/{id}", json=changes))


def work(workspace):
    return sorted(stored(workspace, "entryDate", "durationMinutes", "description"))


def test_an_edit_is_kept_wherever_it_moved_the_entry(load, workspace):
    load(SHEET)
    edit(workspace, "Reveiw of refunds", description="Audit", entryDate="2025-01-01", durationMinutes=90)
    outcome = load(SHEET + "2026-06-04,30,Standup\n")
    assert (outcome["added"], outcome["unchanged"], outcome["kept"]) == (1, 2, 1)
    assert work(workspace)[0] == ["2025-01-01", 90, "Audit"]
    load(SHEET, "--overwrite")
    assert work(workspace)[0] == ["2026-06-01", 60, "Reveiw of refunds"]


@pytest.mark.parametrize(
    ("typo", "correction"),
    [("Reveiw", "Review"), ("Reveiw of refunds", "Audit"), (",60,", ",90,"), ("2026-06-01", "2026-07-01")],
)
def test_a_corrected_row_stops_the_import_and_can_update_its_entry(load, workspace, typo, correction):
    load(SHEET)
    before, corrected = work(workspace), SHEET.replace(typo, correction)
    assert "line 2: it looks like a double of 'Reveiw of refunds'" in load(corrected, expect=5)["error"]["message"]
    assert work(workspace) == before
    assert load(corrected, "--doubles", "update")["updated"] == 1
    assert load(corrected)["unchanged"] == len(work(workspace)) == 3


def test_a_double_of_typed_work_can_be_skipped_or_added(load, workspace, project):
    log(workspace.owner, project, description="Review of refunds", entryDate="2026-06-01", durationMinutes=45)
    load(SHEET, expect=5)
    assert load(SHEET, "--doubles", "skip")["added"] == 2
    assert load(SHEET, "--doubles", "add")["added"] == 1
    assert load(SHEET)["unchanged"] == 3


def test_routine_work_of_another_period_is_no_double(load, workspace):
    def standups(days):
        return "date,minutes,description\n" + "".join(f"2026-06-{day:02},15,Standup\n" for day in days)

    load(standups(range(1, 8)))
    assert load(standups(range(6, 13)))["added"] == 5
    assert load(standups([20]) + "2026-06-01,15,Answered mail\n")["added"] == 2


def test_entries_that_an_older_version_imported_are_known_again(server, load, workspace, project):
    item = {"entryDate": "2026-06-01", "durationMinutes": 60, "description": "Reveiw of refunds"}
    item |= {"projectId": project.uid, "user": workspace.owner.email}
    old_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{json.dumps([workspace.id, item], sort_keys=True)} 1")
    batch = {"workspaceId": workspace.id, "entries": [item | {"externalId": str(old_id)}]}
    ok(workspace.owner.api.post(f"{ENTRIES}/batch", json=batch), 201)
    server.sql("UPDATE work_entries SET imported_revision = NULL WHERE id = %s", str(old_id))
    edit(workspace, "Reveiw of refunds", durationMinutes=75)
    load(SHEET.replace("Reveiw", "Review"), expect=5)
    assert load(SHEET)["kept"] == 1
    assert work(workspace)[0] == ["2026-06-01", 75, "Reveiw of refunds"]


def test_a_row_with_an_id_updates_its_entry_until_that_is_edited(load, workspace):
    row = f"externalId,date,description,minutes\n{uuid.uuid4().hex},2026-06-01,Audit,"
    for minutes in ("10", "20", "30"):
        load(row + minutes)
    edit(workspace, "Audit", durationMinutes=45)
    assert load(row + "30")["kept"] == 1
    assert "would undo an edit" in load(row + "40", expect=5)["error"]["message"]
    assert work(workspace) == [["2026-06-01", 45, "Audit"]]


def test_an_export_changes_only_the_rows_that_were_edited_in_it(load, owner, workspace, project):
    for description in ("First", "Second"):
        log(workspace.owner, project, description=description, entryDate="2026-06-01")
        edit(workspace, description, durationMinutes=10)
    export = owner("entries", "export").stdout
    edit(workspace, "First", durationMinutes=20)
    outcome = load(export.replace("Second", "Last"))
    assert (outcome["kept"], outcome["updated"]) == (1, 1)
    assert work(workspace) == [["2026-06-01", 10, "Last"], ["2026-06-01", 20, "First"]]
    load(export.replace("First", "Other"), expect=5)


def delete(workspace, day):
    id = next(id for id, entry_date in stored(workspace, "id", "entryDate") if entry_date == day)
    ok(workspace.owner.api.delete(f"{ENTRIES}/{id}"), 204)


def test_a_deleted_entry_comes_back_only_on_request(load, workspace):
    load(SHEET)
    corrected = SHEET.replace("Reveiw", "Review")
    load(corrected, "--doubles", "update")
    for day in ("2026-06-01", "2026-06-02"):
        delete(workspace, day)
    outcome = load(corrected)
    assert (outcome["imported"], outcome["dropped"], len(work(workspace))) == (1, 2, 1)
    assert load(corrected, "--overwrite")["added"] == 2
    assert load(corrected)["unchanged"] == 3
    delete(workspace, "2026-06-02")
    assert load(corrected)["dropped"] == 1


def test_deleting_one_of_two_equal_entries_leaves_the_other(load, workspace):
    twice = SHEET + "2026-06-03,30,Standup\n"
    load(twice)
    delete(workspace, "2026-06-03")
    assert (load(twice)["dropped"], load(SHEET)["unchanged"], len(work(workspace))) == (1, 3, 3)


def test_an_export_does_not_bring_back_typed_work_that_only_its_author_and_admins_know_of(
    load, owner, workspace, project
):
    entry = log(workspace.owner, project)
    export = owner("entries", "export").stdout
    delete(workspace, entry["entryDate"])
    assert (load(export)["dropped"], work(workspace)) == (1, [])
    theirs = {"workspaceId": workspace.id, "userId": workspace.owner.id}
    for role, seen in (("admin", {entry["id"]: None}), ("member", {})):
        assert ok(workspace.member(role).api.get("/v1/deleted-entries", params=theirs)) == seen


def test_an_export_leaves_alone_the_work_of_deleted_projects_and_of_other_people(server, load, owner, project):
    workspace, gone = project.workspace, project.workspace.project("Merger")
    colleague, leaver = workspace.member(projects=[project]), workspace.member(projects=[project])
    for author, place, description in (
        (workspace.owner, project, "Mine"),
        (workspace.owner, gone, "Private"),
        (colleague, project, "Theirs"),
        (leaver, project, "Left"),
    ):
        log(author, place, description=description)
    ok(project.api.patch(f"/api/v1/projects/{gone.uid}", json={"status": "archived"}))
    ok(project.api.delete(f"/api/v1/projects/{gone.uid}"), 204)
    ok(server.user(admin=True).api.delete(f"/api/v1/users/{leaver.id}"), 204)
    export = owner("entries", "export").stdout

    outcome = load(export.replace("Mine", "Corrected"))

    assert (outcome["updated"], outcome["unchanged"]) == (1, 3)
    assert ["Private", None] in stored(workspace, "description", "projectId")
    assert load(export, "--dry-run")["unchanged"] == 3
    for edited, reason in (("Private", "no project"), ("Theirs", "someone else"), ("Left", "not a member")):
        assert reason in load(export.replace(edited, "Other"), expect=5)["error"]["message"]


def test_an_export_that_names_a_former_member_imports_unchanged(load, owner, workspace, project):
    leaver = workspace.member(projects=[project])
    log(leaver, project, description="Left")
    ok(project.api.delete(f"/api/v1/workspaces/{workspace.id}/members/{leaver.id}"), 204)
    export = owner("entries", "export").stdout
    assert leaver.email in export

    outcome = load(export)

    assert (outcome["added"], outcome["unchanged"]) == (0, 1)
    assert "not a member" in load(export.replace("Left", "Other"), expect=5)["error"]["message"]


def test_an_export_without_revisions_doubles_nothing_and_undoes_no_edit(load, owner, workspace):
    load(SHEET)
    edit(workspace, "Reveiw of refunds", durationMinutes=75)
    export = "".join(line.rsplit(",", 1)[0] + "\n" for line in owner("entries", "export").stdout.splitlines())
    assert load(export)["unchanged"] == 3
    edit(workspace, "Reveiw of refunds", durationMinutes=80)
    assert "would undo an edit" in load(export, expect=5)["error"]["message"]
