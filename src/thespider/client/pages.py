"""The paths of the server's pages that commands link to."""

from urllib.parse import urlencode

HOME = "/"


def findings(project_id: int, *, checkout: str | None, finding_id: int | None) -> str:
    """Return the page of a project's findings as a checkout of that branch has them, with one of them open."""
    path = f"/projects/{project_id}/findings"
    parameters = {"checkout": checkout, "finding": finding_id}
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def login_approval(code: str) -> str:
    return f"/approve?{urlencode({'code': code})}"


def shared_report(token: str) -> str:
    return f"/share/{token}"


def workspace_settings(workspace_id: str) -> str:
    return f"/workspaces/{workspace_id}/settings/general"
