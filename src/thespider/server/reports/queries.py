"""The SQL of stored reports. Row-level security shows a report to its readers only."""

from thespider.schemas.ledger_reports import RenderedReport, ReportMeta
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_optional, fetch_value
from thespider.server.db.where import Where
from thespider.server.errors import not_found
from thespider.server.ledger.retries import RETRY_WINDOW
from thespider.server.reports.access import authorize_listing, is_locked_out
from thespider.server.reports.drafts import RenderedDraft
from thespider.server.reports.schemas import ReportListing

_META = """r.id, r.name, r.user_id AS "ownerUserId", r.template_id AS "templateId", r.filters, r.note,
    r.total_minutes AS "totalMinutes", r.project_uids AS "snapshotProjectIds",
    r.workspace_ids AS "snapshotWorkspaceIds", r.version, iso(r.created_at) AS "createdAt",
    iso(r.updated_at) AS "updatedAt" """
_COVERS_PROJECT = """CASE WHEN r.filters -> 'projectIds' <> '[]' THEN r.filters -> 'projectIds' ? {0}
    ELSE r.workspace_ids && ARRAY(SELECT workspace_id FROM projects WHERE uid = {0}) END"""

# In the order of `_list_column_values`.
_COLUMNS = "template_id, name, note, filters, total_minutes, project_uids, workspace_ids, covers_deleted_project"
_INSERT = f"""
INSERT INTO ledger_reports AS r (user_id, {_COLUMNS}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING {_META}
"""
_UPDATE = f"""
UPDATE ledger_reports r SET ({_COLUMNS}) = ($2, $3, $4, $5, $6, $7, $8, $9), version = version + 1, updated_at = now()
WHERE id = $1 RETURNING {_META}
"""


async def get_report(db: Db, report_id: str) -> RenderedReport:
    query = f"""
        SELECT {_META}, v.id AS "reportContentId", v.markdown AS "renderedMarkdown"
        FROM ledger_reports r JOIN report_versions v ON (v.report_id, v.version) = (r.id, r.version)
        WHERE r.id = $1"""
    report = await fetch_optional(db, RenderedReport, query, report_id)
    if report is None:
        raise not_found("Report")
    return report


async def fetch_reports(db: Db, caller: Caller, listing: ReportListing) -> list[ReportMeta]:
    """Return the listing's reports, newest first. One that the caller is locked out of has no total."""
    owner = authorize_listing(caller, listing)
    where = Where()
    where.add("r.user_id = {}" if owner.kind == "user" else "r.named_workspace_id = {}", owner.id)
    where.add_given("r.template_id = {}", listing.templateId)
    where.add_given("(r.filters -> 'dateRange' ->> 'to')::date >= {}", listing.first)
    where.add_given("(r.filters -> 'dateRange' ->> 'from')::date <= {}", listing.to)
    where.add_given(_COVERS_PROJECT, listing.projectId)
    query = f"SELECT {_META} FROM ledger_reports r WHERE {where} ORDER BY r.created_at DESC, r.id DESC {listing.paging}"
    reports = await fetch_all(db, ReportMeta, query, *where.arguments)
    for report in reports:
        if is_locked_out(caller, report):
            report["totalMinutes"] = None
    return reports


async def list_used_template_ids(db: Db, user_id: str) -> list[str]:
    query = "SELECT DISTINCT template_id FROM ledger_reports WHERE user_id = $1 ORDER BY 1"
    return await fetch_column(db, str, query, user_id)


async def lock_saving(db: Db, user_id: str) -> None:
    """Make the user's requests take turns, since two at once would not see each other's report."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('saving a report'), hashtext($1))", user_id)


async def find_recent_equal(db: Db, user_id: str, rendered: RenderedDraft) -> str | None:
    """Return the id of a report like this one that the user has just saved."""
    query = """
        SELECT id FROM ledger_reports
        WHERE user_id = $1 AND created_at > now() - $2::interval
          AND (template_id, name, note, filters, total_minutes) IS NOT DISTINCT FROM ($3, $4, $5, $6, $7)"""
    return await fetch_value(
        db,
        str | None,
        query,
        user_id,
        RETRY_WINDOW,
        rendered.draft.template_id,
        rendered.draft.name,
        rendered.draft.note_unless_blank,
        rendered.filters,
        rendered.total_minutes,
    )


async def insert_report(db: Db, user_id: str, rendered: RenderedDraft) -> RenderedReport:
    """Store a new report, with its first version."""
    report = await fetch_one(db, ReportMeta, _INSERT, user_id, *_list_column_values(rendered))
    return await _insert_version(db, report, rendered)


async def update_report(db: Db, report_id: str, rendered: RenderedDraft) -> RenderedReport:
    """Store the report's next version."""
    report = await fetch_optional(db, ReportMeta, _UPDATE, report_id, *_list_column_values(rendered))
    if report is None:  # it was deleted while the draft was rendered
        raise not_found("Report")
    return await _insert_version(db, report, rendered)


def _list_column_values(rendered: RenderedDraft) -> list[object]:
    return [
        rendered.draft.template_id,
        rendered.draft.name,
        rendered.draft.note_unless_blank,
        rendered.filters,
        rendered.total_minutes,
        rendered.project_uids,
        rendered.workspace_ids,
        rendered.covers_deleted_project,
    ]


async def _insert_version(db: Db, report: ReportMeta, rendered: RenderedDraft) -> RenderedReport:
    markdown = rendered.to_markdown(report["version"])
    query = """
        INSERT INTO report_versions (report_id, user_id, version, name, date_from, date_to, markdown, workspace_ids)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id"""
    version_id = await fetch_value(
        db,
        str,
        query,
        report["id"],
        report["ownerUserId"],
        report["version"],
        report["name"],
        rendered.period.first,
        rendered.period.last,
        markdown,
        report["snapshotWorkspaceIds"],
    )
    return {**report, "renderedMarkdown": markdown, "reportContentId": version_id}


async def delete_own_report(db: Db, user_id: str, report_id: str) -> None:
    query = "DELETE FROM ledger_reports WHERE id = $1 AND user_id = $2 RETURNING id"
    deleted_id = await fetch_value(db, str | None, query, report_id, user_id)
    if deleted_id is None:
        raise not_found("Report")
