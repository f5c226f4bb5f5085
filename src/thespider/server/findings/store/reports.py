"""Reports as the database holds them."""

import msgspec

from thespider.matching import ReportSummary
from thespider.schemas.reports import Report
from thespider.server.db.pool import Db

decode_report = msgspec.json.Decoder(Report).decode


class ReportRow(msgspec.Struct, kw_only=True, gc=False):
    """The columns of `reports`."""

    id: int
    finding_id: int
    campaign_id: int
    slice_id: int
    scanner: bool
    workspace_id: str
    model_code: str
    pass_code: str
    joined_because: str
    body: bytes


class StoredReport(msgspec.Struct):
    """A stored report, decoded for the matcher."""

    id: int
    finding_id: int
    pass_code: str
    summary: ReportSummary


async def fetch_reports(db: Db, condition: str, *arguments: object) -> list[StoredReport]:
    """Return the reports that meet an SQL condition."""
    query = f"""SELECT id, finding_id, campaign_id, slice_id, scanner, model_code, pass_code, body
                FROM reports WHERE {condition}"""
    records = await db.fetch(query, *arguments)  # raw, since a campaign can read every report of its project
    reports = []
    for report_id, finding_id, campaign_id, slice_id, scanner, model_code, pass_code, body in records:
        summary = ReportSummary.of(
            decode_report(body), reviewer=model_code, scanner=scanner, slice_id=slice_id, campaign_id=campaign_id
        )
        reports.append(StoredReport(report_id, finding_id, pass_code, summary))
    return reports


async def disable_reuse(db: Db, finding_ids: list[int]) -> None:
    """Make the slices that reported these findings run again, since only a fresh report reopens a fixed finding."""
    await db.execute(
        """UPDATE slices SET reuse_key = NULL WHERE reuse_key IS NOT NULL
           AND id = ANY (ARRAY(SELECT DISTINCT slice_id FROM reports WHERE finding_id = ANY ($1)))""",
        finding_ids,
    )
