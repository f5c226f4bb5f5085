"""The filters that the list and the export share, and the SQL that they become.

To add a filter, give `Filters` a field and `build_where` its condition. Then offer it in the client's `FindingFilters`,
`cli/commands/findings/filters.py`, `mcp/audit_tools.py` and the web app's `findings/filters.html`.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from thespider.schemas.enums import SEVERITIES, Profile, Sort, Status
from thespider.server.db.where import Where
from thespider.server.findings.store.keys import LABEL_BYTES, MAX_LABELS, hash_label, to_search_text
from thespider.server.findings.store.model import PROFILE_BITS
from thespider.server.findings.store.unit_of_work import MAX_ID

_STATUS_GROUPS = {"open": "NOT is_closed(status)", "closed": "is_closed(status)", "actionable": "is_actionable(status)"}
# Shorter ones, such as "db", are words: they would match a fifth of all fingerprints.
_PART_OF_A_FINGERPRINT = re.compile(rb"(?:\w*:)?[0-9a-f]{6,}|\w*256:[0-9a-f]*")  # each passes `has_hex` in SQL
_MAX_ID_DIGITS = 18

_AFTER_CAMPAIGN = "first_campaign_id > (SELECT coalesce(max(id), {0}::bigint) FROM campaigns WHERE root_id = {0})"
# The first and the last sighting answer for most findings, and then `sightings` is never read.
_SIGHTED_IN_CAMPAIGN = """
({0} IN (last_campaign_id, first_campaign_id) OR ({0} > first_campaign_id AND {0} < last_campaign_id
 AND EXISTS (SELECT FROM sightings WHERE campaign_id = {0} AND finding_id = findings.id)))"""
_IDS_BY_FINGERPRINT = """
SELECT id FROM findings WHERE project_id = $1 AND strpos(fingerprint, $2) > 0 UNION ALL
SELECT id FROM findings WHERE project_id = $1 AND has_hex(search) AND position($3 IN search) > 0"""
# Those that the tables of counts can answer. With any other, the findings themselves are counted.
_COUNTED_FILTERS = {"status", "severity", "bucket", "category", "branch", "checkout", "allBranches", "profile", "sort"}


def _check_severities(text: str) -> str:
    for name in text.split(","):
        if name.strip() not in SEVERITIES:
            raise ValueError(f"{name!r} is not one of {', '.join(SEVERITIES)}")
    return text


def _parse_since(text: str) -> int | datetime:
    """Return a campaign's id, or an instant."""
    if text.isascii() and text.isdigit() and len(text) <= _MAX_ID_DIGITS:
        return int(text)
    try:
        instant = datetime.fromisoformat(text)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("must be a campaign's id, or an ISO date or timestamp") from None


def _check_since(text: str) -> str:
    _parse_since(text)
    return text


