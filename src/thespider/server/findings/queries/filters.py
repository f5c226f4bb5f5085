"""The filters that the list and the export share, and the SQL that they become."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from thespider.schemas.enums import SEVERITIES, Profile, Sort, Status
from thespider.server.db.where import Where
from thespider.server.findings.store.model import LABEL_BYTES, MAX_LABELS, PROFILE_BITS, label, searched

_ALIASES = {"open": "NOT is_closed(status)", "closed": "is_closed(status)", "actionable": "is_actionable(status)"}
# Shorter ones, such as "db", are words: they would match a fifth of all fingerprints.
_PART_OF_A_FINGERPRINT = re.compile(rb"(?:\w*:)?[0-9a-f]{6,}|\w*256:[0-9a-f]*")  # each passes `has_hex` in SQL
_MAX_ID = 2**63 - 1


def _severities(text: str) -> str:
    if unknown := [name for name in text.split(",") if name.strip() not in SEVERITIES]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(SEVERITIES)}")
    return text


def _cut_off(text: str) -> int | datetime:
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    try:
        instant = datetime.fromisoformat(text)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("must be a campaign's id, or an ISO date or timestamp") from None


def _since(text: str) -> str:
    _cut_off(text)
    return text


class Filters(BaseModel):
    """They combine with AND. An empty one is no filter. Unless one says otherwise, side branches are left out."""

    model_config = ConfigDict(allow_inf_nan=False)

    campaignId: int | None = Field(None, ge=0, le=_MAX_ID, description="Sighted in this campaign")
    status: Literal[Status, "open", "closed", "actionable"] | None = None
    severity: Annotated[str, BeforeValidator(_severities)] | None = Field(None, description="Comma-separated")
    bucket: str | None = None
    category: str | None = None
    branch: str | None = Field(None, description="Sighted on this branch")
    checkout: str | None = Field(None, description="What a checkout of this branch has: its own and the default's")
    allBranches: bool = Field(False, description="Also those that only side branches have")
    q: str | None = Field(None, description="In the title, bucket or fingerprint, whatever the case")
    since: Annotated[str, BeforeValidator(_since)] | None = Field(
        None, description="First seen after this campaign, or at or after this ISO date or timestamp"
    )
    minLikelihood: float | None = Field(None, ge=0, le=1)
    profile: Profile | None = Field(None, description="Sighted under this profile")
    sort: Sort = "priority"

    @property
    def spans_branches(self) -> bool:
        return bool(self.allBranches or self.branch or self.campaignId is not None)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> Any:
        return {name: value for name, value in given.items() if value not in ("", None)}


def counted(project_id: int, filters: Filters) -> tuple[str, Where] | None:
    """The table of counts that holds these filters' summary, and which of its rows. None if there is none."""
    names = {"bucket": filters.bucket, "category": (filters.category or "").casefold(), "branch": filters.branch}
    labels = [(kind, name) for kind, name in names.items() if name]
    if len(labels) > 1 or filters.minLikelihood or filters.since or filters.q or filters.campaignId is not None:
        return None
    if filters.checkout and not filters.spans_branches:
        return None
    where = _by_standing(project_id, filters)
    for kind, name in labels:
        where.add(f"kind = '{kind}' AND label = {{0}}", label(kind, name))
    return "label_counts" if labels else "finding_counts", where


def _by_standing(project_id: int, filters: Filters) -> Where:
    """Reads only columns that the tables of counts have too."""
    where = Where()
    where.add("project_id = {0}", project_id)
    where.add(f"profiles & {PROFILE_BITS[filters.profile]} > 0" if filters.profile else "profiles > 0")
    if not (filters.spans_branches or filters.checkout):
        where.add("NOT branch_only")
    if filters.status:
        where.add(_ALIASES.get(filters.status) or f"status = '{filters.status}'")
    if filters.severity:
        ranks = sorted({SEVERITIES.index(name.strip()) for name in filters.severity.split(",")})
        where.add(f"severity BETWEEN {ranks[0]} AND {ranks[-1]}")
        if len(ranks) <= ranks[-1] - ranks[0]:
            where.add(f"(1 << severity) & {sum(1 << rank for rank in ranks)} > 0")
    return where


def build_where(project_id: int, filters: Filters) -> Where:
    where = _by_standing(project_id, filters)
    if filters.minLikelihood:
        where.add("likelihood >= {0}", filters.minLikelihood)
    if filters.since:
        cut_off = _cut_off(filters.since)
        after = "first_campaign_id > (SELECT coalesce(max(id), {0}::bigint) FROM campaigns WHERE root_id = {0})"
        where.add(after if isinstance(cut_off, int) else "first_seen_at >= {0}", cut_off)
    if filters.bucket:
        where.add("position({0} IN labels) = 1", label("bucket", filters.bucket))
    if filters.category:
        category = filters.category.casefold()
        where.add(_has_label("category", "categories", category), category)
    if filters.branch:
        where.add(_has_label("branch", "branches", filters.branch), filters.branch)
    if filters.checkout and not filters.spans_branches:
        where.add(f"(NOT branch_only OR {_has_label('branch', 'branches', filters.checkout)})", filters.checkout)
    if filters.q:
        text = searched(filters.q)
        also = " OR strpos(fingerprint, encode({0}, 'escape')) > 0" if _PART_OF_A_FINGERPRINT.fullmatch(text) else ""
        where.add(f"(position({{0}} IN search) > 0{also})", text)
    if filters.campaignId is not None:
        # The first and the last sighting answer for most findings, and then `sightings` is never read.
        where.add(
            """({0} IN (last_campaign_id, first_campaign_id) OR ({0} > first_campaign_id AND {0} < last_campaign_id
                AND EXISTS (SELECT FROM sightings WHERE campaign_id = {0} AND finding_id = findings.id)))""",
            filters.campaignId,
        )
    return where


def _has_label(kind: str, column: str, name: str) -> str:
    """A condition whose argument is that name."""
    return f"""(position('\\x{label(kind, name).hex()}' IN labels) > 0 OR (length(labels) = {MAX_LABELS * LABEL_BYTES}
        AND EXISTS (SELECT FROM findings whole WHERE whole.id = findings.id AND {{0}} = ANY ({column}) OFFSET 0)))"""


def candidates(project_id: int, filters: Filters) -> Iterator[tuple[str, list[object]]]:
    """Queries for ids, with their arguments. Each gives all findings that match, and may give others."""
    if filters.campaignId is not None:
        yield "SELECT finding_id FROM sightings WHERE campaign_id = $1", [filters.campaignId]
    if _PART_OF_A_FINGERPRINT.fullmatch(text := searched(filters.q or "")):
        query = """SELECT id FROM findings WHERE project_id = $1 AND strpos(fingerprint, $2) > 0 UNION ALL
                   SELECT id FROM findings WHERE project_id = $1 AND has_hex(search) AND position($3 IN search) > 0"""
        yield query, [project_id, text.decode(), text]
