"""Request bodies about workspaces and their members."""

from typing import Annotated, Literal

from pydantic import Field

from thespider.schemas.workspaces import AccentColor
from thespider.server.validation import OMITTED, Body, Bool, Email, Number, Slug, Title


class NewWorkspace(Body):
    slug: Slug
    name: Title


class WorkspaceChanges(Body):
    slug: Slug = OMITTED
    name: Title = OMITTED
    accent_color: AccentColor = OMITTED
    archived: Bool = OMITTED


class NewBudget(Body):
    monthly_budget_usd: Annotated[Number, Field(ge=0, le=10**9)] | None


class NewMember(Body):
    email: Email
    role: Literal["member", "admin"] = "member"


class NewRole(Body):
    role: Literal["member", "admin"]


class NewOwner(Body):
    user_id: str
