"""Findings as they may leave the instance: in a gate's answer, and in a webhook."""

from collections import defaultdict

from thespider.formats.secrets.masking import make_masker
from thespider.schemas.findings import FindingRecord
from thespider.schemas.gate import FindingSummary
from thespider.schemas.reports import Report
from thespider.server.db.pool import Db
from thespider.server.findings.queries.listing import list_records
from thespider.server.findings.store.reports import decode_report
from thespider.server.gate.new_findings import CITED_CODE

MAX_TITLE = 200
MAX_PATH = 500
MAX_LISTED = 10  # CWEs, and models

_REPORTS = """
SELECT r.finding_id, r.body, r.slice_id IN (SELECT coalesce(reused_from, id) FROM slices WHERE campaign_id = $2) AS own
FROM reports r WHERE r.finding_id = ANY ($1)
  AND (r.slice_id IN (SELECT coalesce(reused_from, id) FROM slices WHERE campaign_id = $2)
       OR r.id IN (SELECT unnest(current_reports) FROM findings WHERE id = ANY ($1) OR merged_into = ANY ($1)))
ORDER BY r.id"""


async def summarize_findings(
    db: Db, origin: str, project_id: int, campaign_id: int, ids: list[int]
) -> list[FindingSummary]:
    """In the order of `ids`, each where that campaign reported it, or else found its code."""
    if not ids:
        return []
    reports = defaultdict[int, list[Report]](list)
    places: dict[int, tuple[str | None, int | None]] = {}
    for id, body, own in await db.fetch(_REPORTS, ids, campaign_id):
        reports[id].append(report := decode_report(body))
        if own and report.files:
            places.setdefault(id, (report.files[0].path, report.files[0].line))
    if unplaced := [id for id in ids if id not in places]:
        query = f"{CITED_CODE} AND campaign_id = $1 AND finding_id = ANY ($2)"
        places |= {
            one["finding_id"]: (one["path"], one["line"]) for one in await db.fetch(query, campaign_id, unplaced)
        }
    findings = await list_records(db, project_id, ids, origin)
    return [_brief(finding, reports[finding["id"]], places.get(finding["id"])) for finding in findings]


def _brief(
    finding: FindingRecord, reports: list[Report], place: tuple[str | None, int | None] | None
) -> FindingSummary:
    home = finding["location"]
    path, line = place or ((home["path"], home["line"]) if home else (None, None))
    title = finding["canonical_title"]
    # A title may repeat a secret that only its code shows to be one.
    code = [text for report in reports for cited in report.files for text in (cited.quote, cited.excerpt) if text]
    hide = make_masker([*code, *(report.evidence for report in reports if report.evidence), title])
    title = " ".join(hide(title).split())
    # The path of a file that does not exist is a model's own text.
    if path and not any(cited.path == path and cited.blob for report in reports for cited in report.files):
        path = hide(path)
    return {
        "id": finding["id"],
        "fingerprint": finding["fingerprint"],
        "title": title if len(title) <= MAX_TITLE else title[: MAX_TITLE - 1] + "…",
        "severity": finding["canonical_severity"],
        "status": finding["status"],
        "path": path and path[:MAX_PATH],
        "line": line,
        "cwes": sorted({cwe for report in reports for cwe in report.cwes if _is_cwe(cwe)})[:MAX_LISTED],
        "models": finding["models"][:MAX_LISTED],
        "likelihood": finding["likelihood"],
        "web_url": finding["web_url"],
    }


def _is_cwe(text: str) -> bool:
    return len(text) < 10 and text.removeprefix("CWE-").isdecimal()
