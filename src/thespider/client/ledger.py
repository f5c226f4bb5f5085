"""Reaching the ledger's objects by the names that people use."""

from collections.abc import Sequence
from typing import Any, TypedDict, TypeVar

from thespider.client.errors import Failure

Record = dict[str, Any]


class _HasSlug(TypedDict):
    id: str
    slug: str


Named = TypeVar("Named", bound=_HasSlug)


def by_slug(records: Sequence[Named], slug: str, kind: str) -> Named:
    """The workspace or project with that slug or id."""
    for record in records:
        if slug.strip().lower() in (record["slug"], record["id"]):
            return record
    slugs = [record["slug"] for record in records]
    known = f"choose from {', '.join(slugs[:20])}{', …' * (len(slugs) > 20)}" if slugs else "there is none yet"
    raise Failure(f"no {kind} {slug!r}; {known}", f"{kind}_not_found")
