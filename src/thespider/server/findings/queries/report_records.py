"""Reports as the API gives them. A stored body is already JSON, so it is never decoded on the way out."""

from collections import defaultdict
from operator import itemgetter

import msgspec

from thespider.server.db.pool import Db

_SLICES = """
SELECT s.id, s.model_code, s.model_name, s.pass_code, s.pass_name, s.bucket_code, s.status, c.profile
FROM slices s JOIN campaigns c ON c.id = s.campaign_id WHERE s.id = ANY ($1)"""


async def encoded_reports(db: Db, finding_ids: list[int]) -> dict[int, list[msgspec.Raw]]:
    """By finding, each `ReportRecord` in the order of their ids."""
    found = await db.fetch(
        """SELECT id, finding_id, campaign_id, slice_id, model_code, pass_code, joined_because, body
           FROM reports WHERE finding_id = ANY ($1)""",
        finding_ids,
    )
    slices = {each["id"]: each for each in await db.fetch(_SLICES, list({each["slice_id"] for each in found}))}
    reports = defaultdict[int, list[msgspec.Raw]](list)
    for id, finding_id, campaign_id, slice_id, model_code, pass_code, why, body in sorted(found, key=itemgetter("id")):
        _, slice_model, model_name, slice_pass, pass_name, bucket_code, slice_status, profile = slices[slice_id]
        origin = {
            "id": id,
            "ordinal": len(reports[finding_id]) + 1,
            "model_code": model_code,
            # They differ from the slice's where it is an imported export.
            "model_name": model_name if model_code == slice_model else model_code,
            "pass_code": pass_code,
            "pass_name": pass_name if pass_code == slice_pass else pass_code,
            "bucket_code": bucket_code,
            "profile": profile,
            "campaign_id": campaign_id,
            "slice_id": slice_id,
            "slice_status": slice_status,
            "joined_because": why,
        }
        reports[finding_id].append(msgspec.Raw(b"%b,%b" % (msgspec.json.encode(origin)[:-1], body[1:])))
    return reports
