"""Reaching the ledger's objects by the names that people use."""

from collections.abc import Sequence
from typing import TypedDict, TypeVar

from thespider.client.errors import Failure

_MAX_SUGGESTIONS = 20


class _HasSlug(TypedDict):
    id: str
    slug: str


Named = TypeVar("Named", bound=_HasSlug)


def find_by_slug(records: Sequence[Named], slug: str, kind: str) -> Named:
    """Return the workspace or project with that slug or id."""
    for record in records:
        if slug.strip().lower() in (record["slug"], record["id"]):
            return record
    slugs = [record["slug"] for record in records]
    advice = f"choose from {', '.join(slugs[:_MAX_SUGGESTIONS])}" if slugs else "there is none yet"
    if len(slugs) > _MAX_SUGGESTIONS:
        advice += ", …"
    raise Failure(f"no {kind} {slug!r}; {advice}", f"{kind}_not_found")
