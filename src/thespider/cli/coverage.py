"""The default branch's coverage, for the commands that count findings."""

from collections.abc import Mapping
from typing import Any

from thespider.client.api import Api
from thespider.client.errors import Failure

_KEYS = (
    *("state", "message", "branch", "profile", "reviewed", "not_reviewed", "secrets_only", "skipped", "gaps"),
    *("campaign_id", "commit", "audited_at", "running_campaign_id"),
)


def coverage_record(coverage: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """As a `--json` document has it. None if the server is too old to say."""
    return {key: coverage[key] for key in _KEYS} if coverage and "state" in coverage else None


def fetch_coverage(api: Api, project_id: int, profile: str | None) -> dict[str, Any] | None:
    try:
        return coverage_record(api.get(f"/v1/projects/{project_id}/coverage", {"profile": profile}, timeout=30))
    except Failure as failure:
        if failure.http_status != 404:
            raise
        return None
