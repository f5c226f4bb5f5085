"""Logging work from an issue comment, and answering it."""

import logging
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import msgspec

from thespider.schemas.durations import format_duration
from thespider.server.caller import Caller, Membership
from thespider.server.db.pool import Db, act_as
from thespider.server.errors import ApiError, forbidden
from thespider.server.github import rest
from thespider.server.github.agent_sessions import Candidates
from thespider.server.github.issue_entries import IssueWork, checked_work, log_on_issue, minutes_on_issue
from thespider.server.github.mappings import find_mapped, follow
from thespider.server.github.registration import Account, App, Id
from thespider.server.ledger.days import get_zone
from thespider.server.services import Services

log = logging.getLogger("thespider")

MENTION = "@spantail"
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_NO_ACCESS = "You have no access to the project that this repository is mapped to. Ask its admin to add you."


class Comment(msgspec.Struct):
    id: Id
    body: str
    user: Account
    author_association: str
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]


class CommentEvent(msgspec.Struct):
    action: str
    comment: Comment
    issue: rest.Issue
    repository: rest.Repository
    installation: rest.Identified

    @property
    def arguments(self) -> str | None:
        """None unless the comment asks us to log work."""
        first, *others = self.comment.body.split() or [""]
        asks = self.action == "created" and self.comment.user.type != "Bot" and first.lower() == MENTION
        return " ".join(others)[:200] if asks else None


async def _commenter(db: Db, user_id: str, workspace_id: str) -> Caller:
    """The user, with the rights of a write token for that one workspace."""
    found = await db.fetchrow(
        """SELECT u.number, u.name, u.email, u.is_admin, u.timezone, m.role, w.archived_at IS NOT NULL AS archived
           FROM users u JOIN workspaces w ON w.id = $2 LEFT JOIN members m ON (m.workspace_id, m.user_id) = (w.id, u.id)
           WHERE u.id = $1 AND NOT u.disabled AND (u.is_admin OR m.role IS NOT NULL)""",
        *(user_id, workspace_id),
    )
    if found is None:
        raise forbidden(_NO_ACCESS)
    return Caller(
        user_id=user_id,
        user_number=found["number"],
        name=found["name"],
        email=found["email"],
        is_admin=found["is_admin"],
        can_manage_templates=False,
        timezone=found["timezone"],
        token_id="",
        kind="personal",
        scopes=frozenset({"write"}),
        project_ids=None,
        workspaces={workspace_id: Membership(found["role"], found["archived"])},
    )


async def _asked_work(db: Db, event: CommentEvent, arguments: str, origin: str) -> IssueWork | str | None:
    """The work, or the reason why there is none. The reason is public, so it names no workspace or project.

    None for a disabled account, which gets no answer.
    """
    user_id = await db.fetchval("SELECT github_account_holder($1)", event.comment.user.id)
    await act_as(db, user_id)
    if await db.fetchval("SELECT disabled FROM users WHERE id = $1", user_id):
        return None
    found = await find_mapped(db, [event.repository.full_name], [event.repository.id])
    if not found:
        return f"This repository is not mapped to a project. An admin can map it at {origin}/settings/github"
    if found[0].repository_id not in (None, event.repository.id):
        advice = f"An admin can remove that mapping and map this one at {origin}/settings/github"
        return f"This repository is not mapped to a project: an earlier one of the same name is. {advice}"
    if user_id is None:
        return f"Your GitHub account is not connected. Connect it at {origin}/api/github/connect and comment again."
    await act_as(db, user_id, [found[0].workspace_id])
    mapped = await follow(db, found[0], event.repository)
    try:
        caller = await _commenter(db, user_id, mapped.workspace_id)
        today = event.comment.created_at.astimezone(get_zone(caller)).date()
        return await checked_work(db, caller, mapped, event.issue.number, arguments, today)
    except ApiError as refusal:
        if refusal.status == 400:  # it quotes the comment
            return f"`{refusal.message.removeprefix('args: ').replace('`', '')}`"
        return f"{refusal.message}." if refusal.status == 409 else _NO_ACCESS


async def log_comment(services: Services, app: App, event: CommentEvent, arguments: str, origin: str) -> None:
    comment, number, repository = event.comment, event.issue.number, event.repository.full_name
    wants_feedback = comment.author_association in _INSIDERS
    async with services.database.transaction() as db:
        work = await _asked_work(db, event, arguments, origin)
        if isinstance(work, IssueWork):
            candidates = await Candidates.load(db, work.caller.user_id, work.mapped, number, None)
        elif work is None or not wants_feedback:
            return
    async with rest.connect() as github:
        with suppress(rest.GitHubError):  # the work is logged all the same
            await github.act_as_installation(app, event.installation.id)
        if isinstance(work, IssueWork):
            await candidates.ask_about_branches(github)
            async with services.database.transaction(work.caller.user_id, work.caller.workspaces) as db:
                claim = "INSERT INTO github_comments VALUES ($1) ON CONFLICT DO NOTHING RETURNING id"
                if not await db.fetchval(claim, comment.id):
                    return
                await log_on_issue(db, work, event.issue, candidates.linked, "github")
                hours = round(await minutes_on_issue(db, work) / 60, 2)
            reply = f"Logged {format_duration(work.minutes)} on {work.day}. This issue now totals {hours:g}h."
        else:
            reply = f"Nothing was logged. {work}"
        try:
            if wants_feedback:
                await github.comment(repository, number, reply)
                if isinstance(work, IssueWork):
                    await github.approve_of(repository, comment.id)
        except rest.GitHubError as error:
            log.warning("cannot answer comment %d on %s#%d: %s", comment.id, repository, number, error)
