"""Logging work on an issue of the repository that the caller has checked out."""

from contextlib import suppress

from thespider.schemas.entries import LoggedOnIssue
from thespider.server.github import rest
from thespider.server.github.agent_sessions import SessionMatcher
from thespider.server.github.issue_entries import log_on_issue, validate_work
from thespider.server.github.mappings import resolve_remotes
from thespider.server.github.registration import load_app
from thespider.server.github.schemas import WorkOnIssue
from thespider.server.http.access import LEDGER_THROTTLE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.days import get_zone, today
from thespider.server.ledger.work.routes import detect_source
from thespider.server.project_access import project_by_uid

router = Router("/api/v1/github")


@router.post("/log-work", Access("write", throttle=LEDGER_THROTTLE), 201)
async def log_work_on_issue(request: Request, body: WorkOnIssue, allow_double: AllowDouble = True) -> LoggedOnIssue:
    """`args` is a duration and at most one date word. `degraded` says that the issue could not be fetched."""
    caller = request.caller
    number = body.issue_number
    mapping = await resolve_remotes(request, body.remotes)
    work = await validate_work(request.db, caller, mapping, number, body.args, today(get_zone(caller)))
    sessions = await SessionMatcher.load(request.db, caller.user_id, mapping, number, body.session_id)
    issue = None
    if app := await load_app(request.db, request.services.settings):
        async with request.released(), rest.connect() as github:
            with suppress(rest.GitHubError):
                await github.authenticate_for_repository(app, mapping.repository)
                await sessions.check_pull_requests(github)
                issue = await github.get_issue(mapping.repository, number)
    entry = await log_on_issue(
        request.db, work, issue, sessions.linked, detect_source(request), allow_double=allow_double
    )
    return {
        "entry": entry,
        "resolved": {
            "repo": mapping.repository,
            "workspaceId": mapping.workspace_id,
            "projectId": mapping.project_uid,
            "projectName": (await project_by_uid(request.db, mapping.project_uid))["name"],
            "issue": {"number": number, "title": issue.title if issue else None, "url": work.url},
            "tags": entry["tags"],
            "linkedAgentEntryIds": [session.id for session in sessions.linked],
            "degraded": issue is None,
        },
    }