class Filters(BaseModel):
    """They combine with AND. An empty one is no filter. Unless one says otherwise, side branches are left out."""

    model_config = ConfigDict(allow_inf_nan=False)

    campaignId: int | None = Field(None, ge=0, le=MAX_ID, description="Sighted in this campaign")
    status: Literal[Status, "open", "closed", "actionable"] | None = None
    severity: Annotated[str, BeforeValidator(_check_severities)] | None = Field(None, description="Comma-separated")
    bucket: str | None = None
    category: str | None = None
    branch: str | None = Field(None, description="Sighted on this branch")
    checkout: str | None = Field(None, description="What a checkout of this branch has: its own and the default's")
    allBranches: bool = Field(False, description="Also those that only side branches have")
    q: str | None = Field(None, description="In the title, bucket or fingerprint, whatever the case")
    since: Annotated[str, BeforeValidator(_check_since)] | None = Field(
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
    def _drop_blanks(cls, values: dict[str, Any]) -> Any:
        return {name: value for name, value in values.items() if value not in ("", None)}


def build_where(project_id: int, filters: Filters) -> Where:
    """Return the conditions on `findings` that these filters stand for."""
    where = _build_shared_where(project_id, filters)
    where.add_given("likelihood >= {}", filters.minLikelihood)
    if filters.since:
        since = _parse_since(filters.since)
        where.add(_AFTER_CAMPAIGN if isinstance(since, int) else "first_seen_at >= {}", since)
    if filters.bucket:
        where.add("position({} IN labels) = 1", hash_label("bucket", filters.bucket))
    if filters.category:
        category = filters.category.casefold()
        where.add(_label_condition("category", "categories", category), category)
    if filters.branch:
        where.add(_label_condition("branch", "branches", filters.branch), filters.branch)
    if filters.checkout and not filters.spans_branches:
        is_on_branch = _label_condition("branch", "branches", filters.checkout)
        where.add(f"(NOT branch_only OR {is_on_branch})", filters.checkout)
    if filters.q:
        text = to_search_text(filters.q)
        if _PART_OF_A_FINGERPRINT.fullmatch(text):
            where.add("(position({0} IN search) > 0 OR strpos(fingerprint, encode({0}, 'escape')) > 0)", text)
        else:
            where.add("position({} IN search) > 0", text)
    if filters.campaignId is not None:
        where.add(_SIGHTED_IN_CAMPAIGN, filters.campaignId)
    return where


def _list_active_filters(filters: Filters) -> list[str]:
    active = [name for name in Filters.model_fields if getattr(filters, name)]
    if filters.campaignId == 0:
        active.append("campaignId")
    return active


def find_stored_counts(project_id: int, filters: Filters) -> tuple[str, Where] | None:
    """Return the table of counts that holds these filters' summary, and which of its rows. None if none does."""
    names = {"bucket": filters.bucket, "category": (filters.category or "").casefold(), "branch": filters.branch}
    labels = [(kind, name) for kind, name in names.items() if name]
    if len(labels) > 1 or not _COUNTED_FILTERS.issuperset(_list_active_filters(filters)):
        return None
    if filters.checkout and not filters.spans_branches:
        return None
    where = _build_shared_where(project_id, filters)
    if not labels:
        return "finding_counts", where
    [(kind, name)] = labels
    where.add(f"kind = '{kind}'")
    where.add("label = {}", hash_label(kind, name))
    return "label_counts", where


def list_candidate_queries(project_id: int, filters: Filters) -> Iterator[tuple[str, list[object]]]:
    """Yield queries for ids, with their arguments. Each gives all findings that match, and may give others."""
    if filters.campaignId is not None:
        yield "SELECT finding_id FROM sightings WHERE campaign_id = $1", [filters.campaignId]
    text = to_search_text(filters.q or "")
    if _PART_OF_A_FINGERPRINT.fullmatch(text):
        yield _IDS_BY_FINGERPRINT, [project_id, text.decode(), text]


def _build_shared_where(project_id: int, filters: Filters) -> Where:
    """Return the conditions on those columns that the tables of counts have too."""
    where = Where()
    where.add("project_id = {}", project_id)
    where.add(f"profiles & {PROFILE_BITS[filters.profile]} > 0" if filters.profile else "profiles > 0")
    if not (filters.spans_branches or filters.checkout):
        where.add("NOT branch_only")
    if filters.status:
        where.add(_STATUS_GROUPS.get(filters.status, f"status = '{filters.status}'"))
    if filters.severity:
        ranks = sorted({SEVERITIES.index(name.strip()) for name in filters.severity.split(",")})
        where.add(f"severity BETWEEN {ranks[0]} AND {ranks[-1]}")
        has_gaps = len(ranks) <= ranks[-1] - ranks[0]
        if has_gaps:
            mask = sum(1 << rank for rank in ranks)
            where.add(f"(1 << severity) & {mask} > 0")
    return where


def _label_condition(kind: str, column: str, name: str) -> str:
    """Return a condition whose argument is that name. It reads the column only where `labels` is full."""
    label = hash_label(kind, name).hex()
    return f"""(position('\\x{label}' IN labels) > 0 OR (length(labels) = {MAX_LABELS * LABEL_BYTES}
        AND EXISTS (SELECT FROM findings whole WHERE whole.id = findings.id AND {{}} = ANY ({column}) OFFSET 0)))"""
