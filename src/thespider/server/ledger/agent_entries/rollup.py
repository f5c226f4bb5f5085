"""Summing up a session's events."""

import itertools
import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from thespider.server.ledger.agent_entries.pricing import price_of
from thespider.server.ledger.agent_entries.schemas import GivenEvent
from thespider.server.validation import utf16_length

IDLE = timedelta(minutes=15)
_TOKEN_KEYS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Event(NamedTuple):
    """The columns of `agent_events` that describe a response."""

    at: datetime
    source_id: str
    input_tokens: int
    output_tokens: int
    cache_creation_tokens: int
    cache_read_tokens: int
    model: str | None
    cost_usd: float | None
    priced_usd: float | None
    branch: str | None
    repository: str | None

    @property
    def is_unpriced(self) -> bool:
        """Whether it used tokens whose cost nobody knows."""
        tokens = self.input_tokens + self.output_tokens + self.cache_creation_tokens + self.cache_read_tokens
        return tokens > 0 and self.cost_usd is None and self.priced_usd is None


def event_of(given: GivenEvent) -> Event:
    fresh, output, written, read = [_count(given.usage.get(key)) for key in _TOKEN_KEYS]
    attributes = given.attributes or {}
    priced = price_of(given.model, fresh, output, written, read, summed=False) if given.cost_usd is None else None
    return Event(
        *(given.timestamp, given.source_id, fresh, output, written, read, given.model or None, given.cost_usd, priced),
        branch=_facet(attributes.get("vcs.ref.head.name")),
        repository=_facet(attributes.get("vcs.repository.url.full")),
    )


def _count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and value > 0 else 0


def _facet(value: object) -> str | None:
    return value if isinstance(value, str) and 1 <= utf16_length(value) <= 200 else None


def whole_minutes(span: timedelta) -> int:
    """Halves go up."""
    return (span + timedelta(seconds=30)) // timedelta(minutes=1)


def active_minutes(instants: Iterable[datetime]) -> int:
    gaps = (later - earlier for earlier, later in itertools.pairwise(sorted(instants)))
    return whole_minutes(sum((gap for gap in gaps if gap <= IDLE), timedelta()))


def roll_up(events: list[Event], ended_at: datetime | None, context: dict[str, list[str]] | None) -> dict[str, Any]:
    """Columns of `agent_entries`, given the stored entry's end and context."""
    column = dict(zip(Event._fields, zip(*sorted(events), strict=True), strict=True))
    started_at, ended_at = column["at"][0], max(column["at"][-1], ended_at or column["at"][-1])
    tokens = {name: sum(column[name]) for name in Event._fields if name.endswith("_tokens")}
    facets = {"models": column["model"], "branches": column["branch"], "repositories": column["repository"]}
    seen = {name: list(dict.fromkeys(filter(None, values)))[:20] for name, values in facets.items() if any(values)}
    return tokens | {
        "total_tokens": sum(tokens.values()),
        "model": next(filter(None, reversed(column["model"])), None),
        "cost_usd": _total(column["cost_usd"]),
        "priced_usd": _total(column["priced_usd"]),
        "has_unpriced_events": any(event.is_unpriced for event in events),
        "context": (context or {}) | seen or None,
        "started_at": started_at,
        "ended_at": ended_at,
        "duration_minutes": whole_minutes(ended_at - started_at),
        "active_minutes": active_minutes([*column["at"], ended_at]),
        "event_count": len(events),
    }


def _total(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return math.fsum(known) if known else None
