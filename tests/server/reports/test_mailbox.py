from tests.support.ledger import log, ok
from tests.support.reporting import REPORTS, draft, mail, new_report, send

INBOX = "/api/v1/inbox"


def flag(user, target, scope="received", **flags):
    return user.api.patch(f"{INBOX}/flags", json={"scope": scope, "targetId": target} | flags)


def test_only_those_with_access_to_every_project_of_a_report_can_get_it(server, workspace, project):
    owner, second = workspace.owner, workspace.project("Second")
    inside, partly = workspace.member(projects=[project, second]), workspace.member(projects=[project])
    admin = workspace.member("admin")
    for each in (project, second):
        log(owner, each, entryDate="2026-06-01")
    report = new_report(owner, workspace)
    path = f"{REPORTS}/{report['id']}/recipients"
    assert [user["id"] for user in ok(owner.api.get(path))] == [admin.id, inside.id]
    for recipients in ([], [inside, partly], [owner], [server.user(admin=True)]):
        ok(send(owner, report, *recipients), 400)
    assert [admin.api.get(path).status_code, send(admin, report, inside).status_code] == [404, 404]
    assert mail(inside) == []
    server.sql("DELETE FROM projects WHERE id = %s", second.id)
    assert ok(owner.api.get(path)) == [{"id": admin.id, "name": "Admin", "email": admin.email, "imageUrl": None}]


def test_a_send_is_one_item_for_each_recipient_and_one_for_the_sender(server, workspace):
    sender, member, admin = workspace.member(), workspace.member(), workspace.member("admin")
    report = new_report(sender, workspace)
    assert ok(send(sender, report, member, admin, member, sendToSelf=True, message=" Hi\n"), 201) == {"delivered": 2}
    ok(sender.api.patch(f"{REPORTS}/{report['id']}", json=draft(workspace, name="Renamed")))
    server.sql("UPDATE users SET name = 'Changed' WHERE id = %s", sender.id)
    [received], [sent], [copy] = mail(member), mail(sender, "sent"), mail(sender)
    expected = {"reportName": "June", "dateTo": "2026-06-30", "senderName": "Member", "message": " Hi\n"}
    assert received.items() >= (expected | {"scope": "received", "recipientNames": [], "recipientCount": 0}).items()
    assert (
        sent.items() >= (expected | {"recipientNames": ["Admin", "Member"], "recipientImageUrls": [None, None]}).items()
    )
    assert sent["id"] == min(received["id"], mail(admin)[0]["id"])
    assert copy["batchId"] == sent["batchId"] == received["batchId"]
    assert ok(member.api.get(f"{INBOX}/{received['id']}")) == received | {
        "renderedMarkdown": report["renderedMarkdown"]
    }
    opened = ok(sender.api.get(f"{INBOX}/{received['id']}"))
    assert (opened["scope"], [user["id"] for user in opened["recipients"]]) == ("sent", [admin.id, member.id])
    assert member.api.get(f"{INBOX}/{copy['id']}").status_code == 404
    assert member.api.get(f"{REPORTS}/{report['id']}").status_code == 404


def test_a_send_to_oneself_alone_is_not_in_sent(workspace):
    owner = workspace.owner
    assert ok(send(owner, new_report(owner, workspace), sendToSelf=True, message=" "), 201) == {"delivered": 0}
    assert ([item["message"] for item in mail(owner)], mail(owner, "sent")) == ([None], [])


def test_fifty_people_can_get_a_report(server, workspace):
    added = server.sql(
        """WITH new AS (INSERT INTO users (name, email) SELECT 'Member', new_uid() || '@example.com'
                        FROM generate_series(1, 50) RETURNING id)
           INSERT INTO members SELECT %s, id, 'member' FROM new RETURNING user_id""",
        workspace.id,
    )
    report = new_report(workspace.owner, workspace)
    assert (
        ok(send(workspace.owner, report, recipientUserIds=[each["user_id"] for each in added]), 201)["delivered"] == 50
    )


def test_reading_is_the_recipients_and_only_the_sender_learns_of_it(server, workspace):
    sender, member, admin = workspace.member(), workspace.member(), workspace.owner
    report = new_report(sender, workspace)
    ok(send(sender, report, member, sendToSelf=True), 201)
    path = f"{INBOX}/{mail(member)[0]['id']}"
    assert [user.api.post(f"{path}/read").status_code for user in (sender, admin, member)] == [404, 404, 204]
    ok(flag(member, mail(member)[0]["id"], starred=True), 204)
    [read] = mail(member)
    ok(member.api.post(f"{path}/read"), 204)
    assert mail(member)[0]["readAt"] == read["readAt"] is not None
    sends = [ok(user.api.get(f"{REPORTS}/{report['id']}/sends"))[0] for user in (sender, admin)]
    assert [(each["id"], each["recipientCount"], each["readCount"]) for each in sends] == [
        (read["batchId"], 1, 1),
        (read["batchId"], 1, 0),
    ]
    assert sends[0].items() >= {"recipientNames": ["Member"], "message": None, "createdAt": read["createdAt"]}.items()
    neutral = read | {"readAt": None, "starred": False}
    assert ok(admin.api.get(path)).items() >= neutral.items()
    assert neutral in mail(admin, workspaceId=workspace.id)
    ok(admin.api.get(INBOX, params={"workspaceId": workspace.id, "folder": "sent"}), 400)
    ok(member.api.get(INBOX, params={"workspaceId": workspace.id}), 403)
    assert mail(server.user(admin=True), ownerUserId=member.id) == [read]
    ok(member.api.post(f"{path}/unread"), 204)
    assert ok(member.api.get(f"{INBOX}/unread-count")) == {"count": 1}


def test_flags_sort_items_into_folders_for_one_user(workspace):
    owner, member = workspace.owner, workspace.member()
    report = new_report(owner, workspace)
    for _ in range(3):
        ok(send(owner, report, member), 201)
    plain, archived, trashed = mail(member)
    assert mail(member, limit=1, offset=1) == [archived]
    ok(flag(member, archived["id"], archived=True, starred=True), 204)
    ok(flag(member, trashed["id"], trashed=True, starred=True), 204)
    ok(flag(owner, plain["batchId"], "sent", archived=True), 204)
    folders = [[item["id"] for item in mail(member, name)] for name in ("inbox", "starred", "archive", "trash")]
    assert folders == [[plain["id"]], [archived["id"]], [archived["id"]], [trashed["id"]]]
    counts = {"inbox": 1, "unread": 1, "starred": 1, "sent": 0, "archive": 1, "trash": 1}
    assert ok(member.api.get(f"{INBOX}/counts")) == counts
    assert ok(owner.api.get(f"{INBOX}/counts")) == dict.fromkeys(counts, 0) | {"sent": 2, "archive": 1}
    ok(member.api.post(f"{INBOX}/read-all"), 204)
    assert [bool(mail(member, name)[0]["readAt"]) for name in ("inbox", "archive")] == [True, False]
    ok(flag(member, plain["id"]), 400)
    ok(flag(member, plain["batchId"], "sent", starred=True), 404)
    ok(flag(owner, plain["id"], starred=True), 404)
    ok(owner.api.delete(f"{REPORTS}/{report['id']}"), 204)
    assert mail(member) == []
