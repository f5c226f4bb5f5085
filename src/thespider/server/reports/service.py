"""Opening and saving reports."""

from thespider.schemas.ledger_reports import RenderedReport
from thespider.server.caller import Caller
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.errors import conflict, forbidden, not_found
from thespider.server.ledger.retries import ADD_ANYWAY
from thespider.server.reports import queries
from thespider.server.reports.access import is_locked_out
from thespider.server.reports.drafts import RenderedDraft, render_draft
from thespider.server.reports.languages import Locale
from thespider.server.reports.schemas import Draft


async def get_readable_report(db: Db, caller: Caller, report_id: str) -> RenderedReport:
    report = await queries.get_report(db, report_id)
    if is_locked_out(caller, report):
        raise forbidden("This report covers a workspace that you no longer belong to")
    return report


async def get_own_report(db: Db, caller: Caller, report_id: str) -> RenderedReport:
    report = await get_readable_report(db, caller, report_id)
    if report["ownerUserId"] != caller.user_id:
        raise not_found("Report")
    return report


async def create_report(context: RequestContext, draft: Draft, locale: Locale, *, allow_double: bool) -> RenderedReport:
    rendered = await render_draft(context, draft, locale)
    if not allow_double:
        await _refuse_repeat(context.db, context.caller.user_id, rendered)
    return await queries.insert_report(context.db, context.caller.user_id, rendered)


async def update_report(context: RequestContext, report_id: str, draft: Draft, locale: Locale) -> RenderedReport:
    rendered = await render_draft(context, draft, locale)
    return await queries.update_report(context.db, report_id, rendered)


async def _refuse_repeat(db: Db, user_id: str, rendered: RenderedDraft) -> None:
    await queries.lock_saving(db, user_id)
    report_id = await queries.find_recent_equal(db, user_id, rendered)
    if report_id:
        raise conflict(f"This is saved already, as report {report_id}; {ADD_ANYWAY}")
