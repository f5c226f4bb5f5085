"""Summing up a session's events."""

import itertools
import math
import operator
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import msgspec
from typing_extensions import TypedDict

from thespider.server.ledger.agent_entries.pricing import price_tokens
from thespider.server.ledger.agent_entries.schemas import MAX_FACET_LENGTH, MAX_FACET_VALUES, GivenEvent
from thespider.server.validation import utf16_length

IDLE = timedelta(minutes=15)  # a longer gap between events is not active time

Context = dict[str, list[str]]


class Event(msgspec.Struct):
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
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_creation_tokens + self.cache_read_tokens

    @property
    def is_unpriced(self) -> bool:
        """Whether it used tokens whose cost nobody knows."""
        return self.cost_usd is None and self.priced_usd is None and self.total_tokens > 0


class Rollup(TypedDict):
    """The columns of `agent_entries` that a session's events decide."""

    input_tokens: int
    output_tokens: int
    cache_creation_tokens: int
    cache_read_tokens: int
    total_tokens: int
    model: str | None
    cost_usd: float | None
    priced_usd: float | None
    has_unpriced_events: bool
    context: Context | None
    started_at: datetime
    ended_at: datetime
    duration_minutes: int
    active_minutes: int
    event_count: int


def build_event(reported: GivenEvent) -> Event:
    """Return the event to store, with its list price if it came with no cost."""
    attributes = reported.attributes or {}
    event = Event(
        at=reported.timestamp,
        source_id=reported.source_id,
        input_tokens=_read_count(reported.usage.get("input_tokens")),
        output_tokens=_read_count(reported.usage.get("output_tokens")),
        cache_creation_tokens=_read_count(reported.usage.get("cache_creation_input_tokens")),
        cache_read_tokens=_read_count(reported.usage.get("cache_read_input_tokens")),
        model=reported.model or None,
        cost_usd=reported.cost_usd,
        priced_usd=None,
        branch=_read_facet(attributes.get("vcs.ref.head.name")),
        repository=_read_facet(attributes.get("vcs.repository.url.full")),
    )
    if event.cost_usd is None:
        event.priced_usd = price_tokens(
            event.model,
            input_tokens=event.input_tokens,
            output_tokens=event.output_tokens,
            cache_writes=event.cache_creation_tokens,
            cache_reads=event.cache_read_tokens,
            summed=False,
        )
    return event


def _read_count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and value > 0 else 0


def _read_facet(value: object) -> str | None:
    return value if isinstance(value, str) and 1 <= utf16_length(value) <= MAX_FACET_LENGTH else None


def round_to_minutes(span: timedelta) -> int:
    """Return the nearest whole number of minutes. Halves go up."""
    return (span + timedelta(seconds=30)) // timedelta(minutes=1)


def count_active_minutes(instants: Iterable[datetime]) -> int:
    active = timedelta()
    for earlier, later in itertools.pairwise(sorted(instants)):
        gap = later - earlier
        if gap <= IDLE:
            active += gap
    return round_to_minutes(active)


def roll_up(events: list[Event], stored_end: datetime | None, stored_context: Context | None) -> Rollup:
    """Sum up all of a session's events. The stored entry's end and context may have come from finalizing it."""
    events = sorted(events, key=operator.attrgetter("at", "source_id"))
    instants = [event.at for event in events]
    started_at = instants[0]
    ended_at = max(instants[-1], stored_end) if stored_end else instants[-1]
    models = [event.model for event in events if event.model]
    context = _merge_context(
        stored_context,
        models=models,
        branches=[event.branch for event in events if event.branch],
        repositories=[event.repository for event in events if event.repository],
    )
    return {
        "input_tokens": sum(event.input_tokens for event in events),
        "output_tokens": sum(event.output_tokens for event in events),
        "cache_creation_tokens": sum(event.cache_creation_tokens for event in events),
        "cache_read_tokens": sum(event.cache_read_tokens for event in events),
        "total_tokens": sum(event.total_tokens for event in events),
        "model": models[-1] if models else None,
        "cost_usd": _sum_known(event.cost_usd for event in events),
        "priced_usd": _sum_known(event.priced_usd for event in events),
        "has_unpriced_events": any(event.is_unpriced for event in events),
        "context": context or None,
        "started_at": started_at,
        "ended_at": ended_at,
        "duration_minutes": round_to_minutes(ended_at - started_at),
        "active_minutes": count_active_minutes([*instants, ended_at]),
        "event_count": len(events),
    }


def _merge_context(stored: Context | None, **facets: list[str]) -> Context:
    """Return the stored context, with the first distinct values of each facet that has any."""
    context = dict(stored or {})
    for name, values in facets.items():
        if values:
            context[name] = list(dict.fromkeys(values))[:MAX_FACET_VALUES]
    return context


def _sum_known(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return math.fsum(known) if known else None
