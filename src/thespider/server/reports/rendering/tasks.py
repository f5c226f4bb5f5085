"""What the server asks of a renderer process."""

from typing import Any

import msgspec


class ReportData(msgspec.Struct, frozen=True):
    """A report's data. The long lists stay JSON as PostgreSQL wrote it, so that the server never decodes them."""

    variables: dict[str, Any]  # those that are ready for the template
    entries_json: str = "[]"
    sessions_json: str = "[]"
    findings_json: str = "[]"


class Check(msgspec.Struct, frozen=True):
    """Parse a template, for its errors."""

    source: str


class Render(msgspec.Struct, frozen=True):
    source: str
    data: ReportData
    escaping: bool = True


class ToHtml(msgspec.Struct, frozen=True):
    markdown: str  # without front matter
    public: bool = False  # secrets are masked


Task = Check | Render | ToHtml


class RenderError(Exception):
    """The task's own fault, in words for its author."""
