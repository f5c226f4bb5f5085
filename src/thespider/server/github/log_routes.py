"""Logging work on an issue of the repository that the caller has checked out."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field

from thespider.schemas.entries import LoggedOnIssue
from thespider.server.errors import ApiError, bad_request
from thespider.server.github import rest
from thespider.server.github.agent_sessions import Candidates
from thespider.server.github.issue_entries import checked_work, log_on_issue
from thespider.server.github.mappings import Mapped, find_mapped
from thespider.server.github.registration import usable_app
from thespider.server.github.urls import host, repository_of
from thespider.server.http.access import LEDGER_THROTTLE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.days import get_zone, today
from thespider.server.ledger.schemas import SessionId
from thespider.server.ledger.work.routes import detect_source
from thespider.server.project_access import project_by_uid
from thespider.server.validation import OMITTED, Body, Int, length

router = Router("/api/v1/github")


class WorkOnIssue(Body):
    remotes: Annotated[list[Annotated[str, length(1, 500)]], Field(min_length=1, max_length=10)]
    issue_number: Annotated[Int, Field(ge=1, le=10_000_000)]
    args: Annotated[str, length(0, 200)]
    session_id: SessionId = OMITTED


async def _mapped(request: Request, remotes: list[str]) -> Mapped:
    names = list(dict.fromkeys(filter(None, map(repository_of, remotes))))
    if not names:
        raise bad_request(f"remotes: none is a repository on {host()}; add one with `git remote add`")
    found = await find_mapped(request.db, names)
    if not found or found[0].workspace_id not in request.caller.workspaces:
        advice = f"An admin can map it, or add you, in the workspace's settings: {request.origin}/settings/github"
        raise ApiError(404, "not_found", f"{' or '.join(names)} is not mapped in a workspace of yours. {advice}")
    return found[0]


@router.post("/log-work", Access("write", throttle=LEDGER_THROTTLE), 201)
async def log_work_on_issue(request: Request, body: WorkOnIssue, allow_double: AllowDouble = True) -> LoggedOnIssue:
    """`args` is a duration and at most one date word. `degraded` says that the issue could not be fetched."""
    caller, number, issue = request.caller, body.issue_number, None
    mapped = await _mapped(request, body.remotes)
    work = await checked_work(request.db, caller, mapped, number, body.args, today(get_zone(caller)))
    candidates = await Candidates.load(request.db, caller.user_id, mapped, number, body.session_id)
    if app := await usable_app(request.db, request.services.settings):
        async with request.released(), rest.connect() as github:
            with suppress(rest.GitHubError):
                await github.act_on(app, mapped.repository)
                await candidates.ask_about_branches(github)
                issue = await github.issue(mapped.repository, number)
    entry = await log_on_issue(
        request.db, work, issue, candidates.linked, detect_source(request), allow_double=allow_double
    )
    return {
        "entry": entry,
        "resolved": {
            "repo": mapped.repository,
            "workspaceId": mapped.workspace_id,
            "projectId": mapped.project_uid,
            "projectName": (await project_by_uid(request.db, mapped.project_uid))["name"],
            "issue": {"number": number, "title": issue.title if issue else None, "url": work.url},
            "tags": entry["tags"],
            "linkedAgentEntryIds": [session.id for session in candidates.linked],
            "degraded": issue is None,
        },
    }
