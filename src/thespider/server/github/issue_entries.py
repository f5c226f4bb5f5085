"""The work entry for time spent on an issue."""

from contextlib import suppress
from datetime import date

import msgspec
from pydantic import TypeAdapter, ValidationError

from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request
from thespider.server.github.agent_sessions import AgentSession
from thespider.server.github.command_parser import parse_arguments
from thespider.server.github.payloads import Issue
from thespider.server.github.queries import MappingRow, link_entry
from thespider.server.github.urls import web_url
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.work.schemas import NewEntry, Tag
from thespider.server.ledger.work.service import log_work
from thespider.server.validation import utf16_length

_TAG = TypeAdapter(Tag)
_MAX_TAGS = 20
_MAX_TITLE = 900
_MAX_SESSION_DESCRIPTION = 200
_MAX_NOTE = 10_000


class IssueWork(msgspec.Struct, frozen=True):
    caller: Caller
    mapping: MappingRow
    number: int
    minutes: int
    day: date

    @property
    def url(self) -> str:
        return f"{web_url()}/{self.mapping.repository}/issues/{self.number}"


async def validate_work(
    db: Db, caller: Caller, mapping: MappingRow, number: int, arguments: str, today: date
) -> IssueWork:
    """Check the caller's rights and parse the arguments, so that every error comes before GitHub is called."""
    caller.require_role(mapping.workspace_id, "member", live=True)
    await require_projects(db, caller, mapping.workspace_id, {mapping.project_uid})
    try:
        minutes, day = parse_arguments(arguments, today)
    except ValueError as error:
        raise bad_request(f"args: {error}") from error
    return IssueWork(caller, mapping, number, minutes, day)


def _tags(issue: Issue) -> list[str]:
    tags = []
    for label in issue.labels:
        with suppress(ValidationError):
            tags.append(_TAG.validate_python(label if isinstance(label, str) else label.name))
    return tags[:_MAX_TAGS]


def _note(url: str, sessions: list[AgentSession]) -> str:
    """Return the issue's URL, followed by as many of the sessions' descriptions as fit."""
    descriptions = [" ".join((session.description or "").split())[:_MAX_SESSION_DESCRIPTION] for session in sessions]
    note = url
    longer_note = f"{url}\n\nAgent sessions:"
    for description in dict.fromkeys(filter(None, descriptions)):
        longer_note += f"\n- {description}"
        if utf16_length(longer_note) > _MAX_NOTE:
            break
        note = longer_note
    return note


def _description(work: IssueWork, issue: Issue | None, source: Source) -> str:
    if issue and issue.title:
        return f"{issue.title[:_MAX_TITLE]} (#{work.number})"
    if source == "github":
        return f"{work.mapping.repository}#{work.number}"
    return f"#{work.number}"


async def log_on_issue(
    db: Db,
    work: IssueWork,
    issue: Issue | None,
    sessions: list[AgentSession],
    source: Source,
    *,
    allow_double: bool = True,
) -> Entry:
    mapping = work.mapping
    fields = {
        "workspaceId": mapping.workspace_id,
        "projectId": mapping.project_uid,
        "entryDate": work.day.isoformat(),
        "durationMinutes": work.minutes,
        "description": _description(work, issue, source),
        "note": _note(work.url, sessions),
        "tags": _tags(issue) if issue else [],
        "agentEntryIds": [session.id for session in sessions],
    }
    entry = await log_work(db, work.caller, NewEntry.model_validate(fields), source, allow_double=allow_double)
    await link_entry(db, entry["id"], mapping, work.number)
    return entry
