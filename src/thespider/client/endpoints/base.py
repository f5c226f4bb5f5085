"""The base class of each group of endpoints, and building paths, queries and bodies."""

import re
from collections.abc import Mapping
from typing import TypedDict

from thespider.client.errors import Failure
from thespider.client.transport import Transport

Period = TypedDict("Period", {"from": str | None, "to": str | None}, total=False)  # a filter of ISO days

_ID = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._:-]{1,200}")


class Subject:
    """A group of endpoints. A method named `list` comes last in its class, since it hides the built-in below it."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport


def ledger_path(template: str, *ids: str) -> str:
    """Build a path under `/api/v1`, with an id for each `{}`. No id can lead to another route."""
    for id_ in ids:
        if not _ID.fullmatch(id_):
            raise Failure(f"nothing has the id {id_[:200]!r}", "not_found", 404)
    return "/api/v1/" + template.format(*ids)


def project_path(project_id: int, rest: str = "") -> str:
    """Build a path under a project of `/v1`."""
    return f"/v1/projects/{project_id}{rest}"


def without_none(fields: Mapping[str, object]) -> dict[str, object]:
    """Leave out the fields that are None, for a body whose optional fields may not be null."""
    return {name: value for name, value in fields.items() if value is not None}
