"""What daemons and the server tell each other beside claims."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Len

from thespider.schemas.enums import Profile
from thespider.schemas.plans import OwnPass
from thespider.schemas.reports import Id, Name


@dataclass(slots=True, kw_only=True)
class Presence:
    """What a daemon can work on just now. It says so about once a minute."""

    project_ids: Annotated[list[Id], Len(0, 10_000)]
    runners: Annotated[dict[Name, Name], Len(0, 100)]  # model code -> a hash of its runner's settings and version


@dataclass(slots=True, kw_only=True)
class ServedModel:
    """A model that a daemon has offered for a project."""

    model_code: str
    seen_at: str
    present: bool  # within the last few minutes


@dataclass(slots=True, kw_only=True)
class CampaignBrief:
    """What a worker needs to make a campaign's snapshots and prompts again. It names no URL and no command."""

    profile: Profile
    depth: Literal["quick", "deep"]
    commit: str | None
    base_commit: str | None
    root: str
    subfolder: str | None
    exclude: list[str]
    notes: str | None
    passes: list[OwnPass]
    redact: bool
    base_tip: str | None = None  # the commit that has the team's rules, if it is not `base_commit`
