from datetime import datetime, timedelta

import pytest

from tests.support.ledger import ok
from tests.support.reporting import REPORTS, draft, mail, new_report, new_template, send


def share(user, report, **terms):
    return ok(user.api.post(f"{REPORTS}/{report['id']}/shares", json=terms or None), 201)


def shares(user, report):
    return ok(user.api.get(f"{REPORTS}/{report['id']}/shares"))


@pytest.fixture
def report(workspace):
    return new_report(workspace.owner, workspace, name="June <i>")


def test_a_link_shows_its_version_and_counts_views(server, workspace, report):
    owner = workspace.owner
    link = share(owner, report, expiresInDays=1)
    ok(owner.api.patch(f"{REPORTS}/{report['id']}", json=draft(workspace, name="Renamed")))
    assert server.anonymous.head(f"/share/{link['token']}").status_code == 200
    page = server.anonymous.get(f"/share/{link['token']}")
    assert "<title>June &lt;i&gt;</title>" in page.text
    assert "<h1>June &lt;i&gt;</h1>" in page.text
    assert "templateId" not in page.text
    newer = share(owner, report)
    assert [(each["id"], each["viewCount"]) for each in shares(owner, report)] == [(newer["id"], 0), (link["id"], 1)]
    assert (len(link["token"]), link["reportContentId"], link["hasPasscode"]) == (22, report["reportContentId"], False)
    assert datetime.fromisoformat(link["expiresAt"]) - datetime.fromisoformat(link["createdAt"]) == timedelta(days=1)
    assert [bool(each["lastViewedAt"]) for each in shares(owner, report)] == [False, True]


def test_every_dead_link_gets_the_same_page_and_every_page_the_same_headers(server, workspace, report):
    alive, expired, revoked = (share(workspace.owner, report) for _ in range(3))
    server.sql("UPDATE report_shares SET expires_at = now() WHERE id = %s", expired["id"])
    revoke = f"/api/v1/report-shares/{revoked['id']}/revoke"
    ok(workspace.member().api.post(revoke), 404)
    assert ok(workspace.owner.api.post(revoke)) == ok(workspace.owner.api.post(revoke)) != revoked
    dead = [server.anonymous.get(f"/share/{token}") for token in (expired["token"], revoked["token"], "a/b", "x" * 22)]
    assert len({(page.status_code, page.text) for page in dead}) == 1
    assert dead[0].status_code == 404
    assert "このリンクは無効です" in server.anonymous.get("/share/x", headers={"Accept-Language": "ja"}).text
    for page in (dead[0], server.anonymous.get(f"/share/{alive['token']}")):
        wanted = {"cache-control": "no-store", "x-robots-tag": "noindex", "referrer-policy": "no-referrer"}
        assert dict(page.headers).items() >= (wanted | {"x-content-type-options": "nosniff"}).items()
        assert page.headers["content-security-policy"].startswith("default-src 'none';")


@pytest.mark.slow
def test_a_passcode_guards_a_link_and_only_wrong_ones_are_throttled(server, workspace, report):
    link = share(workspace.owner, report, passcode="café")
    url, visitor = f"/share/{link['token']}", server.anonymous
    assert "café" not in str(server.sql("SELECT * FROM report_shares WHERE id = %s", link["id"]))
    form = visitor.get(url)
    assert (form.status_code, 'name="passcode"' in form.text, "June" in form.text) == (200, True, False)
    assert [visitor.post(url, data={"passcode": "wrong"}).status_code for _ in range(9)] == [401] * 9
    for _ in range(2):
        assert "<h1>June" in visitor.post(url, data={"passcode": "café"}, headers={"Origin": "null"}).text
    assert visitor.post(url).status_code == 401
    refused = visitor.post(url, data={"passcode": "café"})
    assert (refused.status_code, "retry-after" in refused.headers, "June" in refused.text) == (429, True, False)
    assert shares(workspace.owner, report)[0].items() >= {"viewCount": 2, "hasPasscode": True}.items()


def test_a_page_is_github_markdown_without_html_scripts_or_secrets(server, author, workspace):
    document = "https://docs.example.com/d/1aB3dE5fG7hI9jK2lM4nO6pQ8rS0tUvWxYz/edit"
    body = f"""| a |\n| -: |\n| ~~b~~ |\n\n- [x] done\n\n<script>alert(1)</script>\n\n<b onclick="x">bold</b> setup.py
[bad](javascript:alert(1)) {document}\n\n{{{{ report.note }}}}"""
    note = 'Set password = "s3cr3t-Value-91"\n\nIt\'s the password reset page'
    report = new_report(workspace.owner, workspace, new_template(author, body), note=note)
    html = server.anonymous.get(f"/share/{share(workspace.owner, report)['token']}").text.partition("<main>")[2]
    for part in ('<td style="text-align:right"><s>b</s>', 'type="checkbox"', "bold setup.py", f'href="{document}"'):
        assert part in html
    assert "[REDACTED]" in html
    assert "It's the password reset page" in html
    for part in ("<script", "onclick", 'href="javascript', "s3cr3t"):
        assert part not in html


def test_a_recipient_makes_links_of_their_own(server, workspace):
    sender, member, admin = workspace.member(), workspace.member(), workspace.owner
    report = new_report(sender, workspace)
    ok(send(sender, report, member), 201)
    path, own = f"/api/v1/inbox/{mail(member)[0]['id']}/shares", share(sender, report)
    theirs = ok(member.api.post(path), 201)
    assert (ok(member.api.get(path)), shares(sender, report), shares(admin, report)) == ([theirs], [own], [own])
    ok(member.api.post(path, json={"passcode": "abc"}), 400)
    for reply in (sender.api.post(path), sender.api.get(path), admin.api.post(f"{REPORTS}/{report['id']}/shares")):
        ok(reply, 404)
    ok(sender.api.delete(f"{REPORTS}/{report['id']}"), 204)
    assert server.anonymous.get(f"/share/{theirs['token']}").status_code == 404
