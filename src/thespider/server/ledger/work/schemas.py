"""Requests about work entries."""

import re
from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from thespider.schemas.durations import MAX_MINUTES
from thespider.schemas.ledger import FIRST_YEAR, is_blank
from thespider.server.ledger.schemas import Id, Ids, Limit, Offset, SessionId
from thespider.server.validation import OMITTED, Body, Date, Instant, Int, length

_LINE_BREAKING = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def _check_tag(text: str) -> str:
    if _LINE_BREAKING.search(text):
        raise ValueError("must have no control character or line break")
    return text


def _check_external_id(text: str) -> str:
    if text in ("stats", "tags", "batch", ".", ".."):
        raise ValueError("is a word that the API's paths use")
    return text


def _check_description(text: str) -> str:
    if is_blank(text):
        raise ValueError("must say what was done")
    return text


def _check_full_year(day: date) -> date:
    if day.year < FIRST_YEAR:
        raise ValueError(f"must have its year in full, like 2026, not {day.year}")
    return day


Tag = Annotated[str, length(1, 50), AfterValidator(_check_tag)]
Tags = Annotated[list[Tag], Field(max_length=20)]
Minutes = Annotated[Int, Field(ge=1, le=MAX_MINUTES)]
Description = Annotated[str, length(1, 2000), AfterValidator(_check_description)]
WorkDay = Annotated[Date, AfterValidator(_check_full_year)]
WorkTime = Annotated[Instant, AfterValidator(_check_full_year)]
Note = Annotated[str, length(0, 10_000)]
ExternalId = Annotated[str, Field(pattern=r"^[A-Za-z0-9._:-]{1,200}$"), AfterValidator(_check_external_id)]


class Work(Body):
    project_id: Id
    entry_date: WorkDay = OMITTED
    duration_minutes: Minutes
    started_at: WorkTime | None = None
    ended_at: WorkTime | None = None
    description: Description
    note: Note | None = None
    tags: Tags = Field(default_factory=list)


class NewEntry(Work):
    workspace_id: Id
    agent_entry_ids: Ids = Field(default_factory=list)
    session_id: SessionId = OMITTED


class BatchItem(Work):
    entry_date: WorkDay
    external_id: ExternalId = OMITTED
    user: Annotated[str, Field(pattern=r"^[^@\s]+@[^@\s]+$", max_length=320)] = OMITTED


class Batch(Body):
    workspace_id: Id
    entries: Annotated[list[BatchItem], Field(min_length=1, max_length=100)]


class EntryChange(Body):
    project_id: Id | None = None
    entry_date: WorkDay = OMITTED
    duration_minutes: Minutes = OMITTED
    started_at: WorkTime | None = None
    ended_at: WorkTime | None = None
    description: Description = OMITTED
    note: Note | None = None
    tags: Tags = OMITTED


class WorkFilter(BaseModel):
    workspaceId: Id
    projectId: str | None = None
    userId: str | None = None
    tag: str | None = None
    findingId: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    first: Date | None = Field(None, alias="from")
    to: Date | None = None


class WorkPage(WorkFilter):
    limit: Limit = 50
    offset: Offset = 0
