"""Work entries as `/api/v1` answers them."""

from typing import Literal

from typing_extensions import TypedDict

from thespider.schemas.ledger import Day

Source = Literal["web", "cli", "mcp", "api", "github"]


class Entry(TypedDict):
    id: str
    workspaceId: str
    projectId: str | None
    userId: str
    entryDate: Day
    durationMinutes: int
    startedAt: str | None
    endedAt: str | None
    description: str
    note: str | None
    tags: list[str]
    source: Source
    findingId: int | None
    createdAt: str
    updatedAt: str


class Counted(TypedDict):
    count: int


class _Share(Counted):
    minutes: int


class DayShare(_Share):
    date: Day


class ProjectShare(_Share):
    projectId: str | None


class UserShare(_Share):
    userId: str


class WorkStats(TypedDict):
    totalMinutes: int
    entryCount: int
    byDate: list[DayShare]
    byProject: list[ProjectShare]
    byUser: list[UserShare]


class ResolvedIssue(TypedDict):
    number: int
    title: str | None
    url: str


class Resolved(TypedDict):
    repo: str
    workspaceId: str
    projectId: str
    projectName: str
    issue: ResolvedIssue
    tags: list[str]
    linkedAgentEntryIds: list[str]
    degraded: bool


class LoggedOnIssue(TypedDict):
    entry: Entry
    resolved: Resolved
