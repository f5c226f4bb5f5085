"""Reading stored reports."""

from collections.abc import Mapping
from typing import Any

import msgspec

from thespider.matching import ReportSummary
from thespider.schemas.reports import Report

GIST_COLUMNS = "id, finding_id, campaign_id, slice_id, scanner, model_code, pass_code, body"

decode_report = msgspec.json.Decoder(Report).decode


def gist_of(record: Mapping[str, Any] | Any) -> ReportSummary:
    """From a row with `GIST_COLUMNS`."""
    return ReportSummary.of(
        decode_report(record["body"]),
        reviewer=record["model_code"],
        scanner=record["scanner"],
        slice_id=record["slice_id"],
        campaign_id=record["campaign_id"],
    )
