"""Coding agents and their sessions as `/api/v1` answers them."""

from typing import NotRequired

from typing_extensions import TypedDict

from thespider.schemas.ledger import Day


class AgentUsage(TypedDict):
    totalTokens: int
    inputTokens: NotRequired[int]
    outputTokens: NotRequired[int]
    cacheCreationTokens: NotRequired[int]
    cacheReadTokens: NotRequired[int]
    model: NotRequired[str]
    costUsd: NotRequired[float]


class AgentEntry(TypedDict):
    id: str
    workspaceId: str
    ownerUserId: str
    projectId: str | None
    agentId: str
    sessionId: str
    entryDate: Day
    durationMinutes: int
    activeDurationMinutes: int | None
    usage: AgentUsage | None
    totalCostUsd: float | None
    costIsPartial: bool  # some or all of its cost is unknown
    context: dict[str, list[str]] | None
    eventCount: int | None
    description: str | None
    campaignId: int | None
    startedAt: str
    endedAt: str | None
    createdAt: str
    updatedAt: str


class _Share(TypedDict):
    minutes: int
    tokens: int
    costUsd: float
    costIsPartial: bool
    count: int


class AgentDay(_Share):
    date: Day
    inputTokens: int
    outputTokens: int


class AgentShare(_Share):
    agentId: str


class AgentStats(TypedDict):
    totalMinutes: int
    totalTokens: int
    totalInputTokens: int
    totalOutputTokens: int
    totalCostUsd: float  # of what is known
    costIsPartial: bool  # some or all of the cost is unknown
    entryCount: int
    byDate: list[AgentDay]
    byAgent: list[AgentShare]


class AgentName(TypedDict):
    id: str
    type: str
    name: str


class AgentSecret(TypedDict):
    secret: str
