"""The export document."""

from collections.abc import AsyncIterator, Iterator, Mapping
from tempfile import SpooledTemporaryFile

import msgspec
from starlette.responses import StreamingResponse

from thespider.schemas.findings import EXPORT_LIMIT, FindingRecord
from thespider.server.db.pool import Db
from thespider.server.errors import ApiError
from thespider.server.findings.queries.filters import Filters, build_where
from thespider.server.findings.queries.listing import list_ids, list_records
from thespider.server.findings.queries.report_records import encoded_reports
from thespider.server.findings.store.unit_of_work import force_custom_plan
from thespider.server.http.access import MIB
from thespider.server.http.request import Request
from thespider.server.http.responses import JSON

_AT_ONCE = 1000  # findings, or reports


async def download(request: Request, filters: Filters) -> StreamingResponse:
    """It passes through a file: a slow reader then holds no snapshot, and a failure is never half a document."""
    sent = {name: value for name, value in request.query_params.items() if value and name in Filters.model_fields}
    await request.end(commit=True)
    file = SpooledTemporaryFile(4 * MIB)  # noqa: SIM115
    try:
        async with request.later(snapshot=True) as db:
            async for piece in _pieces(request, db, filters, sent):
                file.write(piece)
    except BaseException:
        file.close()
        raise

    def read() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while piece := file.read(MIB):
                yield piece

    name = f"thespider-findings-project-{request.project['id']}.json"
    headers = {"Content-Length": str(file.tell()), "Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(read(), headers=headers, media_type=JSON)


async def _pieces(request: Request, db: Db, filters: Filters, sent: Mapping[str, str]) -> AsyncIterator[bytes]:
    project = request.project
    await force_custom_plan(db)
    ids = await list_ids(db, build_where(project["id"], filters), filters.sort, EXPORT_LIMIT + 1)
    if len(ids) > EXPORT_LIMIT:
        raise ApiError(413, "export_too_large", f"More than {EXPORT_LIMIT:,} findings match; narrow them with a filter")
    head = {
        "schemaVersion": 1,
        "exportedAt": await db.fetchval("SELECT iso(now())"),
        "project": {"id": project["id"], "slug": project["slug"], "name": project["name"], "mode": project["mode"]},
        "filters": sent,
        "mergedFindingsIncluded": False,
        "total": len(ids),
    }
    yield msgspec.json.encode(head)[:-1] + b',"findings":['
    separator = b""
    for start in range(0, len(ids), _AT_ONCE):
        for findings in _runs(await list_records(db, project["id"], ids[start : start + _AT_ONCE], request.origin)):
            reports = await encoded_reports(db, [finding["id"] for finding in findings])
            nested = [{**finding, "reports": reports[finding["id"]]} for finding in findings]
            yield separator + msgspec.json.encode(nested)[1:-1]
            separator = b","
    yield b"]}"


def _runs(findings: list[FindingRecord]) -> Iterator[list[FindingRecord]]:
    """Runs with few enough reports to hold in memory."""
    start = reports = 0
    for end, finding in enumerate(findings, 1):
        reports += finding["reports"]
        if reports >= _AT_ONCE or end == len(findings):
            yield findings[start:end]
            start, reports = end, 0
