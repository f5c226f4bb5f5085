"""Reaching the ledger's objects by the names that people use."""

import re
from collections.abc import Iterator
from typing import Any, Protocol

from thespider.client.api import Query
from thespider.client.errors import Failure

Record = dict[str, Any]

PAGE = 200

_ID = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._:-]{1,200}")


class Rest(Protocol):
    """The REST API as one user: an `Api`, or the server calling itself."""

    url: str

    def call(self, method: str, path: str, body: object = None, *, query: Query | None = None) -> Any: ...


def at(template: str, *ids: str) -> str:
    """A path under `/api/v1` with an id for each `{}`. No id can lead to another route."""
    for one in ids:
        if not _ID.fullmatch(one):
            raise Failure(f"nothing has the id {one[:200]!r}", "not_found", 404)
    return "/api/v1/" + template.format(*ids)


def by_slug(records: list[Record], slug: str, kind: str) -> Record:
    """The workspace or project with that slug or id."""
    for record in records:
        if slug.strip().lower() in (record["slug"], record["id"]):
            return record
    slugs = [record["slug"] for record in records]
    known = f"choose from {', '.join(slugs[:20])}{', …' * (len(slugs) > 20)}" if slugs else "there is none yet"
    raise Failure(f"no {kind} {slug!r}; {known}", f"{kind}_not_found")


def every_entry(rest: Rest, filters: Query) -> Iterator[Record]:
    """Newest first. Each page starts from a day, so late pages are as quick as early ones."""
    start: Record = {}
    seen: set[str] = set()
    while True:
        page = rest.call("GET", at("work-entries"), query={**filters, **start, "limit": PAGE})
        yield from (entry for entry in page if entry["id"] not in seen)
        if len(page) < PAGE:
            return
        seen.update(entry["id"] for entry in page)
        day = page[-1]["entryDate"]
        passed = start["offset"] if start.get("to") == day else 0
        start = {"to": day, "offset": passed + sum(entry["entryDate"] == day for entry in page)}
