"""Making templates and reports through the API."""

from tests.support.ledger import ok

JUNE = {"from": "2026-06-01", "to": "2026-06-30"}
REPORTS, TEMPLATES = "/api/v1/reports", "/api/v1/report-templates"


def new_template(author, body, **fields):
    return ok(author.api.post(TEMPLATES, json={"name": "Custom", "body": body} | fields), 201)["id"]


def draft(workspace, template="daily", *, name="June", note=None, **filters):
    fields = {"name": name, "templateId": template, "filters": {"workspaceIds": [workspace.id], "dateRange": JUNE}}
    return fields | {"filters": fields["filters"] | filters} | ({} if note is None else {"note": note})


def new_report(user, workspace, *arguments, **options):
    return ok(user.api.post(REPORTS, json=draft(workspace, *arguments, **options)), 201)


def preview(user, workspace, *arguments, language="en", **options):
    body = draft(workspace, *arguments, **options)
    return user.api.post(f"{REPORTS}/preview", json=body, headers={"Accept-Language": language})


def output(reply):
    """A preview's content, after its front matter."""
    return ok(reply)["content"].split("\n---\n", 1)[1]


def send(sender, report, *recipients, **fields):
    body = {"recipientUserIds": [user.id for user in recipients]} | fields
    return sender.api.post(f"{REPORTS}/{report['id']}/send", json=body)


def mail(user, folder="inbox", **query):
    return ok(user.api.get("/api/v1/inbox", params={"folder": folder} | query))
