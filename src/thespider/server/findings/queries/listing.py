"""Pages of findings, and the list record."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import cast

import asyncpg

from thespider.schemas.campaigns import Project
from thespider.schemas.enums import SEVERITIES, Sort
from thespider.schemas.findings import FindingPage, FindingRecord, Summary
from thespider.schemas.plans import Anchor
from thespider.server.db.pool import Db, row, rows
from thespider.server.db.where import Where
from thespider.server.findings.queries.filters import Filters, build_where, candidates, counted
from thespider.server.findings.side_branches import has_own_findings
from thespider.server.findings.store.model import PROFILE_BITS
from thespider.server.findings.store.unit_of_work import force_custom_plan

_ORDERS: dict[Sort, tuple[str, str]] = {  # forwards and backwards
    "priority": ("severity, likelihood DESC, id", "severity DESC, likelihood, id DESC"),
    "updated_desc": ("updated_at DESC, id DESC", "updated_at, id"),
    "updated_asc": ("updated_at, id", "updated_at DESC, id DESC"),
    "title": ("search, id", "search DESC, id DESC"),
}
_FEW = 5000  # up to here, looking each finding up is quicker than reading a project's index
_PROFILES = [sorted(name for name, bit in PROFILE_BITS.items() if bits & bit) for bits in range(1 << len(PROFILE_BITS))]
_RECORD = """id, fingerprint, title, severity, status, bucket_code, primary_file, primary_line, path, line,
    report_count, models, passes, profiles, likelihood,
    iso_seconds(first_seen_at), iso_seconds(last_seen_at), iso_seconds(updated_at)"""
_ANCHORS = """
SELECT id AS finding_id, path, line, blob, anchor, symbol FROM findings
WHERE project_id = $1 AND path IS NOT NULL AND cardinality(current_reports) > 0"""
_ORIGINS = """
SELECT f.id, home_branch, c.commit FROM findings f LEFT JOIN campaigns c ON c.id = placed_by AND NOT dirty
WHERE f.project_id = $1 AND branch_only"""


def _record(found: asyncpg.Record, url: str) -> FindingRecord:
    id, fingerprint, title, severity, status, bucket_code, primary_file, primary_line, path, line, *rest = found
    reports, models, passes, profiles, likelihood, first_seen_at, last_seen_at, updated_at = rest
    return {
        "id": id,
        "fingerprint": fingerprint,
        "canonical_title": title,
        "canonical_severity": SEVERITIES[severity],
        "status": status,
        "bucket_code": bucket_code,
        "primary_file": primary_file,
        "primary_line": primary_line,
        "location": None if path is None else {"path": path, "line": line},
        "reports": reports,
        "models": models,
        "passes": passes,
        "profiles_seen": _PROFILES[profiles],
        "likelihood": likelihood,
        "first_seen_at": first_seen_at,
        "last_seen_at": last_seen_at,
        "updated_at": updated_at,
        "web_url": f"{url}{id}",
    }


async def list_records(db: Db, project_id: int, ids: list[int], origin: str) -> list[FindingRecord]:
    """In the order of `ids`, which are of this project."""
    url = f"{origin}/projects/{project_id}/findings?finding="
    found = {each[0]: each for each in await db.fetch(f"SELECT {_RECORD} FROM findings WHERE id = ANY ($1)", ids)}
    return [_record(found[id], url) for id in ids]


async def list_ids(db: Db, where: Where, sort: Sort, limit: int, offset: int = 0, *, back: bool = False) -> list[int]:
    count = len(where.arguments)
    query = f"""SELECT ARRAY(SELECT id FROM findings WHERE {where} ORDER BY {_ORDERS[sort][back]}
                             LIMIT ${count + 1} OFFSET ${count + 2})"""
    return cast(list[int], await db.fetchval(query, *where.arguments, limit, offset))


async def list_findings(
    db: Db, project_id: int, filters: Filters, origin: str, *, limit: int = 100, offset: int = 0
) -> FindingPage:
    await db.execute("SELECT focus_on($1)", project_id)
    if filters.checkout and not await has_own_findings(db, project_id, filters.checkout):
        filters = filters.model_copy(update={"checkout": None})  # the same findings, and their counts are kept
    where = build_where(project_id, filters)
    if counts := counted(project_id, filters):
        table, which = counts
        query = f"SELECT {_summary('sum(findings)')} FROM {table} WHERE {which}"
        summary: Summary = row(await db.fetchrow(query, *which.arguments))
        async with _in_index_order(db) if table == "label_counts" else nullcontext():
            ids = await _counted_page(db, where, filters.sort, limit, offset, summary["total"])
    elif (few := await _few_candidates(db, project_id, filters)) is not None:
        where.add("id = ANY ({})", few)
        await force_custom_plan(db)
        summary, ids = await _scanned_page(db, where, filters.sort, limit, offset)
    else:
        async with _in_index_order(db):
            summary, ids = await _scanned_page(db, where, filters.sort, limit, offset)
    return {"findings": await list_records(db, project_id, ids, origin), "summary": summary}


@asynccontextmanager
async def _in_index_order(db: Db) -> AsyncIterator[None]:
    """The planner takes any filter for a narrow one, and sorting a large project takes four times as long."""
    await db.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_sort = off")
    yield
    await db.execute("SET LOCAL enable_sort = DEFAULT")


async def _few_candidates(db: Db, project_id: int, filters: Filters) -> list[int] | None:
    """Findings among which all that match must be, if a smaller index can name a few."""
    for query, arguments in candidates(project_id, filters):
        ids: list[int] = await db.fetchval(f"SELECT ARRAY({query} LIMIT {_FEW + 1})", *arguments)
        if len(ids) <= _FEW:
            return ids
    return None


def _summary(total: str) -> str:
    return f"""coalesce({total}, 0) AS total,
               coalesce({total} FILTER (WHERE NOT is_closed(status)), 0) AS open,
               coalesce({total} FILTER (WHERE severity <= 1 AND NOT is_closed(status)), 0) AS severe_open,
               coalesce({total} FILTER (WHERE status = 'needs_retest'), 0) AS needs_retest"""


async def _counted_page(db: Db, where: Where, sort: Sort, limit: int, offset: int, total: int) -> list[int]:
    """The total is known, so the page is sought from whichever end is nearer."""
    if (rest := total - offset) <= 0:
        return []
    if offset <= rest:
        return await list_ids(db, where, sort, min(limit, rest), offset)
    return (await list_ids(db, where, sort, min(limit, rest), max(rest - limit, 0), back=True))[::-1]


async def _scanned_page(db: Db, where: Where, sort: Sort, limit: int, offset: int) -> tuple[Summary, list[int]]:
    """Counting reads all that match, so the page is taken on the way."""
    first, count = min(offset, 2**30) + 1, len(where.arguments)
    found = await db.fetchrow(
        f"""SELECT {_summary("count(*)")}, (array_agg(id))[${count + 1}:${count + 2}] AS ids
            FROM (SELECT id, status, severity FROM findings WHERE {where} ORDER BY {_ORDERS[sort][0]}) matching""",
        *(*where.arguments, first, first + limit - 1),
    )
    summary = row(found)
    return summary, summary.pop("ids") or []


async def anchors(db: Db, project: Project, *, origins: bool) -> list[Anchor]:
    """Closed findings too, and those that a person merged away: a report may yet join any of them."""
    found = rows(await db.fetch(_ANCHORS, project["id"]))
    if origins:
        sides = await db.fetch(_ORIGINS, project["id"])
        by_id = {id: {"branch": branch, "commit": commit} for id, branch, commit in sides}
        for anchor in found:
            anchor.update(by_id.get(anchor["finding_id"], ()))
    return found
