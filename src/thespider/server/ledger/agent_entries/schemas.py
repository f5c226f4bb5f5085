"""Requests about agent entries."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from thespider.schemas.durations import MAX_MINUTES
from thespider.server.ledger.schemas import Id, Ids, Limit, Offset, SessionId
from thespider.server.validation import OMITTED, Body, Date, Instant, Int, Number, length, utf16_length

EARLIEST = datetime(2020, 1, 1, tzinfo=UTC)
MAX_TOKENS = 10**12
MAX_KEYS = 20
MAX_FACET_VALUES = 20
MAX_FACET_LENGTH = 200

_MAX_KEY_LENGTH = 100
_MAX_USAGE_TEXT = 200
_MAX_ATTRIBUTE_TEXT = 500


def _check_plausible(instant: datetime) -> datetime:
    if not EARLIEST <= instant <= datetime.now(UTC) + timedelta(minutes=10):
        raise ValueError("must lie between 2020-01-01 and ten minutes ahead of the server's clock")
    return instant


def _check_sizes(values: dict[str, Any], longest: int) -> None:
    if len(values) > MAX_KEYS:
        raise ValueError(f"may have {MAX_KEYS} keys, not {len(values)}")
    for key, value in values.items():
        if not 1 <= utf16_length(key) <= _MAX_KEY_LENGTH:
            raise ValueError(f"keys must have 1 to {_MAX_KEY_LENGTH} characters")
        if type(value) is str and utf16_length(value) > longest:
            raise ValueError(f"{key} may have {longest} characters")


def _check_provider_usage(usage: dict[str, Any]) -> dict[str, Any]:
    """Check a provider's usage object, and drop its arrays. The limits ignore those, and what is nested twice."""
    kept = {key: value for key, value in usage.items() if type(value) is not list}
    _check_sizes(kept, _MAX_USAGE_TEXT)
    for key, value in kept.items():
        if type(value) is dict:
            scalars = {name: inner for name, inner in value.items() if type(inner) not in (list, dict)}
            _check_sizes(scalars, _MAX_USAGE_TEXT)
        elif type(value) in (int, float) and key.endswith("_tokens") and value > MAX_TOKENS:
            raise ValueError(f"{key} may be at most {MAX_TOKENS}")
    return kept


def _check_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    _check_sizes(attributes, _MAX_ATTRIBUTE_TEXT)
    for key, value in attributes.items():
        if not isinstance(value, str | int | float):
            raise ValueError(f"{key} must be a string, a number or a boolean")
    return attributes


Moment = Annotated[Instant, AfterValidator(_check_plausible)]
Tokens = Annotated[Int, Field(ge=0, le=MAX_TOKENS)]
Dollars = Annotated[Number, Field(ge=0, le=10**9)]
Model = Annotated[str, length(0, 100)]
Facet = Annotated[list[Annotated[str, length(1, MAX_FACET_LENGTH)]], Field(max_length=MAX_FACET_VALUES)]
Description = Annotated[str, length(0, 2000)]
ProjectId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class GivenUsage(Body):
    total_tokens: Tokens
    input_tokens: Tokens = OMITTED
    output_tokens: Tokens = OMITTED
    cache_creation_tokens: Tokens = OMITTED
    cache_read_tokens: Tokens = OMITTED
    model: Model = OMITTED
    cost_usd: Dollars = OMITTED


class GivenRefs(Body):
    """A session's end can set nothing else of its context."""

    model_config = ConfigDict(extra="ignore")

    refs: Facet = OMITTED


class GivenContext(Body):
    models: Facet = OMITTED
    branches: Facet = OMITTED
    repositories: Facet = OMITTED
    refs: Facet = OMITTED


class GivenEvent(Body):
    source_id: Annotated[str, length(1, 200)]
    timestamp: Moment
    usage: Annotated[dict[str, Any], AfterValidator(_check_provider_usage)]
    operation: Annotated[str, length(1, 100)] = "chat"
    model: Model = OMITTED
    cost_usd: Dollars = OMITTED
    attributes: Annotated[dict[str, Any], AfterValidator(_check_attributes)] = OMITTED


class Session(Body):
    workspace_id: Id
    session_id: SessionId


class SessionEvents(Session):
    project_id: ProjectId = OMITTED
    events: Annotated[list[GivenEvent], Field(min_length=1, max_length=5000)]


class SessionEnd(Session):
    ended_at: Moment = OMITTED
    description: Description = OMITTED
    context: GivenRefs = OMITTED


class SessionSummary(Session):
    ended_at: Moment = OMITTED
    description: Description = OMITTED
    context: GivenContext = OMITTED
    project_id: ProjectId = OMITTED
    duration_minutes: Annotated[Int, Field(ge=0, le=MAX_MINUTES)]
    usage: GivenUsage = OMITTED
    started_at: Moment = OMITTED

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.started_at and self.ended_at and self.ended_at < self.started_at:
            raise ValueError("endedAt must not be before startedAt")
        return self


class Removal(Body):
    workspace_id: Id
    ids: Annotated[Ids, Field(min_length=1)]


class AgentFilter(BaseModel):
    workspaceId: Id
    agentId: str | None = None
    projectId: str | None = None
    campaignId: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    first: Date | None = Field(None, alias="from")
    to: Date | None = None


class AgentPage(AgentFilter):
    limit: Limit = 50
    offset: Offset = 0


class AgentPeriod(AgentFilter):
    first: Date = Field(alias="from")
    to: Date
