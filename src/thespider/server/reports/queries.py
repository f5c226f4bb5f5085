"""Stored reports, and who may do what with them. Row-level security shows a report to its readers only."""

from typing import Literal

from thespider.schemas.ledger_reports import RenderedReport, ReportMeta
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row, rows
from thespider.server.db.where import Where
from thespider.server.errors import conflict, not_found
from thespider.server.ledger.retries import ADD_ANYWAY, RETRY_WINDOW
from thespider.server.reports.drafts import Rendered, joined_workspaces
from thespider.server.reports.schemas import Listing, ReportListing

_META = """r.id, r.name, r.user_id AS "ownerUserId", r.template_id AS "templateId", r.filters, r.note,
    r.total_minutes AS "totalMinutes", r.project_uids AS "snapshotProjectIds",
    r.workspace_ids AS "snapshotWorkspaceIds", r.version, iso(r.created_at) AS "createdAt",
    iso(r.updated_at) AS "updatedAt" """
_COLUMNS = "template_id, name, note, filters, total_minutes, project_uids, workspace_ids, covers_deleted_project"


def _is_current(caller: Caller, report: ReportMeta) -> bool:
    return joined_workspaces(caller).issuperset(report["snapshotWorkspaceIds"])


async def _report(db: Db, report_id: str) -> RenderedReport:
    query = f"""SELECT {_META}, v.id AS "reportContentId", v.markdown AS "renderedMarkdown"
                FROM ledger_reports r JOIN report_versions v ON (v.report_id, v.version) = (r.id, r.version)
                WHERE r.id = $1"""
    report: RenderedReport | None = row(await db.fetchrow(query, report_id))
    if report is None:
        raise not_found("Report")
    return report


def whose_items(caller: Caller, listing: Listing) -> tuple[Literal["user", "workspace"], str]:
    """Whose reports or mail a listing asks for, if the caller may see them."""
    if listing.ownerUserId:
        caller.require_root()
        return "user", listing.ownerUserId
    caller.require_scope("read")
    if listing.workspaceId:
        caller.require_role(listing.workspaceId, "admin")
        return "workspace", listing.workspaceId
    return "user", caller.user_id


async def fetch_reports(db: Db, caller: Caller, listing: ReportListing) -> list[ReportMeta]:
    where = Where()
    kind, key = whose_items(caller, listing)
    where.add("r.user_id = {}" if kind == "user" else "r.named_workspace_id = {}", key)
    where.add_given("r.template_id = {}", listing.templateId)
    where.add_given("(r.filters -> 'dateRange' ->> 'to')::date >= {}", listing.first)
    where.add_given("(r.filters -> 'dateRange' ->> 'from')::date <= {}", listing.to)
    where.add_given(
        """CASE WHEN r.filters -> 'projectIds' <> '[]' THEN r.filters -> 'projectIds' ? {0}
                ELSE r.workspace_ids && ARRAY(SELECT workspace_id FROM projects WHERE uid = {0}) END""",
        listing.projectId,
    )
    query = f"SELECT {_META} FROM ledger_reports r WHERE {where} ORDER BY r.created_at DESC, r.id DESC {listing.paging}"
    reports: list[ReportMeta] = rows(await db.fetch(query, *where.arguments))
    for report in reports:
        if report["ownerUserId"] == caller.user_id and not _is_current(caller, report):
            report["totalMinutes"] = None
    return reports


async def refuse_repeat(db: Db, caller: Caller, rendered: Rendered) -> None:
    """Refuse a report like one that the caller has just saved."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('saving a report'), hashtext($1))", caller.user_id)
    draft = rendered.draft
    report_id = await db.fetchval(
        """SELECT id FROM ledger_reports
           WHERE user_id = $1 AND created_at > now() - $2::interval
             AND (template_id, name, note, filters, total_minutes) IS NOT DISTINCT FROM ($3, $4, $5, $6, $7)""",
        *(caller.user_id, RETRY_WINDOW, draft.template_id, draft.name, draft.kept_note),
        *(rendered.filters, rendered.total_minutes),
    )
    if report_id:
        raise conflict(f"This is saved already, as report {report_id}; {ADD_ANYWAY}")


async def store_version(db: Db, caller: Caller, rendered: Rendered, report_id: str | None = None) -> RenderedReport:
    """The next version of that report, or the first of a new one."""
    draft = rendered.draft
    values = (draft.template_id, draft.name, draft.kept_note, rendered.filters, rendered.total_minutes)
    snapshot = rendered.ids("projects"), rendered.ids("workspaces"), rendered.covers_deleted_project
    if report_id:
        write = f"""UPDATE ledger_reports r SET ({_COLUMNS}) = ($1, $2, $3, $4, $5, $6, $7, $8),
                    version = version + 1, updated_at = now() WHERE id = $9"""
    else:
        write = f"INSERT INTO ledger_reports AS r ({_COLUMNS}, user_id) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
    report: RenderedReport | None = row(
        await db.fetchrow(f"{write} RETURNING {_META}", *values, *snapshot, report_id or caller.user_id)
    )
    if report is None:
        raise not_found("Report")
    report["renderedMarkdown"] = rendered.markdown(report["version"])
    report["reportContentId"] = await db.fetchval(
        """INSERT INTO report_versions (report_id, user_id, version, name, date_from, date_to, markdown, workspace_ids)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id""",
        *(report["id"], caller.user_id, report["version"], draft.name, rendered.period.first, rendered.period.last),
        *(report["renderedMarkdown"], report["snapshotWorkspaceIds"]),
    )
    return report
