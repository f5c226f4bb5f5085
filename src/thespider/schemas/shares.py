"""Public links to reports as `/api/v1` answers them."""

from typing_extensions import TypedDict


class _ShareState(TypedDict):
    id: str
    reportContentId: str
    hasPasscode: bool
    expiresAt: str | None
    revokedAt: str | None
    viewCount: int
    lastViewedAt: str | None
    createdAt: str


class Share(_ShareState):
    token: str


class WorkspaceShare(_ShareState):
    """The token and the report's name are null if it also covers a workspace that the caller does not administer."""

    token: str | None
    reportName: str | None
    userId: str
    userName: str
    userEmail: str
