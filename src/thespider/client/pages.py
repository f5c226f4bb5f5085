"""The paths of the server's pages that commands link to."""

from urllib.parse import urlencode

HOME = "/"


def findings(project_id: int, *, checkout: str | None, finding_id: int | None) -> str:
    """A project's findings as a checkout of that branch has them, with one of them open."""
    path = f"/projects/{project_id}/findings"
    query = {"checkout": checkout, "finding": finding_id}
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def login_approval(code: str) -> str:
    return f"/approve?{urlencode({'code': code})}"


def shared_report(token: str) -> str:
    return f"/share/{token}"


def workspace_settings(workspace_id: str) -> str:
    return f"/workspaces/{workspace_id}/settings/general"
