from tests.support.ledger import ok
from tests.support.reporting import REPORTS, draft, mail, new_report, send


def thread_of(report):
    return f"/api/v1/report-contents/{report['reportContentId']}"


def test_participants_write_once_a_version_is_sent_and_admins_only_look(workspace):
    sender, member, admin = workspace.member(), workspace.member(), workspace.owner
    report = new_report(sender, workspace)
    thread, text = thread_of(report), {"body": "Hello"}
    assert ok(sender.api.get(f"{thread}/discussion")) == {"shared": False, "reactions": [], "comments": []}
    ok(sender.api.post(f"{thread}/comments", json=text), 400)
    ok(member.api.get(f"{thread}/discussion"), 404)
    ok(send(sender, report, member), 201)
    comment = ok(member.api.post(f"{thread}/comments", json=text), 201)
    assert (comment["editable"], comment["createdAt"]) == (True, comment["updatedAt"])
    assert ok(admin.api.get(f"{thread}/discussion"))["comments"] == [comment | {"editable": False}]
    ok(admin.api.post(f"{thread}/comments", json={}), 404)
    ok(admin.api.put(f"{thread}/reactions", json={"emoji": "+1"}), 404)
    newer = thread_of(ok(sender.api.patch(f"{REPORTS}/{report['id']}", json=draft(workspace))))
    ok(member.api.get(f"{newer}/discussion"), 404)


def test_only_its_writer_changes_a_comment_and_it_outlives_them(server, workspace):
    owner, member = workspace.owner, workspace.member()
    report = new_report(owner, workspace)
    ok(send(owner, report, member), 201)
    comments = f"{thread_of(report)}/comments"
    kept, dropped = (f"{comments}/{ok(member.api.post(comments, json={'body': body}), 201)['id']}" for body in "ab")
    assert [owner.api.patch(kept, json={"body": "x"}).status_code, owner.api.delete(kept).status_code] == [404, 404]
    edited = ok(member.api.patch(kept, json={"body": "Edited"}))
    assert edited["updatedAt"] > edited["createdAt"]
    ok(owner.api.put(f"{dropped}/reactions", json={"emoji": "eyes"}))
    ok(member.api.delete(dropped), 204)
    ok(server.user(admin=True).api.delete(f"/api/v1/users/{member.id}"), 204)
    assert ok(owner.api.get(f"{thread_of(report)}/discussion")) == {
        "shared": True,
        "reactions": [],
        "comments": [edited | {"authorUserId": None, "authorName": "Deleted user", "editable": False}],
    }


def test_reactions_toggle_and_keep_the_order_of_the_emoji(server, workspace):
    sender, admin = workspace.member(), workspace.member("admin")
    report = new_report(sender, workspace)
    thread = thread_of(report)
    ok(send(sender, report, admin), 201)

    def toggle(user, emoji, target=thread):
        return user.api.put(f"{target}/reactions", json={"emoji": emoji})

    ok(toggle(admin, "rocket"))
    ok(toggle(sender, "rocket"))
    thumbs = {"emoji": "+1", "count": 1, "reactedByMe": True, "userNames": ["Member"]}
    rockets = {"emoji": "rocket", "count": 2, "reactedByMe": True, "userNames": ["Admin", "Member"]}
    assert ok(toggle(sender, "+1")) == [thumbs, rockets]
    assert ok(toggle(sender, "rocket")) == [
        thumbs,
        rockets | {"count": 1, "reactedByMe": False, "userNames": ["Admin"]},
    ]
    comment = ok(admin.api.post(f"{thread}/comments", json={"body": "Hi"}), 201)
    assert ok(toggle(sender, "+1", f"{thread}/comments/{comment['id']}")) == [thumbs]
    assert ok(sender.api.get(f"{thread}/discussion"))["comments"][0]["reactions"] == [thumbs]
    ok(toggle(sender, "wave", f"{thread}/comments/none"), 404)
    ok(toggle(sender, "wave"), 400)


def unread(user):
    return ok(user.api.get("/api/v1/inbox/unread-count"))["count"]


def test_a_comment_makes_the_report_unread_for_everyone_else(workspace):
    owner, ann, bob = workspace.owner, workspace.member(), workspace.member()
    report = new_report(owner, workspace)
    comments = f"{thread_of(report)}/comments"
    ok(send(owner, report, ann, bob), 201)
    ok(send(owner, new_report(owner, workspace, name="Later"), bob), 201)
    for user in (ann, bob):
        ok(user.api.post("/api/v1/inbox/read-all"), 204)
    archiving = {"scope": "received", "targetId": mail(bob)[1]["id"], "archived": True}
    ok(bob.api.patch("/api/v1/inbox/flags", json=archiving), 204)

    for _ in range(2):
        ok(ann.api.post(comments, json={"body": "Why so long?"}), 201)
    assert [unread(user) for user in (owner, ann, bob)] == [1, 0, 1]
    assert [(item["reportName"], item["readAt"] is None) for item in mail(bob)] == [("June", True), ("Later", False)]
    [batch] = ok(owner.api.get(f"{REPORTS}/{report['id']}/sends"))
    assert (batch["readCount"], batch["recipientCount"]) == (2, 2)

    ok(owner.api.post(f"/api/v1/inbox/{mail(owner)[0]['id']}/read"), 204)
    ok(bob.api.post("/api/v1/inbox/read-all"), 204)
    assert [unread(user) for user in (owner, ann, bob)] == [0, 0, 0]
    ok(owner.api.post(comments, json={"body": "The migration"}), 201)
    assert [unread(user) for user in (owner, ann, bob)] == [0, 1, 1]


def test_moving_a_report_shows_the_new_workspaces_admins_no_version_about_the_old_one(server, workspace):
    author, other = workspace.owner, server.workspace()
    server.sql("INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, 'member')", other.id, author.id)
    report, recipient = new_report(author, workspace), workspace.member()
    path = f"{REPORTS}/{report['id']}"
    ok(send(author, report, recipient), 201)
    ok(recipient.api.post(f"{thread_of(report)}/comments", json={"body": "Between us"}), 201)
    ok(author.api.patch(path, json=draft(other)))
    admin = other.owner
    assert ok(admin.api.get(f"{path}/sends")) == mail(admin, workspaceId=other.id) == []
    ok(admin.api.get(f"/api/v1/inbox/{mail(recipient)[0]['id']}"), 404)
    ok(admin.api.get(f"{thread_of(report)}/discussion"), 404)
    assert "Between us" not in admin.browser.get(f"/reports/{report['id']}").raise_for_status().text
    assert "Between us" in author.browser.get(f"/reports/{report['id']}").text
