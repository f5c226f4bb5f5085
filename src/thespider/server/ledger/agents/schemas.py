"""Requests and replies about agents."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from thespider.schemas.agents import AgentName, AgentSecret
from thespider.server.validation import OMITTED, Body, Bool, Int, Title


class NewAgent(Body):
    type: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,49}$", examples=["claude_code", "codex"])]
    name: Title
    expires_in_days: Annotated[Int, Field(ge=1, le=3650)] = OMITTED


class AgentChange(Body):
    disabled: Bool


class Hook(Body):
    type: Annotated[str, Field(pattern=r"^(claude_code|codex)$")]
    name: Title


class Agent(AgentName):
    createdAt: str
    disabledAt: str | None
    archivedAt: str | None


class AgentToken(TypedDict):
    lastUsedAt: str | None
    expiresAt: str | None


class ListedAgent(Agent):
    token: AgentToken


class CreatedAgent(ListedAgent, AgentSecret):
    pass
