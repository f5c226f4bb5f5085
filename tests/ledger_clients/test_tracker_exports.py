"""Importing the exports of Toggl, Clockify and Harvest."""

import pytest

from tests.ledger_clients.test_entry_files import stored

pytestmark = pytest.mark.slow

HARVEST = (
    "Date,Client,Project,Project Code,Task,Notes,Hours,Hours Rounded,Billable?,Invoiced?,Approved?,First Name,"
    "Last Name,Roles,Employee?,Billable Rate,Billable Amount,Cost Rate,Cost Amount,Currency,External Reference URL\n"
)
EXPORTS = {
    "toggl": (
        "\ufeffUser,Email,Client,Project,Task,Description,Billable,Start date,Start time,End date,End time,Duration,"
        "Tags,Amount (USD)\n"
        'Me,me@example.com,Acme,Web Shop,,"Review, part 1",Yes,2026-05-04,09:00:00,2026-05-04,10:29:40,01:29:40,,150\n'
        "Me,me@example.com,Acme,Web Shop,Audit,,No,2026-05-13,23:50:00,2026-05-14,00:10:00,00:20:00,,\n"
        "Me,me@example.com,Acme,Web Shop,,Slip,No,2026-05-14,09:00:00,2026-05-14,09:00:04,00:00:04,,\n"
    ),
    "newer toggl": (
        '"Description","Duration","Member","Email","Project","Tags","Start date","Start time","Stop date","Stop time"\n'
        '"Review, part 1","1.50","Me","me@example.com","Web Shop","-","2026-05-04","09:00:00","2026-05-04","10:30:00"\n'
        '"Audit","0.33","Me","me@example.com","-","-","2026-05-13","09:00:00","2026-05-13","09:20:00"\n'
    ),
    "clockify": (
        "Project,Client,Description,Task,User,Group,Email,Tags,Billable,Start Date,Start Time,End Date,End Time,"
        "Duration (h),Duration (decimal),Billable Rate (USD),Billable Amount (USD),Type\n"
        'Web Shop,,"Review, part 1",,Me,,me@example.com,,Yes,05/04/2026,09:00 AM,05/04/2026,10:30 AM,1:30,1.50,0,0,\n'
        "Web Shop,,,Audit,Me,,me@example.com,,No,05/13/2026,01:00 PM,05/13/2026,01:20 PM,00:20:10,0.34,0,0,\n"
        "Web Shop,,Lunch,,Me,,me@example.com,,No,05/13/2026,02:00 PM,05/13/2026,03:00 PM,01:00:00,1.00,0,0,Break\n"
    ),
    "harvest": (
        f'{HARVEST}2026-05-04,Acme,Web Shop,WS,Audit,"Review, part 1",1.5,1.5,Yes,No,No,My,Self,,Yes,0,0,0,0,Euro,\n'
        '2026-05-13,Acme,Web Shop,WS,Audit,,"0,33",0.5,Yes,No,No,My,Self,,Yes,0,0,0,0,Euro,\n'
        "2026-05-14,Acme,Web Shop,WS,Audit,Slip,0.0,0.0,Yes,No,No,My,Self,,Yes,0,0,0,0,Euro,\n"
    ),
}


@pytest.mark.parametrize("tracker", EXPORTS)
def test_an_export_imports_as_it_is(owner, workspace, tracker):
    shop = workspace.project("Web Shop")
    owner.write({"export.csv": EXPORTS[tracker]})
    for _ in range(2):
        owner("entries", "import", "export.csv", "--project", shop.slug)
    assert stored(workspace, "entryDate", "durationMinutes", "description", "tags", "note") == [
        ["2026-05-13", 20, "Audit", [], None],
        ["2026-05-04", 90, "Review, part 1", [], None],
    ]


def test_a_teams_export_never_puts_one_persons_work_on_another(server, owner, workspace, project):
    colleague = workspace.member(projects=[project])
    server.sql("UPDATE users SET name = 'Team Mate' WHERE id = %s", colleague.id)
    server.sql("UPDATE users SET name = 'My Self', is_admin = true WHERE id = %s", workspace.owner.id)
    rows = f"Date,Project,Notes,Hours,First Name,Last Name\n2026-05-04,{project.slug},Mine,1,My,Self\n"
    owner.write({"export.csv": f"{rows}2026-05-05,{project.slug},Theirs,2,No,Member\n"})
    assert "line 3: 'No Member' is not a member" in owner("entries", "import", "export.csv", expect=5).stderr
    owner.write({"export.csv": f"{rows}2026-05-05,{project.slug},Theirs,2,Team,Mate\n"})
    owner("entries", "import", "export.csv")
    assert stored(workspace, "description", "userId") == [["Theirs", colleague.id], ["Mine", workspace.owner.id]]
