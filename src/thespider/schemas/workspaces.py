"""Workspaces, their members and their projects as `/api/v1` answers them."""

from typing import Any, Literal

from typing_extensions import TypedDict

Role = Literal["member", "admin", "owner"]
AccentColor = Literal["neutral", "red", "orange", "amber", "green", "teal", "blue", "violet", "pink"]
Symbol = Literal["circle", "square", "triangle", "diamond", "star", "heart", "spade", "club", "ring"]
ProjectStatus = Literal["active", "archived"]


class Workspace(TypedDict):
    id: str
    slug: str
    name: str
    accentColor: AccentColor
    logoUrl: str | None
    settings: dict[str, Any]
    createdAt: str
    archivedAt: str | None


class OwnWorkspace(Workspace):
    role: Role | None


class _Person(TypedDict):
    userId: str
    name: str
    email: str
    imageUrl: str | None
    createdAt: str


class Member(_Person):
    workspaceId: str
    role: Role


class ProjectMember(_Person):
    projectId: str


class Author(TypedDict):
    userId: str
    name: str
    email: str
    isMember: bool


class LedgerProject(TypedDict):
    id: str
    workspaceId: str
    slug: str
    name: str
    description: str | None
    hue: int
    symbol: Symbol
    status: ProjectStatus
    createdAt: str
    archivedAt: str | None
