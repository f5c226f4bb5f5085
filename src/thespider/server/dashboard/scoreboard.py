"""What each reviewer has cost and found."""

from thespider.schemas.enums import Profile
from thespider.schemas.findings import ModelScore
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.findings.store.model import PROFILE_BITS

_SCORES = """
WITH found AS (
    SELECT name AS model_code, sum(findings) FILTER (WHERE kind IN ('reviewer', 'only_reviewer')) AS findings,
           sum(findings) FILTER (WHERE kind = 'only_reviewer') AS only_findings,
           sum(findings) FILTER (WHERE kind = 'confirmed') AS confirmed,
           sum(findings) FILTER (WHERE kind = 'dismissed') AS dismissed
    FROM label_counts
    WHERE project_id = $1 AND kind IN ('reviewer', 'only_reviewer', 'confirmed', 'dismissed')
      AND profiles & $3 > 0 AND findings > 0
    GROUP BY name
), paid AS (
    SELECT model_code, sum(cost_usd) AS cost_usd, bool_or(cost_usd IS NULL AND estimate_usd > 0) AS partial
    FROM attempts a
    WHERE project_id = $1 AND ($2::text IS NULL OR root_id IS NULL
                               OR root_id IN (SELECT id FROM campaigns WHERE project_id = $1 AND profile = $2))
    GROUP BY 1
), named AS (
    SELECT model_code, max(model_name) AS model_name, bool_and(scanner) AS scanner FROM slices
    WHERE campaign_id = ANY (ARRAY(SELECT id FROM campaigns WHERE project_id = $1)) GROUP BY 1
)
SELECT model_code, coalesce(model_name, model_code) AS model_name, coalesce(scanner, false) AS scanner, cost_usd,
       coalesce(partial, false) AS cost_is_partial, coalesce(findings, 0) AS findings,
       coalesce(only_findings, 0) AS only_findings, coalesce(confirmed, 0) AS confirmed,
       coalesce(dismissed, 0) AS dismissed
FROM found FULL JOIN paid USING (model_code) LEFT JOIN named USING (model_code)
ORDER BY confirmed DESC, findings DESC, model_code"""


async def list_model_scores(db: Db, project_id: int, profile: Profile | None = None) -> list[ModelScore]:
    """Return each reviewer's score. Only people confirm or dismiss: a finding that a scan closed counts as neither."""
    profile_bits = PROFILE_BITS[profile] if profile else sum(PROFILE_BITS.values())
    scores = await fetch_all(db, ModelScore, _SCORES, project_id, profile, profile_bits)
    for score in scores:
        confirmed = score["confirmed"]
        decided = confirmed + score["dismissed"]
        cost = score["cost_usd"]
        score["precision"] = round(confirmed / decided, 3) if decided else None
        score["cost_per_confirmed_usd"] = cost / confirmed if confirmed and cost is not None else None
    return scores
