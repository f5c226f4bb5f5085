"""The work entry for time spent on an issue."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from pydantic import TypeAdapter, ValidationError

from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request
from thespider.server.github.agent_sessions import AgentSession
from thespider.server.github.command_parser import parse_arguments
from thespider.server.github.mappings import Mapped
from thespider.server.github.rest import Issue
from thespider.server.github.urls import web_url
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.work.schemas import NewEntry, Tag
from thespider.server.ledger.work.service import log_work
from thespider.server.validation import utf16_length

_TAG = TypeAdapter(Tag)


@dataclass(frozen=True)
class IssueWork:
    caller: Caller
    mapped: Mapped
    number: int
    minutes: int
    day: date

    @property
    def url(self) -> str:
        return f"{web_url()}/{self.mapped.repository}/issues/{self.number}"


async def checked_work(db: Db, caller: Caller, mapped: Mapped, number: int, arguments: str, today: date) -> IssueWork:
    """Every refusal comes before GitHub is asked anything."""
    caller.require_role(mapped.workspace_id, "member", live=True)
    await require_projects(db, caller, mapped.workspace_id, {mapped.project_uid})
    try:
        return IssueWork(caller, mapped, number, *parse_arguments(arguments, today))
    except ValueError as error:
        raise bad_request(f"args: {error}") from error


def _tags(issue: Issue) -> list[str]:
    tags = []
    for label in issue.labels:
        with suppress(ValidationError):
            tags.append(_TAG.validate_python(label if isinstance(label, str) else label.name))
    return tags[:20]


def _note(url: str, sessions: list[AgentSession]) -> str:
    descriptions = dict.fromkeys(" ".join((each.description or "").split())[:200] for each in sessions)
    note, longer = url, f"{url}\n\nAgent sessions:"
    for description in filter(None, descriptions):
        longer += f"\n- {description}"
        if utf16_length(longer) > 10_000:
            break
        note = longer
    return note


async def log_on_issue(
    db: Db,
    work: IssueWork,
    issue: Issue | None,
    sessions: list[AgentSession],
    source: Source,
    *,
    allow_double: bool = True,
) -> Entry:
    mapped = work.mapped
    untitled = f"{mapped.repository if source == 'github' else ''}#{work.number}"
    fields = {
        "workspaceId": mapped.workspace_id,
        "projectId": mapped.project_uid,
        "entryDate": work.day.isoformat(),
        "durationMinutes": work.minutes,
        "description": f"{issue.title[:900]} (#{work.number})" if issue and issue.title else untitled,
        "note": _note(work.url, sessions),
        "tags": _tags(issue) if issue else [],
        "agentEntryIds": [session.id for session in sessions],
    }
    entry = await log_work(db, work.caller, NewEntry.model_validate(fields), source, allow_double=allow_double)
    await db.execute(
        "INSERT INTO github_entries VALUES ($1, $2, $3, $4, $5)",
        *(entry["id"], mapped.workspace_id, mapped.repository, work.number, mapped.repository_id),
    )
    return entry


async def minutes_on_issue(db: Db, work: IssueWork) -> int:
    query = """SELECT sum(duration_minutes) FROM github_entries JOIN work_entries e ON e.id = work_entry_id
               WHERE repository = $1 AND issue_number = $2 AND (repository_id IS NULL OR repository_id = $3)"""
    return int(await db.fetchval(query, work.mapped.repository, work.number, work.mapped.repository_id))
