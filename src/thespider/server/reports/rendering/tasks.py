"""What the server asks of a renderer process."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Facts:
    """A report's data. The long lists stay JSON as PostgreSQL wrote it, so that the server never decodes them."""

    given: dict[str, Any]  # variables that are ready
    entries: str = "[]"
    sessions: str = "[]"
    findings: str = "[]"


@dataclass(frozen=True)
class Check:
    source: str


@dataclass(frozen=True)
class Render:
    source: str
    facts: Facts
    escaping: bool = True


@dataclass(frozen=True)
class ToHtml:
    markdown: str  # without front matter
    public: bool = False  # secrets are masked


Task = Check | Render | ToHtml


class RenderError(Exception):
    """The task's own fault, in words for its author."""
