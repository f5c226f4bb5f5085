"""Keeping the one result of a whole program within what the server takes."""

from dataclasses import replace

import msgspec

from thespider.schemas.claims import SliceResult
from thespider.schemas.enums import SEVERITIES

MAX_BYTES = 60 << 20  # the server's limit, less room for the message


def fit_in_request(result: SliceResult, limit: int = MAX_BYTES) -> SliceResult:
    """Leave out the least severe reports that do not fit. The files that they cite count as not reviewed."""
    excess = len(msgspec.json.encode(result)) - limit
    if excess <= 0:
        return result
    reports = sorted(result.reports, key=lambda report: SEVERITIES.index(report.severity))
    cut_paths: set[str] = set()
    while reports and excess > 0:
        report = reports.pop()
        excess -= len(msgspec.json.encode(report))
        cut_paths.update(citation.path for citation in report.files)
    count = len(result.reports) - len(reports)
    return replace(
        result,
        reports=reports,
        reviewed=[path for path in result.reviewed if path not in cut_paths],
        failure="invalid_output",
        message=f"the {count:,} least severe reports do not fit in one result; audit one subfolder at a time",
        final=True,
    )
