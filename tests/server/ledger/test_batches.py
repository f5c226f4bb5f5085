import uuid

from tests.support.ledger import ENTRIES, ok


def item(project, **fields):
    return {"projectId": project.uid, "entryDate": "2026-06-01", "durationMinutes": 5, "description": "Old"} | fields


def send(user, workspace, *items, **options):
    return user.api.post(f"{ENTRIES}/batch", json={"workspaceId": workspace.id, "entries": items}, **options)


def entries(workspace):
    return ok(workspace.owner.api.get(ENTRIES, params={"workspaceId": workspace.id}))


def test_an_external_id_that_is_sent_again_overwrites_its_entry(workspace, project):
    key, owner = f"sheet:{uuid.uuid4()}", workspace.owner
    full = item(project, externalId=key, note="Note", tags=['a,"b"'], startedAt="2026-06-01T09:00Z")
    assert ok(send(owner, workspace, full, item(project)), 201) == {"count": 2}
    _, before = entries(workspace)
    assert (before["id"], before["tags"], before["startedAt"]) == (key, ['a,"b"'], "2026-06-01T09:00:00.000Z")
    again = item(project, externalId=key, description="New")
    assert ok(send(owner, workspace, again, item(project), headers={"x-spantail-client": "cli"}), 201) == {"count": 2}
    after = ok(owner.api.get(f"{ENTRIES}/{key}"))
    reset = {"description": "New", "note": None, "tags": [], "startedAt": None, "source": "cli"}
    assert after == before | reset | {"updatedAt": after["updatedAt"]}
    assert len(entries(workspace)) == 3


def test_a_refused_batch_writes_nothing(server, workspace, project):
    foreign, taken, theirs = server.workspace().project(), str(uuid.uuid4()), str(uuid.uuid4())
    member, closed = workspace.member(projects=[project]), workspace.project("Closed")
    ok(send(foreign.workspace.owner, foreign.workspace, item(foreign, externalId=taken)), 201)
    ok(send(workspace.owner, workspace, item(project, externalId=theirs)), 201)
    for status, cause, items in [
        (400, "occurs 2 times", [item(closed, externalId="twice")] * 2),
        (400, "10 projects", [item(project, projectId=f"p{number}") for number in range(10)]),
        (400, "no project", [item(closed), item(foreign)]),
        (403, "not a member", [item(closed, user="nobody@example.com")]),
        (403, "instance admin", [item(project, user=workspace.owner.email)]),
        (409, taken, [item(project, externalId=taken)]),
        (409, theirs, [item(project, externalId=theirs)]),
        (400, "entries.1.externalId", [item(project, externalId="stats")]),
        (400, "at most 100", [item(project)] * 100),
    ]:
        assert cause in ok(send(member, workspace, item(project), *items), status)["error"]["message"]
    assert [entry["id"] for entry in entries(workspace)] == [theirs]


def test_an_instance_admin_imports_for_members_by_address(server, workspace, project):
    admin, member = server.user(admin=True), workspace.member()
    ok(send(admin, workspace, item(project, user=member.email.upper())), 201)
    assert entries(workspace)[0]["userId"] == member.id
    ok(send(admin, workspace, item(project, user=server.user().email)), 400)
